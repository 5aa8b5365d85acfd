/* Ops that select, join or rescale numeric features. */
#include "ops/ml/ml.h"
#include "shape/select.h"

static bool infer_extractor(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct tensor indices = *call->inputs[1], picked = {.dtype = x->dtype};
    dim count = tensor_element_count(call->scope, &indices);
    tensor_set_shape(call->arena, &indices, DIMS(count));
    if (!require_rank_between(call->rule, x, 1, MAX_RANK) ||
        !require_at_least(call->rule, count, 1, "the number of indices") ||
        !shape_gather(call->rule, x, &indices, -1, &picked))
        return false;
    /* The runtime treats a vector as one row. */
    if (x->rank == 1)
        tensor_set_shape(call->arena, call->outputs, DIMS(dim_of(1), count));
    else
        tensor_share_shape(call->outputs, &picked);
    return true;
}

static bool infer_vectorizer(struct op_call *call)
{
    struct int_list widths = attr_ints(&call->attrs, "inputdimensions");
    if (!ml_require_length(call, "inputdimensions", call->input_count, "the number of inputs"))
        return false;
    dim rows = dim_of(0), width = dim_of(0);
    for (size_t i = 0; i < call->input_count; i++) {
        const struct tensor *x = call->inputs[i];
        if (!require_rank_between(call->rule, x, 1, MAX_RANK) ||
            !require_at_least(call->rule, dim_of(widths.items[i]), 0, "an entry of inputdimensions"))
            return false;
        dim own_rows = x->rank == 1 ? dim_of(1) : x->dims[0];
        if (i == 0)
            rows = own_rows;
        if (!ml_fits_within(call, own_rows, rows, "rows"))
            return rule_fail(call->rule, FAULT_DIM, "%T has %D rows, but %T has %D", call->inputs[0], rows, x,
                             own_rows);
        width = dim_add_int(call->scope, width, widths.items[i]);
    }
    tensor_set_shape(call->arena, call->outputs, DIMS(rows, width));
    return true;
}

/* The features lie along the second axis, or along the only one. */
static int feature_axis(const struct tensor *x)
{
    return x->rank > 1;
}

static bool infer_imputer(struct op_call *call)
{
    static const struct typed_name names[] = {{"imputed_value_floats", DTYPE_FLOAT32},
                                              {"imputed_value_int64s", DTYPE_INT64}};
    const struct tensor *x = call->inputs[0];
    struct typed_list values;
    if (!ml_pick_list(call, names, COUNT_OF(names), &values) ||
        !require_dtype(call->rule, x, values.dtype == DTYPE_INT64 ? TYPES_INDEX : TYPES_FEATURE & ~TYPES_INDEX) ||
        !require_rank_between(call->rule, x, 1, MAX_RANK))
        return false;
    dim features = x->dims[feature_axis(x)];
    if (values.length > 1 && dim_equal(call->scope, features, dim_of(values.length)) == NO)
        op_warn_nonconforming(call, "%s has %z entries for the %D features of %T, so the first serves them all",
                              values.name, values.length, features, x);
    return infer_same_shape(call);
}

static bool infer_scaler(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    size_t count = ml_length(call, "scale");
    if (!count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "needs scale");
    return ml_require_length(call, "offset", count, "scale") && require_rank_between(call->rule, x, 1, MAX_RANK) &&
           (count == 1 || require_size(call->rule, x, feature_axis(x), dim_of(count), "(the length of scale)")) &&
           infer_same_shape(call);
}

static bool infer_normalizer(struct op_call *call)
{
    return require_rank_between(call->rule, call->inputs[0], 1, 2) && infer_same_shape(call);
}

static const struct op_def ops[] = {
    {"ArrayFeatureExtractor", .since = 1,
     .summary = "`X` with one column for each element of `Y`; a vector is one row.",
     INPUTS({"X", TYPES_FEATURE | TYPE(STRING)}, {"Y", TYPE(INT64)}), OUTPUTS({"Z"}), .infer = infer_extractor,
     .record = record_with_tables},
    {"Binarizer", .since = 1, .summary = "The shape of `X`.", INPUTS({"X", TYPES_FEATURE}), OUTPUTS({"Y"}),
     ATTRS({"threshold", ATTR_REAL, DEFAULT(0)}), .infer = infer_same_shape, .record = record_with_tables},
    {"FeatureVectorizer", .since = 1, .summary = "[N, the sum of `inputdimensions`].",
     INPUTS({"X", TYPES_FEATURE, PORT_VARIADIC | PORT_SAME}), OUTPUTS({"Y", DTYPE_FLOAT32}),
     ATTRS({"inputdimensions", ATTR_INTS}), .infer = infer_vectorizer, .record = record_with_tables},
    {"Imputer", .since = 1, .summary = "The shape of `X`.", INPUTS({"X", TYPES_FEATURE}), OUTPUTS({"Y"}),
     ATTRS({"imputed_value_floats", ATTR_REALS}, {"imputed_value_int64s", ATTR_INTS},
           {"replaced_value_float", ATTR_REAL, DEFAULT(0)}, {"replaced_value_int64", ATTR_INT, DEFAULT(0)}),
     .infer = infer_imputer, .record = record_with_tables},
    {"Normalizer", .since = 1, .summary = "The shape of `X`.", INPUTS({"X", TYPES_FEATURE}),
     OUTPUTS({"Y", DTYPE_FLOAT32}), ATTRS({"norm", ATTR_STRING, DEFAULT_WORD("MAX"), .choices = "MAX|L1|L2"}),
     .infer = infer_normalizer, .record = record_with_tables},
    {"Scaler", .since = 1, .summary = "The shape of `X`.", INPUTS({"X", TYPES_FEATURE}), OUTPUTS({"Y", DTYPE_FLOAT32}),
     ATTRS({"offset", ATTR_REALS}, {"scale", ATTR_REALS}), .infer = infer_scaler, .record = record_with_tables},
    {0},
};

const struct op_family ml_feature_family = {"Features", ops};
