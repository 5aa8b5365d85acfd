/* Records calls: where their results are, and what they keep. */
#include "memory/record.h"

struct tape *tape_new(struct analysis *analysis)
{
    return arena_copy(analysis->arena, &(struct tape){analysis, analysis->arena, analysis->scope}, sizeof(struct tape));
}

struct rule *tape_rule(struct tape *tape)
{
    return &tape->analysis->rule;
}

bool tape_is_training(const struct tape *tape)
{
    return tape->analysis->options->memory.optimizer != OPTIMIZER_NONE;
}

bool tape_needs_gradient(struct tape *tape, const struct tensor *x)
{
    const struct cell *cell = cell_of(tape, x);
    return cell && cell->needs_gradient && tape->has_gradients;
}

bool tape_is_same(struct tape *tape, const struct tensor *a, const struct tensor *b)
{
    return cell_of(tape, a) == cell_of(tape, b);
}

void tape_hold(struct tape *tape, const struct tensor *x, uint64_t steps)
{
    const struct cell *cell = cell_of(tape, x);
    uint64_t until = analysis_step_index(tape->analysis, step_listed(tape->step)) + steps;
    if (cell && until > cell->storage->held_until)
        cell->storage->held_until = until < tape->analysis->step_count ? (uint32_t)until : NO_STEP;
}

void tape_start_gradients(struct tape *tape, const struct tensor *x)
{
    struct cell *cell = cell_of(tape, x);
    if (cell)
        cell->needs_gradient = tape_is_training(tape) && dtype_has_gradient(cell->dtype);
}

void tape_give_up(struct tape *tape, const char *format, ...)
{
    const struct step *step = tape->step;
    struct rule *rule = tape_rule(tape);
    if (tape->reason.length)
        return;
    struct text name = step ? step_listed(step)->name : text_of("");
    struct text place = name.length ? rule_format(rule, "%t (%t)", name, step->op) : step ? step->op : name;
    va_list arguments;
    va_start(arguments, format);
    tape->reason = rule_vformat(rule, place, format, &arguments);
    va_end(arguments);
}

bool tape_has_given_up(const struct tape *tape)
{
    return tape->reason.length;
}

static struct call *latest_call(struct tape *tape)
{
    return &tape->calls.items[tape->calls.count - 1];
}

static void read_storage(struct tape *tape, struct storage *storage)
{
    if (storage->last_read != NO_CALL)
        storage->last_read = (uint32_t)tape->calls.count - 1;
    if (storage->step == NO_STEP && storage->part != PART_INPUTS && !(latest_call(tape)->use & VIEW_RESHAPED))
        storage->step = latest_call(tape)->step;
}

static void start_call(struct tape *tape, memory_use use, struct tensor_list operands)
{
    struct cell **cells = ARENA_ARRAY(tape->arena, struct cell *, operands.count);
    guard_spend(tape->arena->guard, 4 + operands.count);
    for (size_t i = 0; i < operands.count; i++)
        cells[i] = cell_of(tape, use & IN_PLACE ? operands.items[i] : tape_autocast(tape, use, operands.items[i]));
    struct call *call = LIST_PUSH(tape->arena, tape->calls);
    *call = (struct call){use, analysis_step_index(tape->analysis, step_listed(tape->step)),
                          .operands = {(uint32_t)tape->ports.count, (uint32_t)operands.count},
                          .results = {(uint32_t)(tape->ports.count + operands.count)},
                          .kept = {(uint32_t)tape->kept.count}};
    for (size_t i = 0; i < operands.count; i++) {
        struct cell *cell = *LIST_PUSH(tape->arena, tape->ports) = cells[i];
        if (!cell)
            continue;
        read_storage(tape, cell->storage);
        call->is_trained |= cell->needs_gradient && !(i && use & (FIRST_GRADIENT | ANY_VIEW));
    }
    call->is_trained &= tape->has_gradients && !(use & NO_GRADIENT);
}

static struct cell *operand_at(struct tape *tape, size_t index)
{
    const struct call *call = latest_call(tape);
    return index < call->operands.count ? tape->ports.items[call->operands.first + index] : NULL;
}

/* False if the result is no view of x. */
static bool find_view_strides(struct tape *tape, const struct cell *x, struct cell *result)
{
    struct rule *rule = tape_rule(tape);
    memory_use use = latest_call(tape)->use;
    if (use & VIEW_SLICED)
        result->strides = strides_sliced(rule, &x->tensor, x->strides, &result->tensor);
    else if (use & VIEW_EXPANDED)
        result->strides = strides_expanded(rule, &x->tensor, x->strides, &result->tensor);
    else if (use & VIEW_PERMUTED)
        result->strides = strides_scattered(rule, &result->tensor);
    else if (use & VIEW_UNLESS_CAST && result->dtype != x->dtype)
        return false;
    else if (use & (VIEW_RESHAPED | VIEW_UNLESS_CAST | IN_PLACE))
        return strides_reshaped(rule, &x->tensor, x->strides, &result->tensor, &result->strides) || use & IN_PLACE;
    return use & ANY_VIEW;
}

static void allocate_result(struct tape *tape, struct cell *result)
{
    const struct call *call = latest_call(tape);
    result->storage = storage_new(tape, result->bytes, PART_ACTIVATIONS);
    const struct cell *first = operand_at(tape, 0);
    if (call->use & CHANNELS_LAST_OP && first && first->tensor.rank == result->tensor.rank)
        result->strides = strides_of_image(tape_rule(tape), &first->tensor, first->strides, &result->tensor);
    for (size_t i = 0; call->use & (ELEMENTWISE_OP | VIEW_UNLESS_CAST) && i < call->operands.count; i++) {
        const struct cell *x = operand_at(tape, i);
        if (x && strides_followed(tape_rule(tape), &x->tensor, x->strides, &result->tensor, &result->strides))
            return;
    }
}

static struct cell *make_result(struct tape *tape, const struct tensor *tensor)
{
    struct call *call = latest_call(tape);
    if (call->use & RESIDENT)
        return cell_hold(tape, tensor, PART_PARAMETERS, tensor_may_be_weight(tensor));
    const struct cell *x = operand_at(tape, 0);
    struct cell *const *operands = x || call->operands.count ? &tape->ports.items[call->operands.first] : NULL;
    struct cell *result =
        cell_new(tape, tensor, result_dtype(call->use, operands, call->operands.count, tensor->dtype));
    result->needs_gradient = call->is_trained && dtype_has_gradient(result->dtype);
    bool may_share = x && !tape->reason.length && !(call->use & IN_PLACE && call->results.count);
    if (may_share && find_view_strides(tape, x, result))
        result->storage = x->storage;
    else
        allocate_result(tape, result);
    return result;
}

static void keep_storage(struct tape *tape, struct storage *storage)
{
    *LIST_PUSH(tape->arena, tape->kept) = storage;
    latest_call(tape)->kept.count++;
}

static void keep_operand(struct tape *tape, size_t index)
{
    const struct cell *x = operand_at(tape, index);
    /* What is about to be overwritten must be copied. */
    if (x && !index && latest_call(tape)->use & IN_PLACE)
        keep_storage(tape, storage_new(tape, x->bytes, PART_ACTIVATIONS));
    else if (x)
        keep_storage(tape, x->storage);
}

static void keep_operands(struct tape *tape)
{
    const struct call *call = latest_call(tape);
    size_t trained = 0;
    for (size_t i = 0; i < call->operands.count; i++)
        trained += operand_at(tape, i) && operand_at(tape, i)->needs_gradient;
    for (size_t i = 0; i < call->operands.count; i++) {
        const struct cell *x = operand_at(tape, i);
        if (x && (call->use & KEEPS_INPUTS || (call->use & KEEPS_INPUT && !i) ||
                  (call->use & KEEPS_FACTORS && trained > x->needs_gradient) ||
                  (call->use & KEEPS_INDICES && !dtype_has_gradient(x->dtype))))
            keep_operand(tape, i);
    }
}

static void keep_results(struct tape *tape)
{
    const struct call *call = latest_call(tape);
    struct cell *const *results = &tape->ports.items[call->results.first];
    for (size_t i = 0; i < call->results.count; i++)
        if ((call->use & KEEPS_OUTPUT && !i) || (call->use & KEEPS_INDICES && !dtype_has_gradient(results[i]->dtype)))
            keep_storage(tape, results[i]->storage);
    if (call->use & KEEPS_COPY)
        tape_keep_new(tape, tensor_element_count(tape->scope, &results[0]->tensor), DTYPE_UNKNOWN);
}

/* A mask or a list of positions is made even where nothing keeps it. */
static void add_by_products(struct tape *tape, const struct cell *result)
{
    const struct call *call = latest_call(tape);
    if (!(call->use & (KEEPS_MASK | KEEPS_POSITIONS | SCRATCH)))
        return;
    dim elements = tensor_element_count(tape->scope, &result->tensor);
    if (call->use & (KEEPS_MASK | KEEPS_POSITIONS))
        (call->is_trained ? tape_keep_new : tape_scratch)(tape, elements,
                                                          call->use & KEEPS_MASK ? DTYPE_BOOL : DTYPE_INT64);
    if (call->use & SCRATCH)
        tape_scratch(tape, elements, DTYPE_UNKNOWN);
}

void tape_call(struct tape *tape, memory_use use, struct tensor_list operands, struct tensor_list results)
{
    start_call(tape, use, operands);
    struct call *call = latest_call(tape);
    bool has_gradient = false;
    for (size_t i = 0; i < results.count; i++) {
        const struct tensor *tensor = results.items[i];
        /* An output that the node does not name may have no shape either. */
        if (tensor->python_number || (!tensor->id && tensor->rank == RANK_UNKNOWN))
            continue;
        struct cell *result = make_result(tape, tensor);
        *LIST_PUSH(tape->arena, tape->ports) = result;
        call->results.count++;
        has_gradient |= result->needs_gradient;
    }
    call->is_trained &= has_gradient;
    if (call->is_trained) {
        keep_operands(tape);
        keep_results(tape);
    }
    if (call->results.count)
        add_by_products(tape, tape->ports.items[call->results.first]);
}

const struct tensor *tape_make(struct tape *tape, memory_use use, struct tensor_list operands, const dim *dims,
                               int rank)
{
    const struct tensor *result = tape_tensor(tape, operands.items[0]->dtype, dims, rank);
    tape_call(tape, use, operands, TENSORS(result));
    return result;
}

const struct tensor *tape_apply(struct tape *tape, memory_use use, struct tensor_list operands)
{
    return tape_make(tape, use, operands, operands.items[0]->dims, operands.items[0]->rank);
}

static dim added_bytes(struct tape *tape, dim elements, enum dtype dtype)
{
    const struct call *call = latest_call(tape);
    if (!dtype)
        dtype = call->results.count ? tape->ports.items[call->results.first]->dtype : DTYPE_FLOAT32;
    dim bytes = bytes_of(tape, elements, dtype);
    if (!dim_is_unknown(bytes) && !dim_follows_data(tape->scope, bytes))
        return bytes;
    tape_give_up(tape, "the size of a tensor inside it is not known");
    return dim_of(0);
}

void tape_keep_new(struct tape *tape, dim elements, enum dtype dtype)
{
    if (latest_call(tape)->is_trained)
        keep_storage(tape, storage_new(tape, added_bytes(tape, elements, dtype), PART_ACTIVATIONS));
}

void tape_keep(struct tape *tape, const struct tensor *x)
{
    const struct cell *cell = cell_of(tape, x);
    if (cell && latest_call(tape)->is_trained)
        keep_storage(tape, cell->storage);
}

void tape_scratch(struct tape *tape, dim elements, enum dtype dtype)
{
    storage_new(tape, added_bytes(tape, elements, dtype), PART_TEMPORARIES);
}

void tape_backward_scratch(struct tape *tape, dim elements, enum dtype dtype)
{
    struct call *call = latest_call(tape);
    if (call->is_trained)
        call->backward_scratch = cost_add(tape->scope, call->backward_scratch, added_bytes(tape, elements, dtype));
}

bool tape_begin_step(struct tape *tape, const struct step *step)
{
    if (tape->analysis->errors.count)
        return false;
    tape_hold_boundary(tape);
    tape->step = step;
    tape->autocast = tape->analysis->options->memory.autocast;
    tape->has_gradients = true;
    tape->flags = dim_save_flags(tape->scope);
    for (size_t i = 0; i < step->outputs.count; i++)
        if (step->outputs.items[i]->id && step->outputs.items[i]->kind == KIND_TENSOR &&
            step->outputs.items[i]->rank == RANK_UNKNOWN)
            tape_give_up(tape, "%N has an unknown rank", step->outputs.items[i]);
    return !tape->reason.length;
}

void tape_set_autocast(struct tape *tape, enum dtype dtype)
{
    tape->autocast = dtype;
}

enum dtype tape_autocast_dtype(const struct tape *tape)
{
    return tape->autocast;
}

void tape_stop_gradients(struct tape *tape)
{
    tape->has_gradients = false;
}

void tape_end_step(struct tape *tape)
{
    const struct step *step = tape->step;
    bool has_calls =
        tape->calls.count && latest_call(tape)->step == analysis_step_index(tape->analysis, step_listed(step));
    /* Its caller holds the operands until it returns. */
    for (size_t i = 0; has_calls && i < step->operands.count; i++)
        if (cell_of(tape, step->operands.items[i]))
            read_storage(tape, cell_of(tape, step->operands.items[i])->storage);
    for (size_t i = 0; i < step->outputs.count; i++) {
        const struct tensor *output = step->outputs.items[i];
        if (output->id && !output->python_number && !cell_of(tape, output))
            tape_give_up(tape, "it is not known what it does with memory");
    }
    dim_restore_flags(tape->scope, tape->flags);
    tape->step = NULL;
}
