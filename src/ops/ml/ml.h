/* What the ops of ai.onnx.ml have in common. Attributes of older versions stay valid in newer ones, because a JSON
 * body seldom gives this domain's opset. */
#ifndef SHAPED_OPS_ML_ML_H
#define SHAPED_OPS_ML_ML_H

#include "graph/op.h"

#define TYPES_FEATURE (TYPE(FLOAT32) | TYPE(FLOAT64) | TYPES_INDEX)

extern const struct op_family ml_feature_family, ml_encoder_family, ml_predictor_family, ml_tree_family;

#define POST_TRANSFORM                                                                                                 \
    ROW("post_transform", ATTR_STRING, DEFAULT_WORD("NONE"), .choices = "NONE|SOFTMAX|LOGISTIC|SOFTMAX_ZERO|PROBIT")

/* The items of a list or the elements of a tensor; 0 if the attribute is missing. */
size_t ml_length(struct op_call *call, const char *name);

/* A list that may come under one of several names, each for a dtype. DTYPE_UNKNOWN marks a tensor. */
struct typed_name {
    const char *name;
    enum dtype dtype;
};
struct typed_list {
    const char *name;
    enum dtype dtype;
    size_t length;
};
/* Faults unless exactly one is given. */
bool ml_pick_list(struct op_call *call, const struct typed_name *names, size_t count, struct typed_list *list);
/* ml_pick_list for labels, which are strings under one name or integers under the other. */
bool ml_pick_labels(struct op_call *call, const char *strings, const char *integers, struct typed_list *list);

/* `name` has `length` items, as `source` asks. */
bool ml_require_length(struct op_call *call, const char *name, size_t length, const char *source);

/* ONNX has the two equal, but the runtime needs only that what it reads is there. False, with no fault, if it is not.
 */
bool ml_fits_within(struct op_call *call, dim read, dim there, const char *what);

/* The rows of [N, features], or 1 for [features]. Its rank may be unknown. */
bool ml_rows(struct rule *rule, const struct tensor *x, dim *rows);
/* The last axis of such an input has that size. */
bool ml_require_features(struct rule *rule, const struct tensor *x, size_t count, const char *why);

/* Outputs of [N] labels and [N, scores]. */
void ml_classify(struct op_call *call, dim rows, enum dtype label_dtype, dim scores);

/* A `record` for an op whose weights or tables are lists among its attributes. */
void record_with_tables(struct op_call *call);

#endif
