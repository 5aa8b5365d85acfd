/* Builds a model's sizes and tensors. The JSON, ONNX and option readers share it, so that they give the same model. */
#ifndef SHAPED_READ_TENSOR_BUILDER_H
#define SHAPED_READ_TENSOR_BUILDER_H

#include "graph/graph.h"

#define TYPES_ALL_SIGNED (TYPES_SIGNED | TYPE(INT4) | TYPE(INT2))

/* Reads "784", " 784 " or "784.0". False for anything else, and past int64. */
bool text_to_whole(struct text text, int64_t *number);

/* The size that a text stands for: a number of either sign, dim_unknown() if it has no letter or digit, as `?` has
 * none, and else a placeholder that borrows the text. */
dim dim_from_spelling(struct arena *arena, struct text spelling);

/* How the elements of a dtype are listed; CONTENTS_NONE if they are not. */
enum contents_kind contents_of_dtype(enum dtype dtype);

/* Gives a tensor `count` elements for the caller to fill in. Only the array that suits its dtype is not NULL. */
struct listing {
    dim *ints;
    struct real *reals;
    struct text *strings;
};
struct listing start_listing(struct arena *arena, struct tensor *tensor, size_t count);

/* The element count of a shape of numbers, or SIZE_MAX if it has another size or the count overflows. */
size_t listed_count(const struct tensor *tensor);

/* Sets the shape of a model's tensor, and `unresolved` with it. */
void set_model_shape(struct tensor *tensor, const dim *dims, int rank);

/* Makes it a sequence of unknown length whose items have the dtype and shape that it has now. */
void make_open_sequence(struct arena *arena, struct tensor *tensor);
/* Makes it a sequence of these items. With none, it keeps its dtype and shape. */
void make_listed_sequence(struct arena *arena, struct tensor *tensor, const struct tensor *items, size_t count);
/* Makes it an optional or a map. */
void make_wrapper(struct arena *arena, struct tensor *tensor, enum tensor_kind kind, const struct tensor *item,
                  enum dtype key_dtype);

#endif
