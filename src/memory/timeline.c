/* Each call has a moment in the forward pass. In training it has two more in the backward pass, which takes the calls
 * in reverse: one while it makes its operands' gradients, and one while those are added to any that came before. The
 * last moment is the optimiser's. */
#include "memory/timeline.h"

#define NO_SPAN UINT32_MAX

struct gradient {
    uint32_t span;
    bool is_shared; /* other cells have the same tensor as theirs, so nothing may be added to it in place */
};

struct backward {
    struct timeline *timeline;
    struct tape *tape;
    struct gradient *gradients; /* by cell */
    bool *is_wanted;            /* by cell: an output follows from it, so what it keeps outlives the forward pass */
};

static uint32_t last_moment(const struct timeline *timeline)
{
    return timeline->moment_count - 1;
}

static uint32_t forward_end(const struct tape *tape)
{
    return tape->calls.count ? (uint32_t)tape->calls.count - 1 : 0;
}

static uint32_t backward_moment(const struct tape *tape, size_t call)
{
    return (uint32_t)(3 * tape->calls.count - 2 * (call + 1));
}

enum memory_phase timeline_phase(const struct timeline *timeline, uint32_t moment, uint32_t *step)
{
    const struct tape *tape = timeline->tape;
    size_t count = tape->calls.count;
    *step = NO_STEP;
    if (moment >= 3 * count)
        return count ? PHASE_OPTIMIZER : PHASE_FORWARD;
    *step = tape->calls.items[moment < count ? moment : (3 * count - 1 - moment) / 2].step;
    return moment < count ? PHASE_FORWARD : PHASE_BACKWARD;
}

static uint32_t add_span(struct timeline *timeline, struct span span, enum memory_part part, uint32_t step)
{
    *LIST_PUSH(timeline->tape->arena, timeline->spans) = span;
    *LIST_PUSH(timeline->tape->arena, timeline->holders) = (struct holder){part, step};
    return (uint32_t)timeline->spans.count - 1;
}

static void hold_until(struct timeline *timeline, uint32_t span, uint32_t moment)
{
    if (timeline->spans.items[span].until < moment)
        timeline->spans.items[span].until = moment;
}

/* By step: the last moment at which it, or one before it, is running. */
static const uint32_t *step_ends(const struct tape *tape)
{
    uint32_t *ends = ARENA_ZEROED(tape->arena, uint32_t, tape->analysis->step_count);
    for (uint32_t i = 0; i < tape->calls.count; i++)
        ends[tape->calls.items[i].step] = i;
    for (uint32_t step = 1; step < tape->analysis->step_count; step++)
        ends[step] = ends[step] > ends[step - 1] ? ends[step] : ends[step - 1];
    return ends;
}

/* A storage's span has the storage's index. The caller holds the inputs and the outputs. */
static void add_storages(struct timeline *timeline)
{
    struct tape *tape = timeline->tape;
    const uint32_t *ends = step_ends(tape);
    for (size_t i = 0; i < tape->storages.count; i++) {
        const struct storage *storage = tape->storages.items[i];
        struct span span = {storage->bytes, storage->born,
                            storage->last_read == NO_CALL ? forward_end(tape) : storage->last_read};
        if (storage->born == NO_CALL)
            span = (struct span){storage->bytes, 0, last_moment(timeline)};
        add_span(timeline, span, storage->part, storage->step);
        if (storage->held_until)
            hold_until(timeline, storage->index,
                       storage->held_until == NO_STEP ? last_moment(timeline) : ends[storage->held_until]);
    }
    struct tensor_list outputs = tape->analysis->outputs;
    for (size_t i = 0; i < outputs.count; i++)
        if (cell_of(tape, outputs.items[i]))
            hold_until(timeline, cell_of(tape, outputs.items[i])->storage->index, last_moment(timeline));
}

static struct gradient new_gradient(struct backward *backward, dim bytes, uint32_t moment, uint32_t step)
{
    return (struct gradient){
        add_span(backward->timeline, (struct span){bytes, moment, moment}, PART_TEMPORARIES, step)};
}

/* An output of rank 0 is a loss. Without one, the loss is taken to be made of all the outputs. */
static bool seed_gradients(struct backward *backward)
{
    struct tape *tape = backward->tape;
    struct tensor_list outputs = tape->analysis->outputs;
    bool has_loss = false, is_seeded = false;
    for (size_t i = 0; i < outputs.count; i++) {
        const struct cell *output = cell_of(tape, outputs.items[i]);
        has_loss |= output && output->needs_gradient && !output->tensor.rank;
    }
    for (size_t i = 0; i < outputs.count; i++) {
        const struct cell *output = cell_of(tape, outputs.items[i]);
        if (!output || !output->needs_gradient || backward->is_wanted[output->index])
            continue;
        backward->is_wanted[output->index] = is_seeded = true;
        if (!has_loss || !output->tensor.rank)
            backward->gradients[output->index] =
                new_gradient(backward, output->bytes, (uint32_t)tape->calls.count, output->storage->step);
    }
    return is_seeded;
}

/* Adds to the cell's gradient, in place if either of the two may be written to. */
static void accumulate(struct backward *backward, const struct cell *cell, struct gradient added, uint32_t moment)
{
    struct timeline *timeline = backward->timeline;
    struct gradient *sum = &backward->gradients[cell->index];
    if (sum->span == NO_SPAN) {
        *sum = added;
        return;
    }
    hold_until(timeline, sum->span, moment);
    hold_until(timeline, added.span, moment);
    if (sum->is_shared)
        *sum = added.is_shared ? new_gradient(backward, cell->bytes, moment, timeline->holders.items[added.span].step)
                               : added;
}

static bool gets_gradient(const struct call *call, struct cell *const *operands, size_t index)
{
    return operands[index] && operands[index]->needs_gradient && !(index && call->use & (FIRST_GRADIENT | ANY_VIEW));
}

static bool same_bytes(struct tape *tape, const struct cell *a, const struct cell *b)
{
    return dim_same(dim_current(tape->scope, a->bytes), dim_current(tape->scope, b->bytes));
}

static bool passes_gradient(struct tape *tape, const struct call *call, const struct cell *operand)
{
    const struct cell *result = tape->ports.items[call->results.first];
    if (call->use & SLICES_GRADIENT)
        return operand->dtype == result->dtype;
    return call->use & (PASSES_GRADIENT | ANY_VIEW) && call->results.count == 1 && same_bytes(tape, operand, result);
}

/* Of the tensors that the call reads or makes, the one that most likely is the largest. */
static const struct cell *largest_port(struct tape *tape, const struct call *call)
{
    const struct cell *result = tape->ports.items[call->results.first], *x = tape->ports.items[call->operands.first];
    return x && !(call->use & ELEMENTWISE_OP) && dim_at_most(tape->scope, x->bytes, result->bytes) != YES ? x : result;
}

static void make_gradients(struct backward *backward, const struct call *call, uint32_t moment)
{
    struct tape *tape = backward->tape;
    struct cell *const *operands = &tape->ports.items[call->operands.first];
    const struct cell *result = tape->ports.items[call->results.first];
    struct gradient passed = backward->gradients[result->index];
    size_t takers = 0;
    bool broadcasts = false;
    for (size_t i = 0; i < call->operands.count; i++)
        takers += gets_gradient(call, operands, i) && passes_gradient(tape, call, operands[i]);
    passed.is_shared |= takers > 1 || call->use & SLICES_GRADIENT;
    for (size_t i = 0; i < call->operands.count; i++) {
        const struct cell *x = operands[i];
        if (!gets_gradient(call, operands, i))
            continue;
        bool is_passed = passes_gradient(tape, call, x);
        broadcasts |= call->use & ELEMENTWISE_OP && !(call->use & PASSES_GRADIENT) && !same_bytes(tape, x, result);
        accumulate(backward, x, is_passed ? passed : new_gradient(backward, x->bytes, moment, call->step), moment + 1);
    }
    if (broadcasts)
        new_gradient(backward, result->bytes, moment, call->step);
    if (call->use & BACKWARD_SCRATCH)
        new_gradient(backward, largest_port(tape, call)->bytes, moment, call->step);
    if (!dim_is(call->backward_scratch, 0))
        new_gradient(backward, call->backward_scratch, moment, call->step);
}

static void run_backward(struct backward *backward, size_t index)
{
    struct tape *tape = backward->tape;
    struct timeline *timeline = backward->timeline;
    const struct call *call = &tape->calls.items[index];
    uint32_t moment = backward_moment(tape, index);
    bool is_reached = false, is_wanted = false;
    for (size_t i = 0; i < call->results.count; i++) {
        const struct cell *result = tape->ports.items[call->results.first + i];
        uint32_t span = backward->gradients[result->index].span;
        is_wanted |= backward->is_wanted[result->index];
        is_reached |= span != NO_SPAN;
        if (span != NO_SPAN)
            hold_until(timeline, span, moment);
    }
    for (size_t i = 0; is_wanted && i < call->operands.count; i++)
        if (tape->ports.items[call->operands.first + i])
            backward->is_wanted[tape->ports.items[call->operands.first + i]->index] = true;
    uint32_t until = is_reached ? moment : is_wanted ? last_moment(timeline) : forward_end(tape);
    for (size_t i = 0; i < call->kept.count; i++)
        hold_until(timeline, tape->kept.items[call->kept.first + i]->index, until);
    if (is_reached)
        make_gradients(backward, call, moment);
}

/* The optimisers are PyTorch's defaults on a GPU, which update all parameters at once. */
static void add_optimizer(struct backward *backward, const struct cell *leaf)
{
    static const struct {
        int states, temporaries;
    } copies[] = {[OPTIMIZER_MOMENTUM] = {1, 0}, [OPTIMIZER_ADAM] = {2, 1}, [OPTIMIZER_ADAMW] = {2, 1}};
    struct timeline *timeline = backward->timeline;
    struct gradient gradient = backward->gradients[leaf->index];
    enum optimizer optimizer = backward->tape->analysis->options->memory.optimizer;
    uint32_t last = last_moment(timeline), step = leaf->storage->step;
    if (gradient.is_shared)
        gradient = new_gradient(backward, leaf->bytes, timeline->spans.items[gradient.span].from, step);
    hold_until(timeline, gradient.span, last - leaf->is_borrowed);
    if (leaf->is_borrowed || leaf->storage->part != PART_PARAMETERS)
        return;
    timeline->holders.items[gradient.span] = (struct holder){PART_GRADIENTS, step};
    for (int i = 0; i < copies[optimizer].states; i++)
        add_span(timeline, (struct span){leaf->bytes, 0, last}, PART_OPTIMIZER, step);
    for (int i = 0; i < copies[optimizer].temporaries; i++)
        add_span(timeline, (struct span){leaf->bytes, last, last}, PART_TEMPORARIES, step);
}

static void add_training(struct timeline *timeline)
{
    struct tape *tape = timeline->tape;
    struct backward backward = {timeline, tape, ARENA_ARRAY(tape->arena, struct gradient, tape->cells.count),
                                ARENA_ZEROED(tape->arena, bool, tape->cells.count)};
    for (size_t i = 0; i < tape->cells.count; i++)
        backward.gradients[i] = (struct gradient){NO_SPAN};
    if (!seed_gradients(&backward))
        tape_give_up(tape, "no output follows from a trainable parameter, so there is nothing to train");
    for (size_t i = tape->calls.count; i-- > 0;)
        if (tape->calls.items[i].is_trained)
            run_backward(&backward, i);
    for (size_t i = 0; i < tape->cells.count; i++)
        if (tape->cells.items[i]->is_leaf && backward.gradients[i].span != NO_SPAN)
            add_optimizer(&backward, tape->cells.items[i]);
}

struct timeline timeline_of(struct tape *tape)
{
    size_t room = tape->storages.count + 1;
    struct timeline timeline = {tape,
                                {ARENA_ARRAY(tape->arena, struct span, room), 0, room},
                                {ARENA_ARRAY(tape->arena, struct holder, room), 0, room}};
    guard_spend(tape->arena->guard, tape->calls.count + tape->ports.count + tape->storages.count);
    timeline.moment_count = tape_is_training(tape) ? 3 * (uint32_t)tape->calls.count + 1 : forward_end(tape) + 1;
    add_storages(&timeline);
    if (tape_is_training(tape))
        add_training(&timeline);
    return timeline;
}
