/* Puts each step in the group of its scope, and adds up the groups. */
#include "analysis/summary.h"

struct summary_builder {
    const struct analysis *analysis;
    struct group *root;
    struct group **group_of; /* by step; NULL for one that only holds or renames a constant */
    dim *step_parameters;
    struct names index;    /* of `groups`, by path */
    struct names op_index; /* of the groups of nodes that have no scope */
    LIST(struct group *) groups;
    /* By value. */
    uint32_t *original;     /* the value itself, or the constant that it is another name for */
    uint32_t *shared_depth; /* of the deepest group that holds its maker and all its readers */
    bool *is_counted;       /* for a weight */
};

static struct group *add_group(struct summary_builder *builder, struct group *parent, struct text path)
{
    struct arena *arena = builder->analysis->arena;
    struct group *group = ARENA_ARRAY(arena, struct group, 1);
    *group = (struct group){path, path, .parent = parent, .last_repeat = group, .repeats = 1, .status = STEP_OK};
    group->index = (uint32_t)builder->groups.count;
    *LIST_PUSH(arena, builder->groups) = group;
    if (!parent)
        return group;
    size_t start = parent->path.length && path.length > parent->path.length ? parent->path.length + 1 : 0;
    group->name = start ? (struct text){path.bytes + start, path.length - start} : path;
    group->depth = parent->depth + 1;
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = group;
    return parent->last_child = group;
}

static struct group *find_group(struct summary_builder *builder, struct names *index, struct text key,
                                struct group *parent, struct text path)
{
    uint32_t *entry = names_entry(index, key);
    if (*entry != NAME_ABSENT)
        return builder->groups.items[*entry];
    *entry = (uint32_t)builder->groups.count;
    return add_group(builder, parent, path);
}

static bool is_index(struct text part)
{
    return part.length && !name_stem(part).length;
}

/* A level is a name with any index after it, so encoder.layer.3.attention has three. */
static struct group *group_of_scope(struct summary_builder *builder, struct text scope)
{
    struct group *group = builder->root;
    for (struct text rest = scope; rest.length && group->depth < builder->analysis->options->depth;) {
        struct text part = text_split(&rest, '.'), after = rest, index = text_split(&after, '.');
        if (!is_index(part) && is_index(index)) {
            part = index;
            rest = after;
        }
        struct text path = {scope.bytes, (size_t)(part.bytes - scope.bytes) + part.length};
        guard_spend(builder->analysis->arena->guard, 1 + path.length / 32);
        if (part.length)
            group = find_group(builder, &builder->index, path, group, path);
    }
    return group;
}

static void add_figures(struct dim_scope *scope, struct group *group, dim parameters, dim weights_read, dim flops)
{
    for (; group; group = group->parent) {
        group->parameters = cost_add(scope, group->parameters, parameters);
        group->weights_read = cost_add(scope, group->weights_read, weights_read);
        group->flops = cost_add(scope, group->flops, flops);
    }
}

static void add_status(struct group *group, enum step_status status)
{
    for (; group && status != STEP_OK; group = group->parent)
        group->status = group->status == STEP_ERROR ? STEP_ERROR : status;
}

/* Trees */

static void sum_up_tree(struct summary_builder *builder)
{
    const struct analysis *analysis = builder->analysis;
    for (uint32_t i = 0; i < analysis->step_count; i++) {
        const struct step *step = &analysis->steps[i];
        struct group *group = step->parent ? builder->group_of[analysis_step_index(analysis, step->parent)] : NULL;
        /* A tree of one block has nothing below its root to list. */
        if (!group && analysis->step_count > 1) {
            group = builder->root;
            group->path = step->name;
        } else if (!group || group->depth < analysis->options->depth) {
            group = add_group(builder, group ? group : builder->root, step->name);
            group->type = step->op;
            group->flops = step->status == STEP_OK ? step->flops : dim_unknown();
            for (size_t o = 0; step->status == STEP_OK && o < step->outputs.count; o++)
                *LIST_PUSH(analysis->arena, group->outputs) = step->outputs.items[o];
        }
        builder->group_of[i] = group;
        dim count = builder->step_parameters[i] = step_parameter_count(analysis->scope, step, false);
        guard_spend(analysis->arena->guard, 1 + group->depth);
        add_figures(analysis->scope, group, count, count, dim_of(0));
        add_status(group, step->status);
    }
    builder->root->flops = analysis_totals(analysis).flops;
    builder->root->parameters = cost_add(analysis->scope, analysis->trainable_count, analysis->frozen_count);
}

/* Graphs */

static bool is_constant(const struct summary_builder *builder, uint32_t id)
{
    const struct analysis *analysis = builder->analysis;
    uint32_t producer = analysis->values.items[id].producer;
    /* The inputs are the first values. */
    return producer == NO_STEP ? id > analysis->input_count : step_is_constant(&analysis->steps[producer]);
}

/* PyTorch stores equal weights once, and gives the others their names with Identity nodes. */
static bool renames_constant(struct summary_builder *builder, const struct step *step)
{
    if (step->status != STEP_OK || !text_is(step->op, "Identity") || step->inputs.count != 1 ||
        step->outputs.count != 1 || !step->outputs.items[0]->id)
        return false;
    uint32_t original = builder->original[step->inputs.items[0]->id];
    if (!is_constant(builder, original))
        return false;
    builder->original[step->outputs.items[0]->id] = original;
    return true;
}

static void add_weights(struct summary_builder *builder, const struct step *step, struct group *group)
{
    struct dim_scope *scope = builder->analysis->scope;
    dim *own = &builder->step_parameters[analysis_step_index(builder->analysis, step)];
    /* Their float inputs are scales and regions. */
    if (text_is(step->op, "Resize") || text_is(step->op, "Upsample"))
        return;
    for (size_t i = 0; i < step->operands.count; i++) {
        const struct tensor *operand = step->operands.items[i];
        uint32_t id = operand ? builder->original[operand->id] : 0;
        if (!id || !is_constant(builder, id) || !tensor_may_be_weight(operand))
            continue;
        dim count = parameter_element_count(scope, &(struct parameter){.dims = operand->dims, .rank = operand->rank});
        guard_spend(builder->analysis->arena->guard, group->depth);
        add_figures(scope, group, builder->is_counted[id] ? dim_of(0) : count, count, dim_of(0));
        if (!builder->is_counted[id])
            *own = cost_add(scope, *own, count);
        builder->is_counted[id] = true;
    }
}

static uint32_t common_depth(const struct group *a, const struct group *b)
{
    while (a != b) {
        if (a->depth > b->depth)
            a = a->parent;
        else
            b = b->parent;
    }
    return a->depth;
}

static void note_reader(struct summary_builder *builder, const struct tensor *tensor, const struct group *reader)
{
    uint32_t producer = tensor ? analysis_value(builder->analysis, tensor)->producer : NO_STEP;
    if (producer == NO_STEP || !tensor->id || !builder->group_of[producer])
        return;
    guard_spend(builder->analysis->arena->guard, 1 + reader->depth);
    uint32_t depth = common_depth(builder->group_of[producer], reader);
    if (depth < builder->shared_depth[tensor->id])
        builder->shared_depth[tensor->id] = depth;
}

/* Sizes that one scope works out for another are left out: they are no result that a reader would look for. */
static void find_outputs(struct summary_builder *builder)
{
    const struct analysis *analysis = builder->analysis;
    for (uint32_t s = 0; s < analysis->step_count; s++)
        for (size_t i = 0; builder->group_of[s] && i < analysis->steps[s].operands.count; i++)
            if (analysis->steps[s].operands.items[i] && !tensor_ints(analysis->steps[s].operands.items[i]))
                note_reader(builder, analysis->steps[s].operands.items[i], builder->group_of[s]);
    for (size_t i = 0; i < analysis->outputs.count; i++)
        note_reader(builder, analysis->outputs.items[i], builder->root);
    for (size_t id = 1; id < analysis->values.count; id++) {
        const struct value *value = &analysis->values.items[id];
        if (value->producer == NO_STEP || value->caused_by)
            continue;
        for (struct group *group = builder->group_of[value->producer];
             group && group->depth > builder->shared_depth[id]; group = group->parent)
            *LIST_PUSH(analysis->arena, group->outputs) = value->tensor;
    }
}

/* Nodes without a scope are listed only where they add to the totals, or fail. */
static void drop_idle_ops(struct group *root)
{
    for (struct group **link = &root->first_child; *link;) {
        const struct group *group = *link;
        if (!group->path.length && group->status != STEP_ERROR && dim_is(group->parameters, 0) &&
            dim_is(group->flops, 0))
            *link = group->next;
        else
            link = &(*link)->next;
    }
}

static void sum_up_graph(struct summary_builder *builder, scope_finder *scope_of)
{
    const struct analysis *analysis = builder->analysis;
    builder->original = ARENA_ARRAY(analysis->arena, uint32_t, analysis->values.count);
    builder->shared_depth = ARENA_ARRAY(analysis->arena, uint32_t, analysis->values.count);
    builder->is_counted = ARENA_ZEROED(analysis->arena, bool, analysis->values.count);
    for (uint32_t id = 0; id < analysis->values.count; id++) {
        builder->original[id] = id;
        builder->shared_depth[id] = UINT32_MAX;
    }
    /* Values are in the order of the walk, which the nodes need not be. */
    bool *is_renaming = ARENA_ZEROED(analysis->arena, bool, analysis->step_count);
    for (size_t id = 1; id < analysis->values.count; id++) {
        uint32_t producer = analysis->values.items[id].producer;
        if (producer != NO_STEP)
            is_renaming[producer] = renames_constant(builder, &analysis->steps[producer]);
    }
    for (uint32_t i = 0; i < analysis->step_count; i++) {
        const struct step *step = &analysis->steps[i];
        if (is_renaming[i] || step_is_constant(step))
            continue;
        struct group *group = group_of_scope(builder, scope_of(analysis->arena, step));
        if (group == builder->root) {
            group = find_group(builder, &builder->op_index, step->op, group, text_of(""));
            group->type = step->op;
        }
        builder->group_of[i] = group;
        add_weights(builder, step, group);
        add_figures(analysis->scope, group, dim_of(0), dim_of(0), step->status == STEP_OK ? step->flops : dim_of(0));
        add_status(group, step->status);
    }
    find_outputs(builder);
    drop_idle_ops(builder->root);
}

static void add_output_bytes(struct summary_builder *builder)
{
    const struct analysis *analysis = builder->analysis;
    struct dim_scope *scope = analysis->scope;
    for (size_t id = 1; id < analysis->values.count; id++) {
        const struct value *value = &analysis->values.items[id];
        if (value->producer == NO_STEP || analysis->steps[value->producer].status != STEP_OK)
            continue;
        const struct step *maker = step_listed(&analysis->steps[value->producer]);
        struct group *group = builder->group_of[analysis_step_index(analysis, maker)];
        if (group)
            group->output_bytes = cost_add(scope, group->output_bytes, tensor_bytes(scope, value->tensor));
    }
    /* Backwards, so that each group is whole before it is added to its parent. */
    for (size_t i = builder->groups.count; i-- > 1;) {
        const struct group *group = builder->groups.items[i];
        group->parent->output_bytes = cost_add(scope, group->parent->output_bytes, group->output_bytes);
    }
}

static void add_memory(struct summary_builder *builder)
{
    const struct analysis *analysis = builder->analysis;
    for (uint32_t i = 0; i < analysis->step_count; i++) {
        const struct step *step = &analysis->steps[i];
        /* A container's share has its children's, so a block counts only in the groups that its parent is not in. */
        const struct group *outer =
            step->parent ? builder->group_of[analysis_step_index(analysis, step->parent)] : NULL;
        for (struct group *group = builder->group_of[i]; group && group != outer; group = group->parent) {
            guard_spend(analysis->arena->guard, 1);
            group->memory = cost_add(analysis->scope, group->memory, analysis_memory_share(analysis, step));
        }
    }
}

struct summary analysis_summary(const struct analysis *analysis, scope_finder *scope_of)
{
    struct summary_builder builder = {analysis, .index.arena = analysis->arena, .op_index.arena = analysis->arena};
    builder.root = add_group(&builder, NULL, text_of(""));
    builder.group_of = ARENA_ZEROED(analysis->arena, struct group *, analysis->step_count);
    builder.step_parameters = ARENA_ZEROED(analysis->arena, dim, analysis->step_count);
    if (analysis->is_tree)
        sum_up_tree(&builder);
    else
        sum_up_graph(&builder, scope_of);
    if (analysis->options->cost)
        add_output_bytes(&builder);
    if (analysis->memory)
        add_memory(&builder);
    fold_repeats(analysis->scope, analysis->arena->guard, builder.root);
    return (struct summary){builder.root, builder.groups.items, builder.groups.count, builder.group_of,
                            builder.step_parameters};
}
