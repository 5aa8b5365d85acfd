/* From an error to its candidates. */
#include "advice/proposers.h"

enum { MOST_NEEDS = 32, LONGEST_WAY_BACK = 16 };

static enum dtype usual_dtype(dtype_set allowed, enum dtype given)
{
    static const enum dtype usual[] = {DTYPE_FLOAT32, DTYPE_INT64, DTYPE_INT32, DTYPE_BOOL};
    if (dtype_in(given, TYPES_INTEGER) && dtype_in(DTYPE_INT64, allowed))
        return DTYPE_INT64;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (dtype_in(usual[i], allowed))
            return usual[i];
    return allowed >> 1 ? (enum dtype)(__builtin_ctz(allowed >> 1) + 1) : DTYPE_UNKNOWN;
}

static void propose_dtype(struct advice *advice, const struct need *need)
{
    const struct tensor *x = &need->tensor, *source = x;
    enum dtype dtype = usual_dtype(need->dtypes, x->dtype);
    for (int i = 0; i < LONGEST_WAY_BACK; i++) {
        const struct step *step = producer_of(advice, source);
        const struct tensor *before = first_operand(step);
        if (!before || before->dtype != x->dtype || step_is(step, "cast"))
            break;
        source = before;
    }
    if (is_source(advice, source)) {
        struct spot spot = source_spot(advice, source);
        bool is_unstated = !advice->is_onnx_file && !spot_field(&spot, "dtype").kind && x->dtype == DTYPE_FLOAT32;
        /* An input is what the user has; a constant is theirs to choose. */
        int cost = COST_RESTATES + need->doubt + (source != x) * 4 + (source_input(advice, source) ? 2 : 0);
        edit_dtype(advice,
                   propose(advice, cost, "give %N the dtype %Y%s", source, dtype,
                           is_unstated ? "; a tensor with no dtype is float32" : ""),
                   source, dtype);
    }
    struct insertion cast = {dtype_name(dtype),
                             .native = {"cast", rule_format(&advice->rule, "\"dtype\":\"%Y\"", dtype)},
                             .onnx = {"Cast", rule_format(&advice->rule, "\"to\":%d", (int)dtype)}};
    edit_insert_step(advice, propose(advice, COST_RESTATES + 20 + need->doubt, "cast %N to %Y", x, dtype),
                     advice->error->step, x, &cast);
}

static void propose_shape(struct advice *advice, const struct need *need)
{
    const struct tensor *x = &need->tensor, *source = shape_origin(advice, x);
    int cost = COST_RESTATES + need->doubt;
    if (is_source(advice, source)) {
        edit_shape(advice, propose(advice, cost, "give %N the shape %S", source, need->dims, need->rank), source,
                   need->dims, need->rank);
        return;
    }
    for (int axis = 0; x->rank == need->rank && axis < x->rank; axis++)
        if (dim_equal(advice->scope, x->dims[axis], need->dims[axis]) == NO)
            propose_size(advice, cost, x, axis, need->dims[axis]);
}

/* The step gets a list of tensors, such as all that an LSTM returns, and takes one. */
static void propose_one_input(struct advice *advice)
{
    const struct step *step = advice->error->step;
    const struct tensor *first = first_operand(step);
    if (!step || !first || step->node || spot_field(&advice->here, "inputs").kind)
        return;
    const struct step *before = step - 1;
    while (step->parent && before != step->parent && before->parent != step->parent)
        before = before->parent;
    if (step->parent && before != step->parent && step_is(before, "parallel")) {
        struct spot merge = step_option(advice, before, "merge");
        propose_option(advice, COST_KEEPS_NUMBERS, before, &merge, text_of("\"concat\""));
        propose_option(advice, COST_KEEPS_NUMBERS + 1, before, &merge, text_of("\"add\""));
    }
    edit_insert_step(advice,
                     propose(advice, COST_KEEPS_NUMBERS + 10, "put a select block before it, to pick %N", first), step,
                     first, &(struct insertion){"first", .own = {"select", text_of("\"index\":0")}});
}

static void propose_own_option(struct advice *advice, const struct need *need)
{
    const struct step *step = advice->error->step;
    struct spot options = step_options(advice, step), option = spot_member(&options, need->word);
    /* A wrapper's fault may be about an option of the layer inside it. */
    if (!option.kind && advice->error->field.length) {
        struct spot field = spot_at(&advice->body, advice->error->field);
        option = text_equal(field.key, need->word) ? field : option;
    }
    propose_option(advice, COST_RESTATES + need->doubt, step, &option, need->value);
}

/* A rule may have checked a view of its operand, whose axes are not those of the value. */
static struct tensor as_value(const struct advice *advice, struct tensor x)
{
    const struct tensor *value =
        x.id < advice->analysis->values.count ? analysis_value(advice->analysis, &x)->tensor : NULL;
    bool is_same = value && value->rank == x.rank;
    for (int axis = 0; is_same && axis < x.rank; axis++)
        is_same = dim_same(value->dims[axis], x.dims[axis]);
    x.id = is_same ? x.id : 0;
    x.dims = is_same ? value->dims : x.dims;
    x.contents = is_same ? x.contents : CONTENTS_NONE;
    return x;
}

static void propose_for_need(struct advice *advice, struct need need)
{
    const struct tensor *x = &need.tensor;
    need.tensor = as_value(advice, need.tensor);
    switch (need.kind) {
    case NEED_SIZE:
        if (!propose_arrangement(advice, x, need.axis, need.size))
            propose_size(advice, COST_RESTATES + need.doubt, x, need.axis, need.size);
        break;
    case NEED_SHAPE:
        propose_shape(advice, &need);
        break;
    case NEED_RANK:
        propose_rank(advice, x, need.least_rank, need.rank);
        break;
    case NEED_DTYPE:
        propose_dtype(advice, &need);
        break;
    case NEED_ONE_INPUT:
        propose_one_input(advice);
        break;
    case NEED_AXIS:
        propose_axis(advice, &need);
        break;
    case NEED_DIVISOR:
        propose_divisor(advice, &need);
        break;
    case NEED_NUMBER:
        propose_number(advice, COST_RESTATES + need.doubt, advice->error->step, need.given, need.axis, need.size);
        break;
    case NEED_LENGTH:
        propose_length(advice, &need);
        break;
    case NEED_OPTION:
        propose_own_option(advice, &need);
        break;
    case NEED_WORD:
        propose_word(advice, &need);
        break;
    case NEED_KNOWN_OPTION:
        propose_known_option(advice, need.word);
        break;
    }
}

/* The suspects of a clash say what is needed, with no further word from the rule. */
static void propose_for_suspects(struct advice *advice)
{
    const struct finding *error = advice->error;
    struct suspect sizes[2];
    int count = 0;
    for (int i = 0; i < error->suspect_count && count < 2; i++)
        if (error->suspects[i].axis != EVERY_AXIS)
            sizes[count++] = (struct suspect){as_value(advice, error->suspects[i].tensor), error->suspects[i].axis};
    if (count == 2) {
        propose_agreement(advice, &sizes[0], &sizes[1]);
    } else if (count == 1 && !error->needs) {
        propose_other_layout(advice, &sizes[0].tensor, sizes[0].axis);
        propose_windows(advice, &sizes[0], NULL);
    }
}

void propose_candidates(struct advice *advice)
{
    const struct finding *error = advice->error;
    const struct need *needs[MOST_NEEDS];
    size_t count = 0;
    for (const struct need *need = error->needs; need && count < MOST_NEEDS; need = need->next)
        if (error->step || need->kind == NEED_WORD)
            needs[count++] = need;
    while (count)
        propose_for_need(advice, *needs[--count]);
    if (!error->step)
        return;
    propose_for_suspects(advice);
    if (error->code == FAULT_UNKNOWN_OP)
        propose_known_op(advice);
    else if (error->code == FAULT_UNKNOWN_BLOCK)
        propose_known_type(advice);
    else if (error->code == FAULT_ATTRIBUTE && step_is(error->step, "shared"))
        propose_known_sibling(advice);
}
