/* A block type's table row. It drives dispatch, the checks of options and inputs, and GET /blocks. */
#ifndef SHAPED_BLOCK_TYPE_H
#define SHAPED_BLOCK_TYPE_H

#include "graph/op.h"
#include "memory/composite.h"

struct block_call;

#define FLOAT_INPUT(least, most) INPUTS({"x", TYPES_FLOAT, RANKS(least, most)})

#define COUNT_OPTION(name) ROW(name, ATTR_INT, AT_LEAST(1), .required = true)
#define ALIASED_COUNT(name, others) ROW(name, ATTR_INT, AT_LEAST(1), .required = true, .aliases = (others))
#define CHILDREN_OPTION ROW("children", ATTR_BLOCKS, .required = true)
#define LAYERS_OPTION ROW("children", ATTR_BLOCKS, .required = true, .aliases = "layers")
#define AXIS_OPTION(usual) ROW("axis", ATTR_INT, DEFAULT(usual), .aliases = "dim")
#define CHANNELS_OPTION ROW("in_channels", ATTR_INT, AT_LEAST(1), .aliases = "num_features|num_channels")
#define BIAS_OPTION ROW("bias", ATTR_BOOL, DEFAULT_BOOL(true), .aliases = "use_bias")
#define BATCH_FIRST_OPTION ROW("batch_first", ATTR_BOOL, DEFAULT_BOOL(true))
#define LAYOUT_OPTION                                                                                                  \
    ROW("layout", ATTR_STRING, .otherwise = "inherited, else channels_first",                                          \
        .choices = "channels_first|channels_last", .aliases = "data_format")

#define CHANNEL_AXIS_OPTION ROW("axis", ATTR_INT, .otherwise = "the channels' axis", .aliases = "dim")

/* What a type holds besides plain options, for the reader and the linker. */
enum __attribute__((packed)) block_form {
    FORM_LAYER,
    FORM_CHILDREN,
    FORM_RESIDUAL,
    FORM_REPEAT,
    FORM_SHARED,
    FORM_CUSTOM,
    FORM_GRAPH,
    FORM_WRAPPER, /* its children are those of its options that take blocks, and its rule runs them */
};

/* A value that a dialect's row always gives to an option of its base: {"layout", DEFAULT_WORD("channels_last")}. */
struct fixed_option {
    const char *name;
    const struct attr_value *fallback;
};

struct block_type {
    const char *name; /* NULL ends a table */
    bool (*infer)(struct block_call *call);
    const char *summary;    /* one line on the result, for the reference */
    const char *parameters; /* and one on the parameters; NULL if it has none */
    /* NULL takes any number of anything. An unknown rank that may be one of several leaves the output's unknown, and
     * `infer` is not called, unless the input has PORT_ANY_RANK. */
    const struct input_def *inputs;
    const struct attr_def *attrs;
    int variant; /* for a rule that serves several rows */
    enum block_form form;
    bool multiplies;       /* it has FLOPs, which an unknown rank keeps from being counted */
    enum dtype dtype;      /* of its outputs and parameters; DTYPE_UNKNOWN takes the first input's */
    uint8_t spatial_rank;  /* if its inputs do not show it: see block_type_spatial_rank */
    bool axis_is_channels; /* its option `axis` states a layout, and follows one when it is left out */
    bool moves_axes;       /* so its input's layout says nothing of its output's */
    /* The option that says how many layers a leaf hides, and what each counts towards the node limit. */
    const char *depth_option;
    int nodes_per_layer;
    /* For `include=memory`: the layer as one call, or else a function that records its calls. See memory/use.h. */
    memory_use memory;
    struct inner_counts inner; /* that one call's further tensors, each like its largest input */
    void (*record)(struct block_call *call);
    /* Of a dialect's row: see block/dialect.h. */
    const char *base; /* the name of the type that it runs */
    const struct fixed_option *fixed;
    const char *aliases;                      /* further names, without the prefix: "MaxPool2D" */
    bool (*prepare)(struct block_call *call); /* optional: runs before the inputs are checked, and may replace them */
    const char *parameter_names;              /* the library's, for the base's: "gamma=weight|beta=bias" */
};

/* Whose words a type has. A dialect's names start with its prefix: "nn." or "keras.". */
enum block_dialect { DIALECT_OWN, DIALECT_TORCH, DIALECT_KERAS, DIALECT_COUNT };

struct block_family {
    const char *title;
    const struct block_type *types;
    enum block_dialect dialect;
};

extern const struct block_family container_blocks, window_blocks, norm_blocks, activation_blocks, dense_blocks,
    rearranging_blocks, recurrent_blocks, attention_blocks, merging_blocks, loss_blocks;
extern const struct block_family torch_rearranging_blocks, torch_window_blocks, torch_norm_blocks,
    torch_activation_blocks, torch_dense_blocks, torch_recurrent_blocks, torch_attention_blocks, torch_loss_blocks;

extern const struct block_family keras_core_blocks, keras_window_blocks, keras_norm_blocks, keras_rearranging_blocks,
    keras_recurrent_blocks, keras_attention_blocks, keras_wrapper_blocks, keras_preprocessing_blocks, keras_op_blocks;

/* Ends with NULL. */
extern const struct block_family *const block_families[];
/* The options that every block takes. */
extern const struct attr_def common_block_options[];

/* NULL if there is no such type. */
const struct block_type *block_type_find(struct text name);
/* A dialect's type by its name without the prefix, or NULL. */
const struct block_type *block_type_in_dialect(enum block_dialect dialect, struct text bare_name);
/* Also takes "torch.nn.Conv2d", "tf.keras.layers.Dense" and a bare "Dense". Of several that it may mean, it gives the
 * first, and sets `is_ambiguous`. */
const struct block_type *block_type_resolve(struct text name, bool *is_ambiguous);
enum block_dialect block_type_dialect(const struct block_type *type);
/* The type whose rule it runs: its base, or itself. */
const struct block_type *block_type_base(const struct block_type *type);
/* The number of spatial axes, if the type fixes it, or else 0. */
int block_type_spatial_rank(const struct block_type *type);
/* What a dialect's names may start with, as "nn.|torch.nn.". */
const char *block_dialect_prefixes(enum block_dialect dialect);
/* One line on an option, from its row or else from the glossary; or NULL. */
const char *block_option_summary(const struct attr_def *def);
/* Our type for a habitual word that no spelling leads to, such as "dense"; or an empty text. */
struct text block_type_synonym(struct text name);
/* The type that a misspelt name most likely meant, or an empty text. */
struct text block_type_nearest(struct text name);
enum { BLOCK_SUGGESTION_WORK = 2000 }; /* the steps of work that it takes */

#endif
