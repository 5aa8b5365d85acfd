#include "graph/walk.h"
#include "block/checks.h"
#include "block/memory.h"
#include "block/translate.h"
#include "block/visit.h"

/* Lists can double at each block, so a small tree could ask for any number of tensors. */
enum { MAX_LISTED_TENSORS = 4 * SHAPED_MAX_NODES };

void tree_count_tensors(struct tree_walk *walk, size_t count)
{
    struct guard *guard = walk->analysis->arena->guard;
    guard_spend(guard, count);
    walk->tensor_count += count;
    if (walk->tensor_count > MAX_LISTED_TENSORS)
        guard_refuse(guard, SHAPED_TOO_LARGE, "the blocks pass on more than the limit of %d tensors",
                     MAX_LISTED_TENSORS);
}

/* The label and the path are one text, which the path ends. */
static void name_step(struct tree_walk *walk, struct step *step, size_t index)
{
    const struct block *block = step->block;
    struct arena *arena = walk->analysis->arena;
    struct text outer = step->parent->name;
    bool repeated = step->parent->block->type->form == FORM_REPEAT;
    size_t most = block->type_name.length + outer.length + block->name.length + sizeof "@/4294967295";
    struct buffer text = {arena, arena_allocate(arena, most), 0, most};
    guard_spend(arena->guard, most / 32);
    if (repeated || !block->name.length) {
        buffer_add(&text, block->type_name);
        buffer_add_char(&text, '@');
    }
    size_t start = text.length;
    buffer_add(&text, outer);
    if (outer.length)
        buffer_add_char(&text, '/');
    block_add_path_part(&text, repeated ? NULL : block, index);
    visit_of(walk, step)->label = buffer_text(&text);
    step->name = (struct text){text.bytes + start, text.length - start};
}

struct step *tree_child(struct tree_walk *walk, struct step *parent, size_t index)
{
    bool repeated = parent->block->type->form == FORM_REPEAT;
    const struct block *block = &parent->block->children[repeated ? 0 : index];
    struct step *step = parent + block->step_offset + (repeated ? index * block->listed_steps : 0);
    if (!step->block) {
        const struct visit *outer = visit_of(walk, parent);
        *visit_of(walk, step) = (struct visit){.layout = {outer->layout.owner, outer->layout.around},
                                               .trainable = outer->trainable,
                                               .is_copy = outer->is_copy || (repeated && index)};
        step->op = block->type_name;
        step->block = block;
        step->parent = parent;
        step->location = block->location;
        step->hidden = parent->hidden;
        name_step(walk, step, index);
    }
    return step;
}

static void skip_unreached_children(struct tree_walk *walk, struct step *step)
{
    size_t count = (size_t)step->block->child_count * step->block->copies;
    for (size_t i = 0; i < count; i++) {
        struct step *child = tree_child(walk, step, i);
        if (!visit_of(walk, child)->reached)
            tree_skip(walk, child, step_culprit(step));
    }
}

static struct block_call new_call(struct tree_walk *walk, struct step *step, struct tensor_list inputs)
{
    struct analysis *analysis = walk->analysis;
    const struct block *block = step->block;
    guard_spend(analysis->arena->guard, 8 + block->option_count);
    walk->parameters.count = 0;
    return (struct block_call){
        .rule = &analysis->rule,
        .scope = analysis->scope,
        .arena = analysis->arena,
        .block = block,
        .type = block->type,
        .options = {block->options, block->option_count, block->type ? block->type->attrs : NULL, &analysis->rule},
        .written = {block->written_options, block->written_option_count,
                    block->type ? block->written_type->attrs : NULL, &analysis->rule},
        .inputs = inputs,
        .walk = walk,
        .step = step,
    };
}

void call_report_fault(struct block_call *call)
{
    struct fault *fault = &call->rule->fault;
    /* A hidden step's pointer is that of the `shared` block, which has none of its options. */
    if (fault->option.length && !call->step->hidden) {
        struct buffer field = {.arena = call->arena};
        buffer_printf(&field, "%s/", call->block->options_at ? call->block->options_at : "");
        buffer_add_pointer_key(&field, fault->option);
        fault->field = buffer_text(&field);
    }
    if (call->is_skipped)
        analysis_warn_of_fault(call->walk->analysis, call->step);
    else
        analysis_fail_step(call->walk->analysis, call->step);
}

void tree_skip(struct tree_walk *walk, struct step *step, const struct text *cause)
{
    struct visit *visit = visit_of(walk, step);
    guard_spend(walk->analysis->arena->guard, 1);
    visit->reached = true;
    step->caused_by = cause;
    /* A typo is worth knowing of now, though it is not yet what stops the model. */
    if (!visit->is_copy && !step->block->is_op && step->status == STEP_SKIPPED) {
        struct block_call call = new_call(walk, step, step->inputs);
        analysis_begin_step(walk->analysis, step);
        call.is_skipped = true;
        if (!check_block(&call))
            call_report_fault(&call);
    }
    skip_unreached_children(walk, step);
}

bool call_absorb(struct block_call *call, const struct step *child)
{
    struct step *step = call->step;
    if (call->rule->counts_flops)
        step->flops = cost_add(call->scope, step->flops, child->flops);
    if (child->status != STEP_OK && !step->caused_by)
        step->caused_by = step_culprit(child);
    call->mark = analysis_begin_step(call->walk->analysis, step);
    return child->status == STEP_OK;
}

void call_keep_parameters(struct block_call *call)
{
    struct tree_walk *walk = call->walk;
    size_t count = walk->parameters.count;
    if (!count)
        return;
    call->step->parameters = arena_copy(call->arena, walk->parameters.items, count * sizeof(struct parameter));
    call->step->parameter_count = (uint32_t)count;
    walk->parameters.count = 0;
    for (size_t i = 0; !call->step->hidden && !call->block->borrows_parameters && i < count; i++) {
        const struct parameter *parameter = &call->step->parameters[i];
        dim *total = parameter->trainable ? &walk->analysis->trainable_count : &walk->analysis->frozen_count;
        *total = dim_add(call->scope, *total, parameter_element_count(call->scope, parameter));
    }
}

bool block_run_rule(struct block_call *call)
{
    const struct block_type *row = call->block->written_type;
    if (row->prepare && !row->prepare(call))
        return false;
    return check_block_inputs(call) && (call->outputs.count || (row->infer ? row : call->type)->infer(call));
}

bool tree_visit(struct tree_walk *walk, struct step *step, struct tensor_list inputs)
{
    struct analysis *analysis = walk->analysis;
    tree_count_tensors(walk, 1 + inputs.count);
    visit_of(walk, step)->reached = true;
    step->inputs = inputs;
    analysis_read_values(analysis, step, inputs);
    struct block_call call = new_call(walk, step, inputs);
    call.mark = analysis_begin_step(analysis, step);
    if (call.type)
        layout_settle(&call);
    bool inferred = check_block(&call) && block_run_rule(&call);
    if (inferred)
        call_keep_parameters(&call);
    /* With no fault of its own, a container fails only because a child did. */
    bool is_skipped = !inferred && call.rule->fault.code == FAULT_NONE;
    if (is_skipped || !analysis_end_rule(analysis, call.mark, inferred)) {
        if (!is_skipped)
            call_report_fault(&call);
        skip_unreached_children(walk, step);
        return false;
    }
    if (call.rule->counts_flops)
        step->flops = cost_add(call.scope, step->flops, call.rule->flops);
    tree_count_tensors(walk, call.outputs.count);
    for (size_t i = 0; call.made && i < call.outputs.count; i++)
        analysis_add_value(analysis, &call.made[i], step, NULL);
    step->outputs = call.outputs;
    step->status = STEP_OK;
    if (analysis->tape)
        block_record_step(&call);
    layout_pass_on(walk, step);
    return true;
}

static const struct tensor *rerun(void *context, const struct step *step, const struct tensor **operands)
{
    struct tree_walk *walk = context;
    if (step->node)
        return walk_rerun(visit_of(walk, step->parent)->graph_walk, step, operands);
    if (step->block->type->form == FORM_WRAPPER && !block_is_leaf(step->block))
        return NULL;
    struct step *own = &walk->analysis->steps[analysis_step_index(walk->analysis, step)];
    struct block_call call = new_call(walk, own, (struct tensor_list){operands, step->operands.count});
    bool merges = step->block->type->form == FORM_CHILDREN || step->block->type->form == FORM_RESIDUAL;
    guard_spend(call.arena->guard, merges ? 0 : step->block->nodes);
    return (merges ? merge_branches(&call) : block_run_rule(&call)) ? call.made : NULL;
}

static struct text spell_option(const void *analysis, const char *option)
{
    const struct step *step = ((const struct analysis *)analysis)->step;
    return step && step->block && step->block->type ? block_option_word(step->block, option) : text_of(option);
}

void walk_blocks(struct analysis *analysis, const struct block_model *model)
{
    const struct block *block = &model->root;
    guard_spend(analysis->arena->guard, block->nodes);
    struct tree_walk walk = {analysis, ARENA_ARRAY(analysis->arena, struct visit, block->walked_steps),
                             block->listed_steps};
    struct step *root = analysis->steps = ARENA_ZEROED(analysis->arena, struct step, block->walked_steps);
    analysis->step_count = block->listed_steps;
    analysis->is_tree = true;
    analysis->rule.spell_option = spell_option;
    analysis->rule.speller = analysis;
    *root = (struct step){.op = block->type_name, .block = block, .location = block->location};
    walk.visits[0] = (struct visit){.label = block->type_name, .trainable = true};
    walk.visits[0].layout.around = model->channels_last ? LAYOUT_CHANNELS_LAST : LAYOUT_UNSTATED;

    analysis_resolve_inputs(analysis, model->inputs, model->input_count);
    const struct tensor **items = ARENA_ARRAY(analysis->arena, const struct tensor *, model->input_count);
    for (size_t i = 0; i < model->input_count; i++)
        items[i] = &analysis->inputs[i];
    struct tensor_list inputs = {items, model->input_count};
    const struct text *cause = analysis_read_values(analysis, root, inputs);
    if (cause)
        tree_skip(&walk, root, cause);
    else
        tree_visit(&walk, root, inputs);

    analysis->outputs = root->outputs;
    if (root->status != STEP_OK)
        analysis->trainable_count = analysis->frozen_count = dim_unknown();
    analysis_trace_origins(analysis, rerun, &walk);
    analysis_sort_findings(analysis);
}

void walk_note_block_symbols(struct analysis *analysis, const struct block *block)
{
    if (block->graph)
        walk_note_symbols(analysis, block->graph);
    for (uint32_t i = 0; i < block->child_count; i++)
        walk_note_block_symbols(analysis, &block->children[i]);
}
