/* How a node of the `torch` domain reaches its rule. */
#ifndef SHAPED_OPS_TORCH_CALL_H
#define SHAPED_OPS_TORCH_CALL_H

#include "ops/torch/torch.h"

/* What an op's name says beyond its row: the `form` of its binding. */
enum torch_form {
    FORM_IN_PLACE = 1,  /* add_, __iadd__ */
    FORM_REFLECTED = 2, /* __radd__: the first two arguments change places */
};

extern const struct op_convention torch_convention;

/* names.c */
const struct op_def *torch_find_row(const struct op_domain *domain, struct text name, uint8_t *form);

/* bind.c */

struct bound_call {
    const struct tensor *out; /* the keyword `out`, if it is one tensor */
    bool ranks_known;
    const char *unfollowed; /* a parameter whose value the rule cannot be given, or NULL */
};

/* Replaces the call's inputs and attributes with the parameters of the first overload that fits, and checks them. */
bool torch_bind(struct op_call *call, struct bound_call *bound);

/* memory/call.c */

void torch_record(struct op_call *call);

/* values.c */

enum fit { FIT_NO, FIT_YES, FIT_UNFOLLOWED };

/* Copies a value of the node, with its inputs in place of "$0", and floats kept apart from integers. */
bool torch_decode(struct op_call *call, const struct attr_value *spelt, struct attr_value *value);
/* Converts a decoded value, in place, to what the getters of the parameter's type read. */
enum fit torch_convert(struct op_call *call, const struct parameter_def *parameter, enum attr_type type,
                       struct attr_value *value);
/* DTYPE_UNKNOWN unless the word is one such as "torch.float32". */
enum dtype torch_dtype_named(struct text word);

#endif
