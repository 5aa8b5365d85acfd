#include "shape/product.h"

#include "shape/broadcast.h"

/* Labels are numbered in the order of an implicit output: A to Z, then a to z. Sets of them have a bit each. */
enum { LETTERS = 26, ELLIPSIS = 2 * LETTERS, LABEL_COUNT };

struct term {
    struct text text;
    uint8_t labels[MAX_RANK]; /* without the ellipsis */
    int count;
    int ellipsis_at; /* the number of labels before it, or -1 */
    uint64_t set;
};

/* What the operands read so far say of each label. */
struct einsum {
    struct rule *rule;
    struct text equation; /* without its blanks */
    uint64_t seen, repeated;
    uint64_t sized;  /* those with an entry below */
    uint64_t hidden; /* those of an operand of unknown rank */
    dim sizes[LABEL_COUNT];
    const struct tensor *sources[LABEL_COUNT];
    int source_axes[LABEL_COUNT];
    struct tensor ellipsis;
    bool aligns_ellipses;
    struct einsum_sums *sums; /* unless NULL, the output may leave the ellipsis out */
    const struct tensor *first_with_ellipsis;
    struct einsum_axes *axes; /* unless NULL, it gets each term's labels */
};

static uint64_t label_bit(int label)
{
    return (uint64_t)1 << label;
}

static int label_of(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A';
    return letter >= 'a' && letter <= 'z' ? LETTERS + letter - 'a' : -1;
}

static struct text label_name(int label)
{
    return (struct text){&"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[label], 1};
}

/* A message quotes only the start of a long equation. */
static struct text quoted(struct rule *rule, struct text text)
{
    enum { LONGEST = 200 };
    return text.length <= LONGEST ? text : rule_format(rule, "%t[cut]", (struct text){text.bytes, LONGEST});
}

/* Blanks may stand anywhere, even inside "->". A function's body is read again at each call, so the bytes cost steps.
 */
static struct text without_blanks(struct arena *arena, struct text text)
{
    guard_spend(arena->guard, text.length);
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++)
        length += text.bytes[i] != ' ';
    if (length == text.length)
        return text;
    char *bytes = ARENA_ARRAY(arena, char, length + 1), *end = bytes;
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ')
            *end++ = text.bytes[i];
    return (struct text){bytes, length};
}

static bool fail_equation(struct einsum *einsum, const char *problem)
{
    return rule_fail(einsum->rule, FAULT_ATTRIBUTE, "the equation \"%t\" %s", quoted(einsum->rule, einsum->equation),
                     problem);
}

static bool parse_term(struct einsum *einsum, struct text text, struct term *term)
{
    *term = (struct term){.text = text, .ellipsis_at = -1};
    for (size_t i = 0; i < text.length; i++) {
        int label = label_of(text.bytes[i]);
        if (label >= 0) {
            if (term->count == MAX_RANK)
                return fail_equation(einsum, "has a term with more labels than a tensor can have axes");
            term->labels[term->count++] = (uint8_t)label;
        } else if (text.length - i >= 3 && memcmp(text.bytes + i, "...", 3) == 0) {
            if (term->ellipsis_at >= 0)
                return fail_equation(einsum, "has two ellipses in one term");
            term->ellipsis_at = term->count;
            label = ELLIPSIS;
            i += 2;
        } else {
            return fail_equation(einsum, "may hold only letters, commas, \"...\" and one \"->\"");
        }
        term->set |= label_bit(label);
    }
    return true;
}

static bool bind_label(struct einsum *einsum, int label, const struct tensor *x, int axis)
{
    dim *size = &einsum->sizes[label];
    bool is_first = !(einsum->sized & label_bit(label));
    if (is_first || dim_is(*size, 1)) {
        einsum->sized |= label_bit(label);
        einsum->sources[label] = x;
        einsum->source_axes[label] = axis;
        *size = x->dims[axis];
        return true;
    }
    dim before = *size;
    if (dim_broadcast(einsum->rule->scope, before, x->dims[axis], size))
        return true;
    const struct tensor *source = einsum->sources[label];
    rule_record_fault(einsum->rule, FAULT_DIM,
                      "%T and %T disagree on label %t: axis %d of %N is %D, axis %d of %N is %D", source, x,
                      label_name(label), einsum->source_axes[label], source, before, axis, x, x->dims[axis]);
    rule_suspect(einsum->rule, source, einsum->source_axes[label]);
    return rule_suspect(einsum->rule, x, axis);
}

static bool bind_ellipsis(struct einsum *einsum, const struct tensor *x, int first, int count)
{
    const struct tensor *other = einsum->first_with_ellipsis;
    if (einsum->aligns_ellipses && other && count != einsum->ellipsis.rank)
        return rule_fail(einsum->rule, FAULT_RANK, "\"...\" stands for %d axes of %T, but for %d of %T",
                         einsum->ellipsis.rank, other, count, x);
    einsum->first_with_ellipsis = other ? other : x;
    struct tensor part = {.name = rule_format(einsum->rule, "the \"...\" of %N", x), .id = x->id, .rank = count};
    part.dims = x->dims + first;
    struct tensor before = einsum->ellipsis;
    if (before.rank > 0)
        return shape_broadcast(einsum->rule, (const struct tensor *[]){&before, &part}, 2, &einsum->ellipsis);
    einsum->ellipsis = part;
    return true;
}

static bool bind_term(struct einsum *einsum, const struct term *term, const struct tensor *x)
{
    for (int i = 0; i < term->count; i++) {
        einsum->repeated |= einsum->seen & label_bit(term->labels[i]);
        einsum->seen |= label_bit(term->labels[i]);
    }
    if (x->rank == RANK_UNKNOWN) {
        einsum->hidden |= term->set;
        return true;
    }
    int spare = x->rank - term->count;
    if (spare < 0 || (spare > 0 && term->ellipsis_at < 0))
        return rule_fail(einsum->rule, FAULT_RANK, "the term \"%t\" names %d axes, but %T has %d", term->text,
                         term->count, x, x->rank);
    uint64_t bound = 0;
    int axes[LABEL_COUNT];
    for (int i = 0; i < term->count; i++) {
        int label = term->labels[i], axis = i < term->ellipsis_at ? i : i + spare;
        bool is_diagonal = bound & label_bit(label);
        if (is_diagonal ? !require_same_size(einsum->rule, x, axes[label], x, axis)
                        : !bind_label(einsum, label, x, axis))
            return false;
        bound |= label_bit(label);
        axes[label] = axis;
    }
    return term->ellipsis_at < 0 || bind_ellipsis(einsum, x, term->ellipsis_at, spare);
}

static void imply_output(const struct einsum *einsum, struct term *term)
{
    *term = (struct term){.set = (einsum->seen & ~einsum->repeated) | label_bit(ELLIPSIS)};
    for (int label = 0; label < ELLIPSIS; label++)
        if (term->set & label_bit(label))
            term->labels[term->count++] = (uint8_t)label;
}

static bool parse_output(struct einsum *einsum, struct text text, struct term *term)
{
    if (!parse_term(einsum, text, term))
        return false;
    uint64_t letters = term->set & ~label_bit(ELLIPSIS);
    if (__builtin_popcountll(letters) != term->count)
        return fail_equation(einsum, "repeats a label in its output");
    if (letters & ~einsum->seen)
        return fail_equation(einsum, "has a label in its output that no operand has");
    if (term->ellipsis_at < 0 && einsum->ellipsis.rank > 0 && !einsum->sums)
        return fail_equation(einsum, "needs \"...\" in its output too");
    return true;
}

/* An operand of unknown rank may stretch a size of 1. */
static dim label_size(const struct einsum *einsum, int label)
{
    if (!(einsum->sized & label_bit(label)))
        return dim_unknown();
    dim size = einsum->sizes[label];
    bool may_stretch = (einsum->hidden & label_bit(label)) && dim_equal(einsum->rule->scope, size, dim_of(1)) != NO;
    return may_stretch ? dim_unknown() : size;
}

static void set_output(const struct einsum *einsum, const struct term *term, struct tensor *out)
{
    if (einsum->hidden & term->set & label_bit(ELLIPSIS)) {
        out->rank = RANK_UNKNOWN;
        return;
    }
    int spare = term->ellipsis_at < 0 ? 0 : einsum->ellipsis.rank;
    dim *dims = tensor_new_shape(einsum->rule->arena, out, term->count + spare);
    for (int i = 0; i < term->count; i++)
        dims[i < term->ellipsis_at ? i : i + spare] = label_size(einsum, term->labels[i]);
    for (int i = 0; i < spare; i++)
        dims[term->ellipsis_at + i] = einsum->ellipsis.dims[i];
}

/* Operands are contracted from the left. A label that just one side of a step has, and that nothing later needs, is
 * summed out first; a step that sums over no shared label is an elementwise product, which is not counted. */
static void add_einsum_flops(struct einsum *einsum, const uint64_t *sets, size_t count, uint64_t output)
{
    struct rule *rule = einsum->rule;
    einsum->sizes[ELLIPSIS] = tensor_element_count(rule->scope, &einsum->ellipsis);
    uint64_t *needed_after = ARENA_ARRAY(rule->arena, uint64_t, count);
    for (size_t i = count; i-- > 0; output |= sets[i])
        needed_after[i] = output;
    uint64_t left = sets[0];
    for (size_t i = 1; i < count; i++) {
        uint64_t summed = left & sets[i] & ~needed_after[i];
        left = (left | sets[i]) & needed_after[i];
        if (!summed)
            continue;
        dim product = dim_of(2);
        for (int label = 0; label < LABEL_COUNT; label++)
            if ((left | summed) & label_bit(label))
                product = dim_mul(rule->scope, product, einsum->sizes[label]);
        rule_add_flops(rule, &product, 1);
    }
}

static void find_sums(const struct einsum *einsum, const uint64_t *sets, size_t count, uint64_t output)
{
    uint64_t seen = 0, shared = 0;
    for (size_t i = 0; i < count; seen |= sets[i++])
        shared |= seen & sets[i];
    if (einsum->ellipsis.rank == 0)
        output |= label_bit(ELLIPSIS);
    *einsum->sums = (struct einsum_sums){.within_operand = seen & ~shared & ~output};
    for (int label = 0; label < ELLIPSIS; label++)
        if (shared & ~output & einsum->sized & label_bit(label))
            einsum->sums->across_operands |= dim_equal(einsum->rule->scope, einsum->sizes[label], dim_of(1)) == NO;
}

/* Ellipses line up at their last axes. */
static void label_axes(const struct term *term, int rank, struct einsum_axes *axes)
{
    int spare = rank - term->count;
    for (int i = 0; i < term->count; i++)
        axes->labels[i < term->ellipsis_at ? i : i + spare] = term->labels[i];
    for (int i = 0; i < spare; i++)
        axes->labels[term->ellipsis_at + i] = EINSUM_LABELS - spare + i;
}

/* `einsum` has only its rule, its equation and its settings so far. */
static bool contract(struct einsum einsum, const struct tensor *const *operands, size_t count, struct tensor *out)
{
    struct rule *rule = einsum.rule;
    struct text equation = einsum.equation = without_blanks(rule->arena, einsum.equation);
    const char *arrow = equation.length ? memmem(equation.bytes, equation.length, "->", 2) : NULL;
    struct text rest = {equation.bytes, arrow ? (size_t)(arrow - equation.bytes) : equation.length};
    size_t term_count = 1;
    for (size_t i = 0; i < rest.length; i++)
        term_count += rest.bytes[i] == ',';
    if (term_count != count)
        return rule_fail(rule, FAULT_ARITY, "the equation \"%t\" has %z terms, but the node has %z inputs",
                         quoted(rule, equation), term_count, count);

    /* Each operand costs a pass over the labels. */
    guard_spend(rule->arena->guard, count * (LABEL_COUNT / 4));
    struct term term;
    uint64_t *sets = ARENA_ARRAY(rule->arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!parse_term(&einsum, text_split(&rest, ','), &term) || !bind_term(&einsum, &term, operands[i]))
            return false;
        sets[i] = term.set;
        if (einsum.axes)
            label_axes(&term, operands[i]->rank, &einsum.axes[i]);
    }
    if (!arrow)
        imply_output(&einsum, &term);
    else if (!parse_output(&einsum, (struct text){arrow + 2, equation.length - (size_t)(arrow + 2 - equation.bytes)},
                           &term))
        return false;
    set_output(&einsum, &term, out);
    if (einsum.axes)
        label_axes(&term, out->rank, &einsum.axes[count]);
    if (einsum.sums)
        find_sums(&einsum, sets, count, term.set);
    if (rule->counts_flops && !einsum.hidden && !einsum.axes)
        add_einsum_flops(&einsum, sets, count, term.set);
    return true;
}

bool shape_einsum(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                  struct tensor *out)
{
    return contract((struct einsum){rule, equation}, operands, count, out);
}

bool shape_einsum_aligned(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                          struct tensor *out)
{
    return contract((struct einsum){rule, equation, .aligns_ellipses = true}, operands, count, out);
}

bool shape_einsum_summing(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                          struct einsum_sums *sums, struct tensor *out)
{
    return contract((struct einsum){rule, equation, .sums = sums}, operands, count, out);
}

void shape_einsum_axes(struct rule *rule, struct text equation, const struct tensor *const *operands, size_t count,
                       struct einsum_axes *axes)
{
    struct einsum_sums sums;
    memset(axes, 0, (count + 1) * sizeof *axes);
    contract((struct einsum){rule, equation, .sums = &sums, .axes = axes}, operands, count, &(struct tensor){0});
}
