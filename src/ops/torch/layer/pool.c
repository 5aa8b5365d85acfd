/* Pools, and their inverse. */
#include "ops/torch/layer/layer.h"

/* A row's variant is the number of spatial axes, plus these. */
enum { RANK_BITS = 3, WITH_INDICES = 4, AVERAGES = 8 };

static int spatial_rank(const struct op_call *call)
{
    return call->def->variant & RANK_BITS;
}

static bool add_indices_if_asked(struct op_call *call)
{
    bool asked = attr_find(&call->attrs, "return_indices") && attr_bool(&call->attrs, "return_indices");
    return !(asked || call->def->variant & WITH_INDICES) || torch_add_indices(call);
}

static bool read_pool(struct op_call *call, struct torch_window *sliding)
{
    dim kernel[MAX_SPATIAL_RANK] = {0};
    return torch_per_axis(call, "kernel_size", spatial_rank(call), 1, kernel) &&
           torch_read_window(call, call->inputs[0], spatial_rank(call), kernel, true, sliding);
}

static bool infer_pool(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    struct torch_window sliding;
    if (!read_pool(call, &sliding))
        return false;
    int rank = sliding.window.rank, channel_axis = !sliding.window.unbatched;
    sliding.window.ceil_mode = attr_bool(&call->attrs, "ceil_mode");
    for (int i = 0; i < rank; i++) {
        const struct window_axis *axis = &sliding.axes[i];
        if (!dim_require_at_most(call->scope, dim_mul_int(call->scope, axis->pad_before, 2), axis->kernel))
            return rule_fail(rule, FAULT_ATTRIBUTE,
                             "padding is %D, but must be at most half of kernel_size, which is %D", axis->pad_before,
                             axis->kernel);
        /* avg_pool3d alone does not count the padding. */
        if (call->def->variant == (3 | AVERAGES) &&
            !require_size_at_least(rule, x, i - rank, axis->kernel, "(kernel_size)"))
            return false;
    }
    return shape_window(rule, x, &sliding.window, x->dims[channel_axis], call->outputs) &&
           require_filled_from(rule, x, channel_axis) && add_indices_if_asked(call);
}

static bool infer_average_pool(struct op_call *call)
{
    if (attr_find(&call->attrs, "divisor_override") && dim_is(attr_dim(&call->attrs, "divisor_override"), 0))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "divisor_override cannot be 0");
    return require_dtype(call->rule, call->inputs[0], TYPES_FLOAT | TYPE(INT64)) && infer_pool(call);
}

/* Replaces the last `rank` of `dims`. A size of None keeps the input's. */
static bool read_adaptive_sizes(struct op_call *call, int rank, dim *dims)
{
    const struct attr_value *value = attr_find(&call->attrs, "output_size");
    size_t count;
    const struct attr_value *items = value_items(value, &count);
    if (!value || (value->kind == VALUE_LIST && count != (size_t)rank))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "output_size has %z values, but must have %d", count, rank);
    for (int i = 0; i < rank; i++) {
        const struct attr_value *item = &items[count == 1 ? 0 : i];
        if (item->kind != VALUE_NULL && !torch_value_size(item, &dims[i]))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "output_size must hold integers or None");
        if (!require_at_least(call->rule, dims[i], 0, "output_size"))
            return false;
    }
    return true;
}

static bool infer_adaptive_pool(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int rank = spatial_rank(call), first = x->rank - rank;
    if (!require_rank_between(call->rule, x, rank, MAX_RANK))
        return false;
    dim *sizes = shape_copy(call->rule, x, call->outputs) + first;
    if (!read_adaptive_sizes(call, rank, sizes))
        return false;
    /* An average down to one element is a plain mean, which takes empty axes, and past one dimension any rank. */
    bool averages = call->def->variant & AVERAGES;
    bool is_mean = averages && dim_equal(call->scope, dim_product(call->scope, sizes, (size_t)rank), dim_of(1)) != NO;
    if (!(is_mean && rank > 1) && !torch_require_image(call, x, rank))
        return false;
    if (is_mean)
        return true;
    return require_dtype(call->rule, x, TYPES_FLOAT) &&
           require_filled_from(call->rule, x, averages && rank < 3 ? first : 1) && add_indices_if_asked(call);
}

static bool read_fractional_sizes(struct op_call *call, const dim *image, int rank, dim *sizes)
{
    if (attr_find(&call->attrs, "output_size"))
        return torch_per_axis(call, "output_size", rank, 0, sizes);
    size_t count;
    const struct attr_value *ratios = value_items(attr_find(&call->attrs, "output_ratio"), &count);
    if (count != 1 && count != (size_t)rank)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "it needs output_size, or an output_ratio for %d axes", rank);
    for (int i = 0; i < rank; i++)
        sizes[i] = torch_scale_size(call, image[i], &ratios[count == 1 ? 0 : i]);
    return require_sizes(call->rule, text_of("output_size"), sizes, (size_t)rank);
}

static bool infer_fractional_pool(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    int rank = spatial_rank(call), first = x->rank - rank;
    dim kernel[MAX_SPATIAL_RANK] = {0};
    if (!torch_require_image(call, x, rank) || !torch_per_axis(call, "kernel_size", rank, 1, kernel))
        return false;
    dim *sizes = shape_copy(call->rule, x, call->outputs) + first;
    if (!read_fractional_sizes(call, x->dims + first, rank, sizes))
        return false;
    for (int i = 0; i < rank; i++) {
        /* In three dimensions PyTorch wants one element to spare. */
        dim least = dim_add_int(call->scope, dim_add(call->scope, sizes[i], kernel[i]), rank == 3 ? 0 : -1);
        if (!require_size_at_least(call->rule, x, first + i, least, "for that many windows"))
            return false;
    }
    const struct tensor *samples = call->inputs[1];
    if (samples &&
        !(require_size_at_least(call->rule, samples, 0, first == 2 ? x->dims[0] : dim_of(1), "(the batch)") &&
          require_same_size(call->rule, x, first - 1, samples, 1) &&
          require_size(call->rule, samples, 2, dim_of(rank), "(the spatial axes)")))
        return false;
    return require_filled_from(call->rule, x, 1) && add_indices_if_asked(call);
}

/* Several sizes pool to the same one, so output_size picks among those within a stride of the usual one. */
static bool apply_unpooled_size(struct op_call *call, const struct torch_window *sliding)
{
    struct dim_list given = attr_dims(&call->attrs, "output_size");
    size_t rank = (size_t)sliding->window.rank;
    if (given.count != rank && given.count != rank + 2)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "output_size has %z values, but must have %z or %z", given.count,
                         rank, rank + 2);
    dim *sizes = shape_copy(call->rule, call->outputs, call->outputs) + call->outputs->rank - rank;
    for (size_t i = 0; i < rank; i++) {
        dim size = given.items[given.count - rank + i], slack = dim_add_int(call->scope, sliding->axes[i].stride, -1);
        dim least = dim_sub(call->scope, sizes[i], slack), most = dim_add(call->scope, sizes[i], slack);
        if (!dim_require_at_most(call->scope, least, size) || !dim_require_at_most(call->scope, size, most))
            return rule_fail(call->rule, FAULT_SIZE, "output_size holds %D, but %T unpools to a size from %D to %D",
                             size, call->inputs[0], least, most) ||
                   rule_suspect(call->rule, call->inputs[0], (int)i - (int)rank);
        sizes[i] = size;
    }
    return true;
}

static bool infer_unpool(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *x = call->inputs[0];
    struct torch_window sliding;
    if (!read_pool(call, &sliding) || !require_same_shape(rule, x, call->inputs[1]) || !require_filled_from(rule, x, 1))
        return false;
    bool is_sized = attr_find(&call->attrs, "output_size");
    sliding.window.transposed = true;
    sliding.window.may_be_empty = is_sized;
    return shape_window(rule, x, &sliding.window, x->dims[!sliding.window.unbatched], call->outputs) &&
           (!is_sized || apply_unpooled_size(call, &sliding));
}

#define WINDOWS "`[N, C, *S]` gives `[N, C, *windows]`; N is optional"
#define RESIZED "`[N, C, *S]` gives `[N, C, *output_size]`; N is optional"
#define AND_INDICES ". Also gives the indices"
#define INDICES ", return_indices:bool=False"
#define KERNEL "kernel_size:sizes, stride:sizes=None, "
#define MAXIMUM "input:Ordered, " KERNEL "padding:sizes=0, dilation:sizes=1, ceil_mode:bool=False" INDICES
#define ADAPTIVE "input:Inexact, output_size:any"
#define FRACTIONAL                                                                                                     \
    "input:Float, kernel_size:sizes, output_size:sizes=None, output_ratio:floats=None" INDICES ", "                    \
    "_random_samples:Like@3=None"

#define POOLS(n)                                                                                                       \
    ROW(TWINS("max_pool" #n "d", MAXIMUM, infer_pool, WINDOWS), .variant = (n), .record = torch_record_max_pool),      \
        ROW(TWINS("max_pool" #n "d_with_indices", MAXIMUM, infer_pool, WINDOWS AND_INDICES),                           \
            .variant = (n) | WITH_INDICES, .record = torch_record_max_pool),                                           \
        ROW(TWINS("avg_pool" #n "d",                                                                                   \
                  "input, " KERNEL                                                                                     \
                  "padding:sizes=0, ceil_mode:bool=False, count_include_pad:bool=True, divisor_override:size=None",    \
                  infer_average_pool, WINDOWS),                                                                        \
            .variant = (n) | AVERAGES, .memory = LIKE_AVG_POOL),                                                       \
        ROW(FUNCTIONAL("lp_pool" #n "d", "input:Real, norm_type:float, " KERNEL "ceil_mode:bool=False", infer_pool,    \
                       WINDOWS),                                                                                       \
            .variant = (n) | AVERAGES, .prepare = torch_prepare_floating, .record = torch_record_composite),           \
        ROW(TWINS("adaptive_avg_pool" #n "d", ADAPTIVE, infer_adaptive_pool, RESIZED), .variant = (n) | AVERAGES,      \
            .record = torch_record_adaptive_average),                                                                  \
        ROW(FUNCTIONAL("adaptive_max_pool" #n "d", ADAPTIVE INDICES, infer_adaptive_pool, RESIZED), .variant = (n),    \
            .record = torch_record_max_pool),                                                                          \
        ROW(FUNCTIONAL("adaptive_max_pool" #n "d_with_indices", ADAPTIVE INDICES, infer_adaptive_pool,                 \
                       RESIZED AND_INDICES),                                                                           \
            .aliases = "adaptive_max_pool" #n "d", .variant = (n) | WITH_INDICES, .record = torch_record_max_pool),    \
        ROW(FUNCTIONAL("max_unpool" #n "d",                                                                            \
                       "input:Float, indices:Long, " KERNEL "padding:sizes=0, output_size:sizes=None", infer_unpool,   \
                       "The shape before the pool, or `output_size`"),                                                 \
            .variant = (n), .memory = KEEPS_INDICES)

#define FRACTIONAL_POOLS(n)                                                                                            \
    ROW(FUNCTIONAL("fractional_max_pool" #n "d", FRACTIONAL, infer_fractional_pool, RESIZED), .variant = (n),          \
        .record = torch_record_max_pool),                                                                              \
        ROW(FUNCTIONAL("fractional_max_pool" #n "d_with_indices", FRACTIONAL, infer_fractional_pool,                   \
                       RESIZED AND_INDICES),                                                                           \
            .variant = (n) | WITH_INDICES, .record = torch_record_max_pool)

static const struct op_def ops[] = {POOLS(1), POOLS(2), POOLS(3), FRACTIONAL_POOLS(2), FRACTIONAL_POOLS(3), {0}};

const struct op_family torch_pool_family = {"Pools", ops};
