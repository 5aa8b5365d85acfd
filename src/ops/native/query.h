/* What the ops share that answer a question about shapes with the contents of their result. */
#ifndef SHAPED_OPS_NATIVE_QUERY_H
#define SHAPED_OPS_NATIVE_QUERY_H

#include "ops/native/native.h"

/* Each gives the outputs order c and a rank, which holds even where the answer cannot be known. */
bool prepare_scalar_answer(struct op_call *call);
bool prepare_vector_answer(struct op_call *call);

/* The rest of a row. */
#define SCALAR_QUERY(dtype, rule)                                                                                      \
    OUTPUTS({"answer", dtype}), .prepare = prepare_scalar_answer, .infer = (rule), .memory = NO_GRADIENT
#define VECTOR_QUERY(rule)                                                                                             \
    OUTPUTS({"answer", DTYPE_INT64}), .prepare = prepare_vector_answer, .infer = (rule), .memory = NO_GRADIENT

/* Each answer_ function sets an output, in the dtype that it has, and is true, for `return answer_scalar(...)`. */
bool answer_vector(struct op_call *call, size_t output, const dim *items, int count);
bool answer_scalar(struct op_call *call, dim item);
/* MAYBE gives no value. */
bool answer_truth(struct op_call *call, enum truth truth);
/* The axes in `mask`, ascending. */
bool answer_axes(struct op_call *call, uint64_t mask);
/* A vector with no value, whose length lies between the two. */
bool answer_length(struct op_call *call, int least, int most);

/* A tensor with the shape that the input, an integer vector, holds. */
bool read_held_shape(struct op_call *call, size_t index, struct tensor *x);

#endif
