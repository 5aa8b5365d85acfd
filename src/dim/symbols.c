/* A request's names for sizes: how each is spelt, what it is reported as, and what `bind` makes of it. */
#include "dim/symbols.h"

#include "dim/facts.h"
#include "dim/spelling.h"

struct named {
    struct text name;      /* as reported */
    struct symbol *symbol; /* NULL if `bind` gives it a size or a relation */
    dim value;
    struct text bound_as;
    bool is_only_in_relation;
};

struct bound {
    struct binding binding;
    bool used, is_being_read;
};

/* What an expression came to when it was last read, with the facts and the number of names that there were then. */
struct parsed {
    dim value;
    uint32_t epoch;
    size_t name_count;
};

struct spellings {
    struct names name_index, bound_index, expression_index, generated_index;
    struct names copies;  /* how many odd spellings have been cleaned to each name */
    struct names awaited; /* names like _1 that an input has, before their symbols are made */
    LIST(struct named) named;
    LIST(struct bound) bound;
    LIST(struct parsed) parsed;
    LIST(dim) generated;
    int64_t last_generated;
    int open_relations; /* how many are being read, one inside another */
};

static struct spellings *spellings_of(struct dim_scope *scope)
{
    if (!scope->spellings) {
        struct names empty = {.arena = scope->arena};
        scope->spellings = ARENA_ARRAY(scope->arena, struct spellings, 1);
        *scope->spellings = (struct spellings){empty, empty, empty, empty, empty, empty};
    }
    return scope->spellings;
}

dim dim_placeholder(struct arena *arena, struct text spelling)
{
    struct expr *expr = ARENA_NEW(arena, struct expr);
    expr->text = text_trim(spelling);
    return (dim){0, expr};
}

bool dim_spelling(dim d, struct text *spelling)
{
    if (!has_no_form(d) || dim_is_unknown(d))
        return false;
    *spelling = d.expr->text;
    return true;
}

void dim_bind(struct dim_scope *scope, struct binding binding)
{
    struct spellings *spellings = spellings_of(scope);
    *names_entry(&spellings->bound_index, binding.name) = (uint32_t)spellings->bound.count;
    *LIST_PUSH(scope->arena, spellings->bound) = (struct bound){binding};
}

static struct bound *find_bound(struct spellings *spellings, struct text name)
{
    uint32_t index = names_find(&spellings->bound_index, name);
    return index == NAME_ABSENT ? NULL : &spellings->bound.items[index];
}

bool dim_binding_used(struct dim_scope *scope, struct text name)
{
    const struct bound *bound = find_bound(spellings_of(scope), name);
    return bound && bound->used;
}

static struct named *find_named(struct spellings *spellings, struct text name)
{
    uint32_t index = names_find(&spellings->name_index, name);
    return index == NAME_ABSENT ? NULL : &spellings->named.items[index];
}

static bool is_taken(struct spellings *spellings, struct text name)
{
    return find_named(spellings, name) || names_find(&spellings->awaited, name) != NAME_ABSENT;
}

struct symbol *symbol_find(struct dim_scope *scope, struct text name)
{
    const struct named *named = find_named(spellings_of(scope), name);
    return named ? named->symbol : NULL;
}

bool dim_named_size(const struct dim_scope *scope, size_t index, struct named_size *size)
{
    if (!scope->spellings || index >= scope->spellings->named.count)
        return false;
    const struct named *named = &scope->spellings->named.items[index];
    *size = (struct named_size){named->name, named->value, named->bound_as, named->symbol && !named->symbol->bindable,
                                !named->is_only_in_relation};
    return true;
}

static bool is_generated_name(struct text name)
{
    int64_t number;
    return name.length > 1 && name.bytes[0] == '_' &&
           text_to_int((struct text){name.bytes + 1, name.length - 1}, &number);
}

static bool is_reserved(struct text name)
{
    static const char *const words[] = {
        "min",    "max",    "and",    "or",       "not",    "in",      "is",      "if",    "else",   "elif",
        "for",    "while",  "as",     "def",      "del",    "try",     "from",    "with",  "pass",   "class",
        "None",   "True",   "False",  "break",    "raise",  "yield",   "async",   "await", "lambda", "return",
        "import", "global", "assert", "nonlocal", "except", "finally", "continue"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_is(name, words[i]))
            return true;
    return false;
}

/* A name that Python can evaluate and that no other symbol has. */
static struct text identifier_for(struct dim_scope *scope, struct text spelling)
{
    guard_name(scope->arena->guard, spelling);
    if (dim_is_identifier(spelling) && !is_reserved(spelling))
        return spelling;
    struct buffer name = {.arena = scope->arena};
    if (!spelling.length || !identifier_character(spelling, true))
        buffer_add_char(&name, 'd');
    for (size_t at = 0; at < spelling.length;) {
        struct text rest = {spelling.bytes + at, spelling.length - at};
        size_t length = identifier_character(rest, false);
        if (length)
            buffer_add(&name, (struct text){rest.bytes, length});
        else if (name.length && name.bytes[name.length - 1] != '_')
            buffer_add_char(&name, '_');
        at += length ? length : 1;
    }
    if (is_reserved(buffer_text(&name)))
        buffer_add_char(&name, '_');
    struct text stem = {arena_copy(scope->arena, name.bytes, name.length), name.length};
    while (is_taken(scope->spellings, buffer_text(&name))) {
        uint32_t *copies = names_entry(&scope->spellings->copies, stem);
        *copies = *copies == NAME_ABSENT ? 2 : *copies + 1;
        name.length = stem.length;
        buffer_add_char(&name, '_');
        buffer_add_int(&name, *copies);
    }
    return buffer_text(&name);
}

static void register_name(struct dim_scope *scope, struct text spelling, struct named named)
{
    struct spellings *spellings = scope->spellings;
    *names_entry(&spellings->name_index, spelling) = (uint32_t)spellings->named.count;
    *names_entry(&spellings->name_index, named.name) = (uint32_t)spellings->named.count;
    *LIST_PUSH(scope->arena, spellings->named) = named;
}

/* What `bind` says of a name, by either of its spellings, or NULL. */
static struct bound *use_bound(struct dim_scope *scope, struct text spelling, struct text name)
{
    struct bound *spelt = find_bound(scope->spellings, spelling), *reported = find_bound(scope->spellings, name);
    if (spelt && reported && !bindings_agree(&spelt->binding, &reported->binding))
        guard_refuse(scope->arena->guard, SHAPED_UNREADABLE, "bind gives two values to %.*s, also spelt %.*s",
                     TEXT_ARGS(spelling), TEXT_ARGS(name));
    if (spelt)
        spelt->used = true;
    if (reported)
        reported->used = true;
    return spelt ? spelt : reported;
}

static bool lookup_or_add(void *scope, struct text name, dim *value);

static dim read_relation(struct dim_scope *scope, struct bound *bound)
{
    enum { LONGEST_CHAIN = 8 };
    struct guard *guard = scope->arena->guard;
    dim value;
    if (bound->is_being_read)
        guard_refuse(guard, SHAPED_UNREADABLE, "bind: `%.*s` depends on itself", TEXT_ARGS(bound->binding.name));
    if (scope->spellings->open_relations == LONGEST_CHAIN)
        guard_refuse(guard, SHAPED_TOO_LARGE, "bind: relations are past the nesting limit of %d", LONGEST_CHAIN);
    bound->is_being_read = true;
    scope->spellings->open_relations++;
    dim_parse(scope, bound->binding.relation, lookup_or_add, scope, &value);
    scope->spellings->open_relations--;
    bound->is_being_read = false;
    if (dim_is_unknown(value) || (dim_is_number(value) && value.offset < 0))
        guard_refuse(guard, SHAPED_UNREADABLE, "bind: `%.*s=%.*s` %s", TEXT_ARGS(bound->binding.name),
                     TEXT_ARGS(bound->binding.relation),
                     dim_is_unknown(value) ? "overflows int64, or divides by 0" : "is negative");
    return value;
}

static dim add_named(struct dim_scope *scope, struct text spelling, struct text name)
{
    struct bound *bound = use_bound(scope, spelling, name);
    struct named named = {name, .is_only_in_relation = scope->spellings->open_relations > 0};
    if (!bound) {
        bool generated = is_generated_name(name);
        named.symbol = symbol_new(scope, name, (struct range){!generated, INT64_MAX}, generated);
    } else if (binding_has_many_sizes(&bound->binding)) {
        named.symbol = symbol_new(scope, name, (struct range){bound->binding.value, bound->binding.last}, false);
        learn_given_step(scope, named.symbol, bound->binding.step);
    } else {
        named.value = bound->binding.kind == BIND_RELATION ? read_relation(scope, bound) : dim_of(bound->binding.value);
    }
    if (bound)
        named.bound_as = bound->binding.name;
    if (named.symbol) {
        named.symbol->bindable = true;
        named.value = named.symbol->atom->self;
    }
    register_name(scope, spelling, named);
    return named.value;
}

static struct text next_generated_name(struct dim_scope *scope)
{
    struct spellings *spellings = spellings_of(scope);
    struct buffer name = {.arena = scope->arena};
    do {
        name.length = 0;
        buffer_add_char(&name, '_');
        buffer_add_int(&name, ++spellings->last_generated);
    } while (is_taken(spellings, buffer_text(&name)));
    return buffer_text(&name);
}

struct text symbol_name(struct dim_scope *scope, struct symbol *symbol)
{
    if (!symbol->name.length) {
        symbol->name = next_generated_name(scope);
        register_name(scope, symbol->name, (struct named){symbol->name, symbol, symbol->atom->self});
    }
    return symbol->name;
}

dim dim_generate_between(struct dim_scope *scope, int64_t low, int64_t high)
{
    low = int_max(low, 0);
    return low >= high ? dim_of(low) : symbol_new(scope, text_of(""), (struct range){low, high}, true)->atom->self;
}

dim dim_generate(struct dim_scope *scope)
{
    return dim_generate_between(scope, 0, INT64_MAX);
}

dim dim_resolve_null(struct dim_scope *scope)
{
    struct text name = next_generated_name(scope);
    return add_named(scope, name, name);
}

dim dim_generate_for(struct dim_scope *scope, dim source, uint64_t purpose)
{
    struct spellings *spellings = spellings_of(scope);
    dim current = dim_current(scope, source);
    const uint64_t key[] = {(uint64_t)current.offset, (uintptr_t)current.expr, purpose};
    uint32_t known = names_find(&spellings->generated_index, (struct text){(const char *)key, sizeof key});
    if (known != NAME_ABSENT && !has_no_form(source))
        return spellings->generated.items[known];
    struct text stored = {arena_copy(scope->arena, key, sizeof key), sizeof key};
    dim size = dim_generate(scope);
    *names_entry(&spellings->generated_index, stored) = (uint32_t)spellings->generated.count;
    return *LIST_PUSH(scope->arena, spellings->generated) = size;
}

static bool lookup_existing(void *scope, struct text name, dim *value)
{
    struct spellings *spellings = spellings_of(scope);
    struct named *named = find_named(spellings, name);
    if (!named)
        return false;
    named->is_only_in_relation &= spellings->open_relations > 0;
    *value = named->value;
    return true;
}

static bool lookup_or_add(void *scope, struct text name, dim *value)
{
    if (!lookup_existing(scope, name, value))
        *value = add_named(scope, name, identifier_for(scope, name));
    return true;
}

/* A bound name has a value even where no input has it. */
static bool lookup_existing_or_bound(void *scope, struct text name, dim *value)
{
    return (find_bound(spellings_of(scope), name) ? lookup_or_add : lookup_existing)(scope, name, value);
}

/* An unnamed size becomes a symbol after the named ones, and symbols print in the order that they were made. A name
 * like _1 waits for that same turn, so a file gives the same expressions before and after we have named its sizes. */
static bool lookup_to_declare(void *scope, struct text name, dim *value)
{
    if (is_generated_name(name))
        *names_entry(&spellings_of(scope)->awaited, name) = 0;
    else
        lookup_or_add(scope, name, value);
    *value = dim_unknown();
    return true;
}

/* `batch-size` is one name, unless each part is a symbol of its own. */
static bool is_hyphenated_name(struct dim_scope *scope, struct text spelling, bool *has_known_parts)
{
    size_t parts = 0;
    *has_known_parts = true;
    for (struct text rest = spelling; rest.length; parts++) {
        struct text part = text_split(&rest, '-');
        if (!dim_is_identifier(part))
            return false;
        *has_known_parts &= is_taken(spellings_of(scope), part);
    }
    return parts > 1;
}

void dim_declare(struct dim_scope *scope, dim d)
{
    struct text spelling;
    bool has_known_parts;
    if (!dim_spelling(d, &spelling) || lookup_existing(scope, spelling, &d))
        return;
    struct dim_flags flags = dim_save_flags(scope);
    if (dim_is_identifier(spelling))
        lookup_to_declare(scope, spelling, &d);
    else if (!is_hyphenated_name(scope, spelling, &has_known_parts))
        dim_parse(scope, spelling, lookup_to_declare, scope, &d);
    dim_restore_flags(scope, flags);
}

static dim interpret(struct dim_scope *scope, struct text spelling, dim_lookup *lookup)
{
    dim d;
    bool has_known_parts;
    bool is_name = is_hyphenated_name(scope, spelling, &has_known_parts) && !has_known_parts;
    enum parse_status status = is_name ? PARSE_NOT_EXPRESSION : dim_parse(scope, spelling, lookup, scope, &d);
    return status == PARSED || (status == PARSE_NOT_EXPRESSION && lookup(scope, spelling, &d)) ? d : dim_unknown();
}

static bool is_still_good(const struct dim_scope *scope, const struct parsed *parsed, dim_lookup *lookup)
{
    if (has_no_form(parsed->value))
        return lookup != lookup_or_add && parsed->name_count == scope->spellings->named.count;
    /* A value that was simplified by facts is read again once they have changed, since they may have been taken back.
     */
    return parsed->epoch == FIRST_EPOCH || parsed->epoch == scope->epoch;
}

static dim resolve(struct dim_scope *scope, struct text spelling, dim_lookup *lookup)
{
    dim d;
    guard_spend(scope->arena->guard, spelling.length / 256);
    if (lookup_existing(scope, spelling, &d))
        return d;
    struct spellings *spellings = scope->spellings;
    uint32_t known = names_find(&spellings->expression_index, spelling);
    if (known < spellings->parsed.count && is_still_good(scope, &spellings->parsed.items[known], lookup))
        return spellings->parsed.items[known].value;
    d = interpret(scope, spelling, lookup);
    *names_entry(&spellings->expression_index, spelling) = (uint32_t)spellings->parsed.count;
    *LIST_PUSH(scope->arena, spellings->parsed) = (struct parsed){d, scope->epoch, spellings->named.count};
    return d;
}

bool dim_resolve_typed(struct dim_scope *scope, struct text spelling, dim *size)
{
    guard_spend(scope->arena->guard, spelling.length / 16);
    if (dim_spelling_advice(scope->arena->guard, spelling))
        return false;
    *size = resolve(scope, text_trim(spelling), lookup_or_add);
    return true;
}

dim dim_resolve(struct dim_scope *scope, dim d)
{
    struct text spelling;
    return dim_spelling(d, &spelling) ? resolve(scope, spelling, lookup_or_add) : d;
}

dim dim_resolve_existing(struct dim_scope *scope, dim d)
{
    struct text spelling;
    return dim_spelling(d, &spelling) ? resolve(scope, spelling, lookup_existing_or_bound) : d;
}
