/* The toolkit for rules of the `torch` domain.
 *
 * A row has a `signature` (graph/overload.h) in place of inputs and attributes. By the time that its rule runs, the
 * call has been bound to it:
 *
 *   call->inputs   the tensor parameters in order, with NULL for None, and a list's items in the list's place
 *   call->attrs    every parameter by name, with its default; attr_find gives NULL for None
 *   call->outputs  have the first input's dtype, unless the row has OUTPUTS or `prepare`
 *
 * So read inputs directly, and not with op_input_sizes, which goes by the node's own ports. The row `add` also serves
 * `Tensor.add`, `Tensor.add_` and the operators (names.c); a row named `Tensor.view` is a method only. The keywords
 * that change no shape, such as `device`, and `out` need no mention. */
#ifndef SHAPED_OPS_TORCH_TORCH_H
#define SHAPED_OPS_TORCH_TORCH_H

#include "graph/toolkit.h"
#include "ops/native/promote.h"
#include "ops/torch/memory/records.h"

/* The start of a row: {TORCH("flip", "input, *dims:ints", infer_flip, "The elements in reverse order")}. */
#define TORCH(op_name, parameters, rule, what)                                                                         \
    .name = (op_name), .signature = (parameters), .infer = (rule), .summary = (what)

/* arguments.c */

/* A tensor or a scalar parameter. NULL if it is None, or the overload has no such parameter. */
const struct tensor *torch_tensor(const struct op_call *call, const char *name);
/* The items of a list of tensors. */
const struct tensor *const *torch_tensors(const struct op_call *call, const char *name, size_t *count);
/* For a part of an `any`: a literal number as a Python number's tensor, or the tensor that it is. Else NULL. */
const struct tensor *torch_value_tensor(const struct op_call *call, const struct attr_value *value);
/* For a part of an `any`: whether it is ["$slice", start, stop, step]. */
bool torch_is_slice(const struct attr_value *value);
/* For a part of an `any`: false unless it is an integer. One that data decides is dim_unknown(). */
bool torch_value_size(const struct attr_value *value, dim *size);
/* Makes `out` a Python int or bool, by `dtype`. */
void torch_set_number(struct op_call *call, struct tensor *out, enum dtype dtype, dim value);

/* A keyword that is no parameter, such as `memory_format`, as the node spells it. NULL if it is not given. */
const struct attr_value *torch_keyword(const struct node *node, const char *name);
/* Empty unless it is a word. */
struct text torch_keyword_word(const struct node *node, const char *name);

/* The `size` parameter `name`, which must be 1 or more. */
bool torch_count(struct op_call *call, const char *name, dim *count);

/* An axis of x, from 0. As in PyTorch, a scalar has the axes 0 and -1, so check the rank before indexing with it. */
bool torch_wrap_axis(struct op_call *call, const struct tensor *x, int64_t axis, int *index);
/* torch_wrap_axis for the `int` parameter `name`. */
bool torch_axis(struct op_call *call, const char *name, const struct tensor *x, int *index);
/* The `ints` parameter `name` as a mask of distinct axes of x. It is 0 for None, for no axes, and for a scalar. */
bool torch_axes(struct op_call *call, const char *name, const struct tensor *x, uint64_t *mask);

/* branches.c */

/* After a FAULT_UNTRACED, for sizes at which Python would have gone another way: skips every later node. Always false.
 */
bool torch_leave_trace(struct op_call *call);

/* promote.c */

/* torch.result_type: a Python number, and then a rank-0 tensor, counts only if it is of a higher kind. Skips NULL. */
enum dtype torch_result_type(const struct tensor *const *operands, size_t count);
/* The dtype of a tensor that is made from a Python number of this kind. */
enum dtype torch_number_dtype(enum dtype dtype);
/* torch.can_cast: the kind (bool, integer, float, complex) does not go down. True if either is unknown. */
bool torch_can_cast(enum dtype from, enum dtype to);
/* The dtype of a complex one's parts, and the other way round. Any other stays as it is. */
enum dtype torch_real_dtype(enum dtype dtype);
enum dtype torch_complex_dtype(enum dtype dtype);
/* The parameter `dtype`, or `fallback` if it is None. */
enum dtype torch_dtype_or(const struct op_call *call, enum dtype fallback);

/* For a row's `prepare`: the result type of all inputs; and the same with float32 for integers and bool. */
bool torch_prepare_promoted(struct op_call *call);
bool torch_prepare_floating(struct op_call *call);

#endif
