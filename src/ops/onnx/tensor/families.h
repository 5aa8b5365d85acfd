/* ONNX's elementwise and tensor ops, and what their tables share.
 *
 * An op that only moves elements takes any dtype in every row: its later versions add little but narrower types. */
#ifndef SHAPED_OPS_ONNX_TENSOR_FAMILIES_H
#define SHAPED_OPS_ONNX_TENSOR_FAMILIES_H

#include "ops/onnx/memory.h"
#include "ops/onnx/runtime.h"

extern const struct op_family onnx_math_family, onnx_activation_family, onnx_binary_family, onnx_logic_family,
    onnx_cast_family, onnx_create_family, onnx_reshape_family, onnx_arrange_family, onnx_pad_family, onnx_index_family,
    onnx_search_family, onnx_resize_family;

/* An input that holds sizes, axes or bounds. The result's rank does not depend on its own. */
#define INT64S(name) ROW(name, TYPE(INT64), PORT_ANY_RANK)
#define OPTIONAL_INT64S(name) ROW(name, TYPE(INT64), PORT_ANY_RANK | PORT_OPTIONAL)

/* A hint to early runtimes, which has no effect on the result. */
#define CONSUMED_INPUTS ROW("consumed_inputs", ATTR_INTS, .until = 6)

/* For an element of input `index` that is not known: a generated symbol for it, or for 0 where it is negative. Every
 * copy of that element gives the same symbol. */
dim traced_input_size(struct op_call *call, size_t index, size_t at);
/* op_input_sizes, with those symbols. */
bool traced_input_sizes(struct op_call *call, size_t index, struct dim_list *list);

/* What a slot holds, or NULL. */
const struct tensor *slot_value(const struct op_call *call, uint32_t slot);
/* The ONNX node of this graph that made it, as its only result and from some input; or NULL. */
const struct node *slot_producer(const struct op_call *call, uint32_t slot);

#endif
