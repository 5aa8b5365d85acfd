/* What the tables of the Keras dialect share. Weights have Keras's names and shapes. */
#ifndef SHAPED_BLOCK_KERAS_KERAS_H
#define SHAPED_BLOCK_KERAS_KERAS_H

#include "block/dialect.h"
#include "block/keras/memory.h"

#define UNUSED(name, type) ROW(name, type, .ignored = true)
#define FLAG(name, truth) ROW(name, ATTR_BOOL, DEFAULT_BOOL(truth))
#define WEIGHT_OPTIONS(weight)                                                                                         \
    UNUSED(weight "_initializer", ATTR_STRING), UNUSED(weight "_regularizer", ATTR_STRING),                            \
        UNUSED(weight "_constraint", ATTR_STRING)
#define BIASED_OPTIONS                                                                                                 \
    ROW("use_bias", ATTR_BOOL, DEFAULT_BOOL(true), .means = "bias"), WEIGHT_OPTIONS("bias"),                           \
        UNUSED("activity_regularizer", ATTR_STRING)
#define LORA_OPTIONS ROW("lora_rank", ATTR_INT, AT_LEAST(0)), UNUSED("lora_alpha", ATTR_REAL)
#define FORMAT_OPTION                                                                                                  \
    ROW("data_format", ATTR_STRING, DEFAULT_WORD("channels_last"), .choices = "channels_last|channels_first",          \
        .means = "layout")
#define PER_AXIS(name, ...) ROW(name, ATTR_INTS, AT_LEAST(1), .per_axis = true, __VA_ARGS__)
#define WINDOW_OPTIONS(paddings)                                                                                       \
    PER_AXIS("kernel_size", .required = true, .means = "kernel"), PER_AXIS("strides", DEFAULT(1), .means = "stride"),  \
        ROW("padding", ATTR_STRING, DEFAULT_WORD("valid"), .choices = (paddings)), FORMAT_OPTION,                      \
        PER_AXIS("dilation_rate", DEFAULT(1), .means = "dilation")
#define IMAGES(types, rank) INPUTS({"inputs", types, RANKS((rank) + 2, (rank) + 2), .takes_images = true})

#define EVERY_LAYER_OPTIONS                                                                                            \
    ROW("dtype", ATTR_STRING, DEFAULT_WORD("float32"), .summary = "A dtype, or a policy such as mixed_float16"),       \
        UNUSED("input_shape", ATTR_INTS)
/* A layer's options, beside those that every layer has. Its inputs are cast to its `dtype`. */
#define LAYER(...) ATTRS(__VA_ARGS__, EVERY_LAYER_OPTIONS), .prepare = keras_cast_inputs
#define PLAIN_LAYER ATTRS(EVERY_LAYER_OPTIONS), .prepare = keras_cast_inputs

/* policy.c */

/* What the option `dtype` has the layer compute in. It may be an integer type. */
enum dtype keras_policy(const struct block_call *call);
/* Casts the floats among the inputs, and any number that a port for floats gets. */
bool keras_cast_inputs(struct block_call *call);

/* For a layer whose weights are not known: neither are the model's totals. */
void keras_give_up_count(struct block_call *call);
/* Whether an option is written as null, which in Keras is not always its default. */
bool keras_is_none(const struct block_call *call, const char *option);
/* Applies the option `activation` to the one output. Only "glu" changes a shape. */
bool keras_activate(struct block_call *call);
/* With `lora_rank`, freezes the parameter `weight` and adds the two that train in its place. */
void keras_add_lora(struct block_call *call, const char *weight);
/* Puts the axes of a base layer's `kernel` in Keras's order, and then does the two above. */
bool keras_finish_kernel(struct block_call *call);

/* windows.c */

bool keras_channels_last(const struct block_call *call);
/* From WINDOW_OPTIONS, for images like x. */
bool keras_read_window(struct block_call *call, const struct tensor *x, struct window *window);
/* Adds the weight `name`, of the window's sizes and then `[C, filters]`, and convolves x with it. */
bool keras_convolve(struct block_call *call, const char *name, const struct tensor *x, const struct window *window,
                    dim filters, struct tensor *out);

/* wrappers.c */

/* Starts a call of a layer that the block wraps, as part of the block's own step, and checks the layer's options. */
bool keras_open_wrapped(struct block_call *call, const struct block *layer, struct block_call *inner);
/* Goes back to the block's own call, and returns `inferred`. */
bool keras_close_wrapped(struct block_call *call, const struct block_call *inner, bool inferred);

/* preprocessing.c */

/* Gives the output x's shape, which is one image or a batch of them, with this height and width. */
bool keras_return_resized(struct block_call *call, dim height, dim width);

#endif
