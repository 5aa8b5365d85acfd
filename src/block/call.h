/* What a block type's rule is called with. The walk has checked its options, and its inputs against the type's row. */
#ifndef SHAPED_BLOCK_CALL_H
#define SHAPED_BLOCK_CALL_H

#include "block/walk.h"
#include "graph/toolkit.h"

struct block_call {
    struct rule *rule;
    struct dim_scope *scope;
    struct arena *arena;
    const struct block *block;
    const struct block_type *type; /* the one that runs */
    struct attrs options;          /* in its words */
    struct attrs written;          /* in the user's, which differ in a dialect */
    struct tensor_list inputs, outputs;
    struct tensor *made;                     /* the outputs, unless it only passes tensors on */
    const struct tensor *x;                  /* the first input, or NULL */
    enum dtype dtype;                        /* of new outputs and parameters */
    enum dtype float_dtype, parameter_dtype; /* if a `prepare` sets them: in place of a row's float32, and of `dtype` */
    struct text prefix;                      /* starts the names of new parameters */
    struct tensor_list untaken;              /* while it is recorded: see block/memory.h */
    /* For containers. */
    struct tree_walk *walk;
    struct step *step; /* it gets a `caused_by` when a child fails */
    struct dim_mark mark;
    bool was_trainable;            /* of a wrapper, while it runs a layer that has a flag of its own */
    bool is_skipped;               /* only its options are checked, and a fault in them is a warning */
    struct block_call *wrapped[2]; /* if memory is asked for: the calls of the layers that a wrapper has run */
};

/* NULL if it is not given. */
static inline const struct tensor *block_input(const struct block_call *call, size_t index)
{
    return index < call->inputs.count ? call->inputs.items[index] : NULL;
}

/* Makes `count` outputs of unknown rank, for the caller to fill in. */
struct tensor *block_new_outputs(struct block_call *call, size_t count);
/* Each makes the one output, and is true, for `return block_return(...)`. */
bool block_return(struct block_call *call, const dim *dims, int rank);
bool block_return_same_shape(struct block_call *call);
/* Makes the one output, and returns its dims: a copy of x's, for the caller to change. */
dim *block_return_resized(struct block_call *call);

/* Gives a generated symbol to each size that an input's unknown rank left open. Always true. */
bool block_close_shape(struct block_call *call, struct tensor *out);

/* Adds the parameter PREFIX + `name`. Without a prefix, it borrows the name. */
void block_add_parameter(struct block_call *call, struct text name, const dim *dims, int rank, bool trainable);
void block_add_weight(struct block_call *call, const char *name, const dim *dims, int rank);
/* Adds PART_ to the prefix, or PARTindex_ if `index` is 0 or more. Returns the prefix to go back to. */
struct text block_enter_part(struct block_call *call, const char *part, int64_t index);

/* x is not a sequence, an optional or a map. */
bool require_plain_tensor(struct rule *rule, const struct tensor *x);
/* x, with generated sizes if its rank is unknown. The caller checks a known rank. */
const struct tensor *block_assume_rank(struct block_call *call, const struct tensor *x, int rank);
/* Warns that x's unknown rank keeps sizes from being checked, unless an earlier warning has told as much. */
void block_note_unchecked(struct block_call *call, const struct tensor *x);
/* block_note_unchecked, where that rank also keeps the block's parameters and FLOPs from being counted. */
void block_give_up(struct block_call *call, const struct tensor *x);

static inline dim block_count(const struct block_call *call, const char *option)
{
    return dim_of(attr_int(&call->options, option));
}

/* An option that lists integers from 1 up. */
bool block_read_sizes(struct block_call *call, const char *option, struct dim_list *sizes);

/* Checks the size that an option declares, if it is given. `size` gets the plainer of the two. */
bool block_declared_size(struct block_call *call, const char *option, const struct tensor *x, int axis, dim *size);
/* After a failure: one of the clashing sizes is the block's own. Always false. */
bool block_suspect_self(struct block_call *call);

/* After a failure: the option set the size that was asked for, and the message now ends with its name. Always false. */
bool block_blame(struct block_call *call, const char *option);

/* Where the layout (block/layout.h) puts the axes of the first input. */
struct image_layout {
    bool channels_last;
    int channel_axis, first_spatial_axis;
    struct spatial_attrs spatial; /* for the options that have a value for each spatial axis */
    bool unbatched;               /* only torch.nn takes such an input */
};
struct image_layout block_layout(const struct block_call *call);
/* The option `axis` of a layer that works along the channels unless it is told otherwise. */
int64_t block_channel_axis(const struct block_call *call);
/* block_declared_size for `in_channels`. */
bool block_channels(struct block_call *call, struct image_layout layout, dim *channels);

/* The parameters and FLOPs of a dense layer over x's last axis, which has `features`. `out` may be x, or NULL. */
void block_dense(struct block_call *call, const struct tensor *x, dim features, dim units, bool bias,
                 struct tensor *out);

/* Axis 1 of x is at most `max_sequence_length`, which `most` gets. */
bool block_require_sequence_fits(struct block_call *call, const struct tensor *x, dim *most);

enum norm_flags { NORM_BETA = 1, NORM_STATISTICS = 2, NORM_FROZEN_GAMMA = 4, NORM_FROZEN_BETA = 8 };
/* Adds `gamma`, and what the flags ask for. */
void block_norm_parameters(struct block_call *call, const dim *dims, int rank, unsigned flags);

#endif
