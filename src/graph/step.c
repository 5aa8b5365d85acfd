/* Makes a node of the top graph a step. A fault stops only what reads its outputs, so one call finds all the others. */
#include "graph/memory.h"
#include "graph/node.h"
#include "graph/order.h"

struct walk *walk_new(struct analysis *analysis, const struct graph_model *model)
{
    struct walk *walk = ARENA_ARRAY(analysis->arena, struct walk, 1);
    guard_spend(analysis->arena->guard, model->slot_count / 4);
    *walk = (struct walk){analysis, model, ARENA_ZEROED(analysis->arena, const struct tensor *, model->slot_count),
                          analysis->options->inner_types, &model->graph};
    return walk;
}

const struct text *walk_read_inputs(struct walk *walk, const struct node *node, struct step *step)
{
    uint32_t count = node_use_count(node);
    const struct tensor **items = ARENA_ARRAY(walk->analysis->arena, const struct tensor *, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = node_use(node, i)->slot;
        items[i] = slot < SLOT_UNDEFINED ? walk->values[slot] : NULL;
    }
    const struct text *cause = analysis_read_values(walk->analysis, step, (struct tensor_list){items, count});
    step->inputs = (struct tensor_list){items, cause || node->link_fault ? 0 : node->input_count};
    return node->link_fault ? NULL : cause;
}

static inline void define_outputs(struct walk *walk, const struct node *node, struct step *step, struct tensor *outputs,
                                  const struct text *caused_by)
{
    const struct tensor **items = ARENA_ARRAY(walk->analysis->arena, const struct tensor *, node->output_count);
    for (uint32_t i = 0; i < node->output_count; i++) {
        items[i] = &outputs[i];
        if (node->outputs[i].slot == SLOT_NONE)
            continue;
        analysis_add_value(walk->analysis, &outputs[i], step, caused_by);
        walk->values[node->outputs[i].slot] = &outputs[i];
    }
    step->outputs = (struct tensor_list){items, node->output_count};
}

void walk_fail_outputs(struct walk *walk, const struct node *node, struct step *step)
{
    define_outputs(walk, node, step, node_new_outputs(walk, node), step_culprit(step));
}

void walk_step(struct walk *walk, const struct node *node, struct step *step)
{
    struct analysis *analysis = walk->analysis;
    step->node = node;
    step->caused_by = walk_read_inputs(walk, node, step);
    if (walk->halted_by && !step->caused_by && !node->link_fault)
        step->caused_by = walk->halted_by;
    if (walk->model->editor)
        walk->model->editor(walk->model->editor_context, analysis, step, (const struct tensor **)step->operands.items);
    /* An unknown op that declares its outputs does not need its inputs. */
    bool skips = step->caused_by && (node->binding->def || node->binding->function || !has_declared_output(walk, node));
    skips |= walk->halted_by && step->caused_by;
    struct dim_mark mark = analysis_begin_step(analysis, step);
    struct tensor *outputs = skips ? NULL : node_infer(walk, node, step->operands.items);
    if (!analysis_end_rule(analysis, mark, skips ? walk->halted_by || node_check_alone(walk, node) : outputs != NULL)) {
        analysis_fail_step(analysis, step);
        if (walk->must_halt && !walk->halted_by)
            walk->halted_by = step_culprit(step);
    } else if (outputs) {
        step->status = STEP_OK;
        step->flops = analysis->rule.flops;
        define_outputs(walk, node, step, outputs, NULL);
        if (analysis->tape)
            walk_record_step(walk, step, outputs);
        return;
    }
    walk_fail_outputs(walk, node, step);
}

const struct tensor *walk_rerun(void *walk, const struct step *step, const struct tensor **operands)
{
    ((struct walk *)walk)->expanded_nodes = 0;
    return node_apply(walk, step->node, operands);
}
