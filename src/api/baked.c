/* An ONNX model that fails at a new size, or leaves a free size one value, may only have its old size in some
 * constants. This finds the sizes at which it runs, has advice/baked.h find the constants, and lists them once a walk
 * with all their replacements has run. */
#include "advice/baked.h"
#include "api/nearest.h"
#include "dim/symbols.h"
#include "lint/lint.h"

/* For a symbol that the question is not about. Unlike 1, it is not lost when axes are merged. */
enum { SAMPLE_SIZE = 2, MOST_HINTED = 200 };

struct inquiry {
    struct analysis *asked;
    const struct shaped_model *model;
    struct arena *scratch;
};

static bool is_about_sizes(const struct analysis *asked, const struct finding *finding)
{
    return asked->errors.count ? is_size_error(finding) : finding->code == FAULT_FROZEN_SIZE;
}

static size_t count_frozen(const struct analysis *analysis)
{
    size_t count = 0;
    struct frozen_symbol frozen;
    for (size_t i = 0; i < analysis->input_count; i++) {
        const struct tensor *input = &analysis->inputs[i];
        for (int axis = 0; axis < input->rank; axis++)
            count += dim_frozen_symbol(analysis->scope, input->dims[axis], &frozen);
    }
    return count;
}

/* For a file whose inputs have been edited to another batch: the options that leave the batch to be found. */
static void free_batch(struct arena *arena, const struct analysis *own, struct options *options)
{
    struct input_override *overrides = ARENA_ARRAY(arena, struct input_override, own->input_count);
    options->overrides = overrides;
    for (size_t i = 0; i < own->input_count; i++) {
        const struct tensor *input = &own->inputs[i];
        if (input->kind != KIND_TENSOR || input->rank < 1 || own->inputs->rank < 1 ||
            !dim_same(input->dims[0], own->inputs->dims[0]))
            continue;
        dim *dims = spell_input(arena, own, input, &overrides[options->override_count++]);
        dims[0] = dim_placeholder(arena, text_of("exported_batch"));
    }
}

static int64_t asked_size(const struct options *asked, struct text name)
{
    for (size_t i = 0; i < asked->binding_count; i++)
        if (asked->bindings[i].kind == BIND_SIZE && asked->bindings[i].value &&
            text_equal(asked->bindings[i].name, name))
            return asked->bindings[i].value;
    return SAMPLE_SIZE;
}

/* A walk without errors, at the sizes that the model was made for, with a number for every symbol. NULL if there is
 * none, or if the model fixes no size, and so cannot have one baked in. */
static const struct analysis *walk_as_exported(const struct inquiry *inquiry)
{
    const struct options *asked = inquiry->asked->options;
    struct options *options = ARENA_NEW(inquiry->scratch, struct options);
    const struct analysis *own = inquiry->asked;
    if (asked->binding_count || asked->override_count || asked->memory.is_wanted)
        own = infer_model(inquiry->model, options, inquiry->scratch, true);
    if (own->errors.count && inquiry->model->graph->is_onnx_file) {
        free_batch(inquiry->scratch, own, options);
        own = infer_model(inquiry->model, options, inquiry->scratch, true);
    }
    if (own->errors.count || !(asked->override_count || count_frozen(own)))
        return NULL;
    if (!own->solution.symbol_count)
        return own;
    struct binding *bindings = ARENA_ARRAY(inquiry->scratch, struct binding, own->solution.symbol_count);
    options->bindings = bindings;
    guard_spend(inquiry->scratch->guard, own->solution.symbol_count * asked->binding_count);
    for (size_t i = 0; i < own->solution.symbol_count; i++) {
        struct binding binding = {own->solution.symbols[i].name, asked_size(asked, own->solution.symbols[i].name)};
        struct nearest_sizes nearest;
        if (dim_nearest_sizes(own->scope, binding.name, binding.value, &nearest))
            binding.value = nearest.above >= 0 ? nearest.above : nearest.below;
        bindings[options->binding_count++] = binding;
    }
    own = infer_model(inquiry->model, options, inquiry->scratch, true);
    return own->errors.count ? NULL : own;
}

static const struct analysis *walk_edited(const struct inquiry *inquiry, operand_editor *editor,
                                          struct baked_search *search, struct arena *arena)
{
    struct shaped_model *model = arena_copy(arena, inquiry->model, sizeof *model);
    struct graph_model *graph = arena_copy(arena, model->graph, sizeof *graph);
    graph->editor = editor;
    graph->editor_context = search;
    model->graph = graph;
    return infer_model(model, inquiry->asked->options, arena, true);
}

/* The model must run, be checked as fully as before, and free the sizes that were frozen, if that is the question. */
static bool is_cured(const struct inquiry *inquiry, const struct baked_search *search, const struct analysis *edited)
{
    if (edited->errors.count || (edited->has_unchecked && !search->old->has_unchecked))
        return false;
    return inquiry->asked->errors.count || count_frozen(edited) < count_frozen(inquiry->asked);
}

static const struct text *spell_sizes(struct rule *rule, const dim *sizes, size_t count)
{
    struct text *texts = ARENA_ARRAY(rule->arena, struct text, count), spelling;
    for (size_t i = 0; i < count; i++)
        texts[i] =
            dim_spelling(sizes[i], &spelling) ? rule_format(rule, "%t", spelling) : rule_format(rule, "%D", sizes[i]);
    return texts;
}

static struct replacements list_replacements(struct analysis *asked, const struct baked_search *search)
{
    LIST(struct replacement) list = {0};
    for (uint32_t i = 0; i < search->graph->node_count; i++) {
        const struct node *node = &search->graph->nodes[i];
        for (const struct stand_in *stand_in = search->stand_ins[i]; stand_in; stand_in = stand_in->next) {
            const struct tensor *new = &stand_in->tensor;
            bool has_values = stand_in->has_values;
            size_t count = has_values ? new->value_count : (size_t) new->rank;
            struct replacement replacement = {node->name,
                                              node->inputs[stand_in->input].name,
                                              stand_in->input,
                                              has_values,
                                              count,
                                              spell_sizes(&asked->rule, stand_in->old, count),
                                              spell_sizes(&asked->rule, has_values ? new->ints : new->dims, count)};
            *LIST_PUSH(asked->arena, list) = replacement;
        }
    }
    return (struct replacements){list.items, list.count};
}

static struct text join_sizes(struct arena *arena, const struct text *sizes, size_t count)
{
    struct buffer out = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(&out, i ? ", " : "");
        buffer_add(&out, sizes[i]);
    }
    return buffer_text(&out);
}

/* One constant with one replacement, and the nodes that need it. */
struct hint_entry {
    struct text change, first_node;
    size_t nodes;
};

static struct text describe(const struct inquiry *inquiry, struct replacements list, bool is_only_batch)
{
    struct rule rule = {.arena = inquiry->scratch};
    struct names places = {.arena = rule.arena};
    struct hint_entry *entries = ARENA_ZEROED(rule.arena, struct hint_entry, list.count);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        const struct replacement *item = &list.items[i];
        struct text change =
            rule_format(&rule, "change %s%t from [%t] to [%t]", item->has_values ? "" : "the shape of ", item->tensor,
                        join_sizes(rule.arena, item->old, item->count), join_sizes(rule.arena, item->new, item->count));
        uint32_t *place = names_entry(&places, change);
        if (*place == NAME_ABSENT) {
            *place = (uint32_t)count;
            entries[count++] = (struct hint_entry){change, item->node};
        }
        entries[*place].nodes++;
    }
    struct buffer hint = {.arena = inquiry->asked->arena};
    buffer_printf(&hint, "%s is baked into %zu constant%s", is_only_batch ? "the batch size" : "an input's size", count,
                  count == 1 ? "" : "s");
    for (size_t i = 0; i < count && i < MOST_HINTED; i++) {
        buffer_add(&hint, rule_format(&rule, "; %t at %t", entries[i].change, entries[i].first_node));
        if (entries[i].nodes > 1)
            buffer_printf(&hint, " and %zu more", entries[i].nodes - 1);
    }
    buffer_add_string(&hint, count > MOST_HINTED ? "; `replacements` has the rest" : "");
    return buffer_text(&hint);
}

/* The list is long, so only the first finding that it cures has it. */
static void report(const struct inquiry *inquiry, struct replacements list, struct text hint)
{
    struct analysis *asked = inquiry->asked;
    struct finding *findings = asked->errors.count ? asked->errors.items : asked->warnings.items;
    size_t count = asked->errors.count ? asked->errors.count : asked->warnings.count;
    for (size_t i = 0; i < count; i++) {
        struct finding *finding = &findings[i];
        if (!is_about_sizes(asked, finding))
            continue;
        finding->hint = finding->hint_is_tried ? rule_format(&asked->rule, "%t; %t", finding->hint, hint) : hint;
        finding->hint_is_tried = true;
        finding->replacements = list;
        if (list.count)
            hint = rule_format(&asked->rule, "change the constants that are listed for %t", finding->node);
        list = (struct replacements){0};
    }
}

static void inquire(void *context)
{
    const struct inquiry *inquiry = context;
    const struct graph *graph = &inquiry->model->graph->graph;
    struct baked_search search = {inquiry->scratch, graph, walk_as_exported(inquiry)};
    if (!search.old)
        return;
    search.stand_ins = ARENA_ZEROED(search.arena, struct stand_in *, graph->node_count);
    for (int round = 0; round < 1 + search.has_met_open_reshape; round++) {
        struct arena *arena = arena_scratch(inquiry->scratch);
        search.trusts_open_reshapes = round;
        bool cures = is_cured(inquiry, &search, walk_edited(inquiry, find_stand_ins, &search, arena));
        arena_release(arena);
        cures = cures && is_cured(inquiry, &search, walk_edited(inquiry, apply_stand_ins, &search, arena));
        arena_release(arena);
        struct replacements list = cures ? list_replacements(inquiry->asked, &search) : (struct replacements){0};
        if (list.count) {
            report(inquiry, list, describe(inquiry, list, search.is_only_batch));
            return;
        }
    }
}

void explain_baked_sizes(struct analysis *analysis, const struct shaped_model *model)
{
    const struct finding *findings = analysis->errors.count ? analysis->errors.items : analysis->warnings.items;
    size_t count = analysis->errors.count ? analysis->errors.count : analysis->warnings.count;
    const struct options *options = analysis->options;
    /* In a JSON body that fails as it stands, nothing says that it ever ran. */
    if (!model->graph ||
        (analysis->errors.count && !model->graph->is_onnx_file && !options->binding_count && !options->override_count))
        return;
    for (size_t i = 0; i < count; i++) {
        if (!is_about_sizes(analysis, &findings[i]))
            continue;
        struct inquiry inquiry = {analysis, model, arena_scratch(analysis->arena)};
        guard_attempt(analysis->arena->guard, inquire, &inquiry);
        arena_release(inquiry.scratch);
        return;
    }
}
