#include "block/checks.h"
#include "block/visit.h"

/* Lists can double at each block, so a small tree could ask for any number of tensors. */
enum { MAX_LISTED_TENSORS = 4 * SHAPED_MAX_NODES };

void walk_count_tensors(struct tree_walk *walk, size_t count)
{
    struct guard *guard = walk->analysis->arena->guard;
    guard_spend(guard, count);
    walk->tensor_count += count;
    if (walk->tensor_count > MAX_LISTED_TENSORS)
        guard_refuse(guard, STATUS_TOO_LARGE, "the blocks pass on more than the limit of %d tensors",
                     MAX_LISTED_TENSORS);
}

/* The label and the path are one text, which the path ends. */
static void name_entry(struct tree_walk *walk, struct block_entry *entry, size_t index)
{
    const struct block *block = entry->block;
    const struct block_entry *parent = entry->parent;
    bool repeated = parent->block->type->form == FORM_REPEAT;
    size_t most = block->type_name.length + parent->path.length + block->name.length + sizeof "@/4294967295";
    struct buffer text = {walk->analysis->arena, arena_allocate(walk->analysis->arena, most), 0, most};
    if (repeated || !block->name.length) {
        buffer_add(&text, block->type_name);
        buffer_add_char(&text, '@');
    }
    size_t start = text.length;
    buffer_add(&text, parent->path);
    if (parent->path.length)
        buffer_add_char(&text, '/');
    block_add_step(&text, repeated ? NULL : block, index);
    entry->label = buffer_text(&text);
    entry->path = (struct text){text.bytes + start, text.length - start};
}

struct block_entry *entry_child(struct tree_walk *walk, struct block_entry *parent, size_t index)
{
    bool repeated = parent->block->type->form == FORM_REPEAT;
    const struct block *block = &parent->block->children[repeated ? 0 : index];
    struct block_entry *entry = parent + block->place + (repeated ? index * block->listed : 0);
    if (!entry->block) {
        entry->block = block;
        entry->parent = parent;
        entry->trainable = parent->trainable;
        entry->echo = parent->echo || (repeated && index);
        entry->status = NODE_SKIPPED;
        name_entry(walk, entry, index);
    }
    return entry;
}

static void skip_unreached_children(struct tree_walk *walk, struct block_entry *entry)
{
    size_t count = block_listed_children(entry->block);
    for (size_t i = 0; i < count; i++) {
        struct block_entry *child = entry_child(walk, entry, i);
        if (!child->reached)
            entry_skip(walk, child, entry_culprit(entry));
    }
}

static struct block_call start_call(struct tree_walk *walk, struct block_entry *entry)
{
    struct analysis *analysis = walk->analysis;
    const struct block *block = entry->block;
    guard_spend(analysis->arena->guard, 8 + block->option_count);
    return (struct block_call){
        .rule = &analysis->rule,
        .scope = analysis->scope,
        .arena = analysis->arena,
        .type = block->type,
        .options = {block->options, block->option_count, block->type ? block->type->attrs : NULL, &analysis->rule},
        .inputs = entry->inputs,
        .walk = walk,
        .entry = entry,
        .mark = entry_begin_rule(walk, entry),
    };
}

void entry_skip(struct tree_walk *walk, struct block_entry *entry, const struct block_entry *cause)
{
    guard_spend(walk->analysis->arena->guard, 1);
    entry->reached = true;
    entry->caused_by = cause;
    /* A typo is worth knowing of now, though it is not yet what stops the model. */
    if (!entry->echo && !entry->block->is_op && entry->status == NODE_SKIPPED) {
        struct block_call call = start_call(walk, entry);
        if (!check_block(&call))
            entry_warn_of_fault(walk, entry);
    }
    skip_unreached_children(walk, entry);
}

struct dim_mark entry_begin_rule(struct tree_walk *walk, const struct block_entry *entry)
{
    return analysis_begin_rule(walk->analysis, entry_listed(walk, entry)->path, entry->block->type_name);
}

bool call_absorb(struct block_call *call, const struct block_entry *child)
{
    struct block_entry *entry = call->entry;
    if (call->rule->counts_flops)
        entry->flops = cost_add(call->scope, entry->flops, child->flops);
    if (child->status != NODE_OK && !call->blocked) {
        call->blocked = true;
        entry->caused_by = entry_culprit(child);
    }
    call->mark = entry_begin_rule(call->walk, entry);
    return child->status == NODE_OK;
}

void call_keep_parameters(struct block_call *call)
{
    struct tree_walk *walk = call->walk;
    size_t count = walk->parameters.count;
    if (!count)
        return;
    call->entry->parameters = arena_copy(call->arena, walk->parameters.items, count * sizeof(struct parameter));
    call->entry->parameter_count = (uint32_t)count;
    walk->parameters.count = 0;
    if (entry_index(walk, call->entry) >= walk->listed)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct parameter *parameter = &call->entry->parameters[i];
        dim *total = parameter->trainable ? &walk->trainable_count : &walk->frozen_count;
        *total = dim_add(call->scope, *total, parameter_element_count(call->scope, parameter));
    }
}

bool entry_visit(struct tree_walk *walk, struct block_entry *entry, struct tensor_list inputs)
{
    struct analysis *analysis = walk->analysis;
    walk_count_tensors(walk, 1 + inputs.count);
    entry->reached = true;
    entry->inputs = entry->operands = inputs;
    walk->parameters.count = 0;
    struct block_call call = start_call(walk, entry);
    bool inferred = check_block(&call) && check_block_inputs(&call) && (call.outputs.count || call.type->infer(&call));
    if (inferred)
        call_keep_parameters(&call);
    if (!inferred && call.rule->fault.code == FAULT_NONE) {
        skip_unreached_children(walk, entry);
        return false;
    }
    if (!analysis_end_rule(analysis, call.mark, inferred)) {
        entry_fail(walk, entry);
        skip_unreached_children(walk, entry);
        return false;
    }
    if (call.rule->counts_flops)
        entry->flops = cost_add(call.scope, entry->flops, call.rule->flops);
    walk_count_tensors(walk, call.outputs.count);
    entry->outputs = call.outputs;
    entry->status = NODE_OK;
    return true;
}

/* `input=` may also name an input by its place. */
static const struct options *with_named_overrides(struct analysis *analysis, const struct block_model *model)
{
    struct options *options = arena_copy(analysis->arena, analysis->options, sizeof *options);
    struct input_override *overrides =
        arena_copy(analysis->arena, options->overrides, options->override_count * sizeof *overrides);
    for (size_t i = 0; i < options->override_count; i++) {
        int64_t index;
        if (!text_to_int(overrides[i].name, &index) || (uint64_t)index >= model->input_count)
            continue;
        size_t named = 0;
        while (named < model->input_count && !text_equal(model->inputs[named].name, overrides[i].name))
            named++;
        if (named == model->input_count)
            overrides[i].name = model->inputs[index].name;
    }
    options->overrides = overrides;
    return options;
}

static struct tensor_list resolve_inputs(struct tree_walk *walk, const struct block_model *model)
{
    struct analysis *analysis = walk->analysis;
    if (analysis->options->override_count)
        analysis->options = with_named_overrides(analysis, model);
    analysis_resolve_inputs(analysis, model->inputs, model->input_count);
    struct tensor *inputs = arena_copy(analysis->arena, analysis->inputs, model->input_count * sizeof *inputs);
    const struct tensor **items = ARENA_ARRAY(analysis->arena, const struct tensor *, model->input_count);
    for (size_t i = 0; i < model->input_count; i++) {
        inputs[i].slot = walk->capacity + (uint32_t)i;
        items[i] = &inputs[i];
    }
    return (struct tensor_list){items, model->input_count};
}

static struct cost_totals total_cost(const struct tree_walk *walk)
{
    struct dim_scope *scope = walk->analysis->scope;
    struct cost_totals totals = {.flops = walk->entries[0].flops};
    for (uint32_t index = 0; index < walk->used; index++) {
        const struct block_entry *entry = &walk->entries[index];
        for (size_t i = 0; i < entry->outputs.count; i++)
            if (entry_made(walk->entries, entry, entry->outputs.items[i]))
                totals.output_bytes =
                    cost_add(scope, totals.output_bytes, tensor_bytes(scope, entry->outputs.items[i]));
        for (size_t i = 0; index < walk->listed && i < entry->parameter_count; i++) {
            struct tensor parameter = parameter_tensor(&entry->parameters[i]);
            totals.parameter_bytes = cost_add(scope, totals.parameter_bytes, tensor_bytes(scope, &parameter));
        }
    }
    if (walk->uncounted_parameters)
        totals.parameter_bytes = dim_unknown();
    return totals;
}

const struct block_result *walk_blocks(struct analysis *analysis, const struct block_model *model)
{
    const struct block *root = &model->root;
    guard_spend(analysis->arena->guard, root->nodes);
    struct tree_walk walk = {.analysis = analysis,
                             .entries = ARENA_ZEROED(analysis->arena, struct block_entry, root->walked),
                             .listed = root->listed,
                             .used = root->listed,
                             .capacity = root->walked};
    walk.entries[0] =
        (struct block_entry){.block = root, .label = root->type_name, .status = NODE_SKIPPED, .trainable = true};
    struct tensor_list inputs = resolve_inputs(&walk, model);
    if (analysis->errors.count)
        entry_skip(&walk, walk.entries, NULL);
    else
        entry_visit(&walk, walk.entries, inputs);

    struct block_result *result = ARENA_NEW(analysis->arena, struct block_result);
    *result = (struct block_result){walk.entries, walk.listed, walk.trainable_count, walk.frozen_count};
    bool complete = walk.entries[0].status == NODE_OK;
    if (!complete || walk.uncounted_parameters)
        result->trainable_count = result->frozen_count = dim_unknown();
    if (analysis->options->cost)
        result->totals =
            complete ? total_cost(&walk) : (struct cost_totals){dim_unknown(), dim_unknown(), dim_unknown()};
    return result;
}
