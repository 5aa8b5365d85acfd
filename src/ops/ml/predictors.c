/* Linear models and support vector machines. */
#include "ops/ml/ml.h"

/* The list `name` is a matrix of `count` rows. The runtime ignores what is left over. */
static bool read_row_length(struct op_call *call, const char *name, int64_t count, size_t *features)
{
    size_t length = ml_length(call, name);
    if (count < 1 || length < (uint64_t)count)
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "%s has %z entries, which do not make %L rows", name, length,
                         count);
    if (length % (uint64_t)count)
        op_warn_nonconforming(call, "%s has %z entries, which do not make %L equal rows", name, length, count);
    *features = length / (uint64_t)count;
    return true;
}

/* Each row of the matrix is as long as a row of the input. */
static bool match_matrix(struct op_call *call, const char *name, int64_t count, dim *rows)
{
    size_t features;
    return read_row_length(call, name, count, &features) && ml_rows(call->rule, call->inputs[0], rows) &&
           ml_require_features(call->rule, call->inputs[0], features, "(the features that it was fitted on)");
}

/* A linear model also runs on fewer features than it has coefficients for. */
static bool match_coefficients(struct op_call *call, int64_t count, dim *rows)
{
    const struct tensor *x = call->inputs[0];
    size_t features;
    if (!read_row_length(call, "coefficients", count, &features) || !ml_rows(call->rule, x, rows))
        return false;
    return x->rank == RANK_UNKNOWN ||
           ml_fits_within(call, tensor_dim(x, -1), dim_of(features), "features that it was fitted on") ||
           ml_require_features(call->rule, x, features, "(the features that it was fitted on)");
}

/* The intercepts tell the number of classes. A lone one decides between two, which need no labels. */
static bool infer_linear_classifier(struct op_call *call)
{
    struct typed_list labels = {.dtype = DTYPE_INT64};
    size_t classes = ml_length(call, "intercepts");
    bool has_labels = ml_length(call, "classlabels_strings") || ml_length(call, "classlabels_ints");
    if ((has_labels || classes != 1) && !ml_pick_labels(call, "classlabels_strings", "classlabels_ints", &labels))
        return false;
    if (!classes)
        classes = labels.length;
    size_t scores = classes == 1 && labels.length == 2 ? 2 : classes;
    if (!has_labels)
        op_warn_nonconforming(call, "there are no class labels, so they are 0 and 1");
    else if (!ml_fits_within(call, dim_of(scores), dim_of(labels.length), "labels"))
        return ml_require_length(call, "intercepts", labels.length, labels.name);
    dim rows;
    if (!match_coefficients(call, classes, &rows))
        return false;
    ml_classify(call, rows, labels.dtype, dim_of(scores));
    return true;
}

static bool infer_linear_regressor(struct op_call *call)
{
    int64_t targets = attr_int(&call->attrs, "targets");
    dim rows;
    if (!match_coefficients(call, targets, &rows))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(rows, dim_of(targets)));
    return true;
}

static bool infer_svm_classifier(struct op_call *call)
{
    struct typed_list labels;
    if (!ml_pick_labels(call, "classlabels_strings", "classlabels_ints", &labels) ||
        !ml_require_length(call, "prob_b", ml_length(call, "prob_a"), "prob_a"))
        return false;
    struct int_list per_class = attr_ints(&call->attrs, "vectors_per_class");
    int64_t vectors = 0, classes = labels.length;
    for (size_t i = 0; i < per_class.count; i++)
        if (per_class.items[i] < 0 || __builtin_add_overflow(vectors, per_class.items[i], &vectors))
            return rule_fail(call->rule, FAULT_ATTRIBUTE, "vectors_per_class holds %L, which is no count",
                             per_class.items[i]);
    dim rows;
    if (!match_matrix(call, vectors ? "support_vectors" : "coefficients", vectors ? vectors : classes, &rows))
        return false;
    /* Without probabilities, the scores are the votes between each pair of classes. */
    int64_t scores = !vectors || ml_length(call, "prob_a") ? classes : classes > 2 ? classes * (classes - 1) / 2 : 2;
    ml_classify(call, rows, labels.dtype, dim_of(scores));
    return true;
}

static bool infer_svm_regressor(struct op_call *call)
{
    int64_t vectors = attr_int(&call->attrs, "n_supports");
    dim rows;
    if (!match_matrix(call, vectors ? "support_vectors" : "coefficients", vectors ? vectors : 1, &rows))
        return false;
    tensor_set_shape(call->arena, call->outputs, DIMS(rows, dim_of(1)));
    return true;
}

#define FEATURES INPUTS({"X", TYPES_FEATURE, PORT_ANY_RANK})
#define LABELS ROW("classlabels_ints", ATTR_INTS), ROW("classlabels_strings", ATTR_STRINGS)
#define KERNEL                                                                                                         \
    ROW("kernel_type", ATTR_STRING, DEFAULT_WORD("LINEAR"), .choices = "LINEAR|POLY|RBF|SIGMOID"),                     \
        ROW("kernel_params", ATTR_REALS), ROW("support_vectors", ATTR_REALS), ROW("coefficients", ATTR_REALS),         \
        ROW("rho", ATTR_REALS)

static const struct op_def ops[] = {
    {"LinearClassifier", .since = 1, .summary = "[N] labels and [N, classes] scores.", FEATURES,
     OUTPUTS({"Y"}, {"Z", DTYPE_FLOAT32}),
     ATTRS(LABELS, {"coefficients", ATTR_REALS, .required = true}, {"intercepts", ATTR_REALS},
           {"multi_class", ATTR_INT, DEFAULT(0)}, POST_TRANSFORM),
     .infer = infer_linear_classifier, .memory = SCRATCH, .record = record_with_tables},
    {"LinearRegressor", .since = 1, .summary = "[N, `targets`].", FEATURES, OUTPUTS({"Y", DTYPE_FLOAT32}),
     ATTRS({"coefficients", ATTR_REALS}, {"intercepts", ATTR_REALS}, {"targets", ATTR_INT, DEFAULT(1)}, POST_TRANSFORM),
     .infer = infer_linear_regressor, .memory = SCRATCH, .record = record_with_tables},
    {"SVMClassifier", .since = 1, .summary = "[N] labels, and a score for each class or for each pair of classes.",
     FEATURES, OUTPUTS({"Y"}, {"Z", DTYPE_FLOAT32}),
     ATTRS(LABELS, KERNEL, {"vectors_per_class", ATTR_INTS}, {"prob_a", ATTR_REALS}, {"prob_b", ATTR_REALS},
           POST_TRANSFORM),
     .infer = infer_svm_classifier},
    {"SVMRegressor", .since = 1, .summary = "[N, 1].", FEATURES, OUTPUTS({"Y", DTYPE_FLOAT32}),
     ATTRS(KERNEL, {"n_supports", ATTR_INT, DEFAULT(0)}, {"one_class", ATTR_INT, DEFAULT(0)}, POST_TRANSFORM),
     .infer = infer_svm_regressor},
    {0},
};

const struct op_family ml_predictor_family = {"Linear models and support vectors", ops};
