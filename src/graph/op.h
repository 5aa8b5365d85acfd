/* An op's table row, and what its rule is called with. The row drives dispatch, the checks of arity, attributes and
 * dtypes, GET /ops and the reference in docs/. */
#ifndef SHAPED_GRAPH_OP_H
#define SHAPED_GRAPH_OP_H

#include "graph/graph.h"

enum { OPSET_NEWEST = 255, OP_SHORTCUTS = 2048 };

struct op_call;

struct op_def {
    const char *name;    /* NULL ends a table */
    const char *aliases; /* "sum|total" */
    uint8_t since;       /* the first opset of this row, which holds until a row of the same name has a later one */
    uint8_t removed;     /* the first opset without the op, or 0 */
    int variant;         /* for a rule that serves several rows */
    const char *summary; /* one line on the result, for the reference */
    const struct input_def *inputs;   /* NULL for none */
    const struct output_def *outputs; /* NULL for one, with the first input's dtype */
    const struct attr_def *attrs;
    const char *signature; /* in place of `inputs` and `attrs`, in a domain with a convention: see graph/overload.h */
    bool elementwise;      /* no later attribute can change its first input's shape; implied by infer_same_shape */
    /* Optional. Sets the outputs' dtypes where the table cannot. It runs even when a rank is unknown. */
    bool (*prepare)(struct op_call *call);
    /* Is not called, and the outputs' ranks stay unknown, if an input without PORT_ANY_RANK has an unknown rank. */
    bool (*infer)(struct op_call *call);
    /* For `include=memory`: the op as one call, or else a function that records its calls. See memory/use.h. */
    memory_use memory;
    void (*record)(struct op_call *call);
};

struct op_family {
    const char *title; /* "Convolutions and pools" */
    const struct op_def *ops;
};

/* How a domain whose ops are Python functions finds and calls its rows. */
struct op_convention {
    const struct op_def *(*find_row)(const struct op_domain *domain, struct text name, uint8_t *form);
    /* Takes the place of the row's checks and the call of its rule. It calls op_start_outputs. */
    bool (*apply)(struct op_call *call);
    /* Binds a call that has succeeded once more, for op_record_row. */
    void (*record)(struct op_call *call);
};

struct op_domain {
    const char *name;                        /* "" for ONNX's own, and for the native ops */
    const struct op_family *const *families; /* ends with NULL */
    int newest_opset;                        /* the last that the rows have been checked against */
    bool native;                             /* the vocabulary: the service's own ops, or else ONNX's */
    bool contrib;                            /* its ops gain attributes and ports with no new opset */
    const char *ops_ignoring_attrs;          /* "A|B": ONNX Runtime runs these whatever other attributes they have */
    const struct op_convention *convention;  /* or NULL */
};

struct op_catalog {
    const struct op_domain *domains;
    size_t domain_count;
    _Atomic uint32_t *shortcuts; /* OP_SHORTCUTS of them, which start as 0 and are op_find's to keep; or NULL */
};

/* The row in force at that opset; its `def` is NULL if there is none. */
struct op_binding op_find(const struct op_catalog *catalog, struct text domain, struct text name, int opset);

/* The first row that has this name or alias, or NULL. */
const struct op_def *op_domain_row(const struct op_domain *domain, struct text name);

/* Whether any opset has the op; if so, `opset` is the earliest. */
bool op_first_opset(const struct op_catalog *catalog, struct text domain, struct text name, int *opset);
/* The known name nearest to a misspelt one, or empty. */
struct text op_nearest_name(const struct op_catalog *catalog, struct text domain, struct text name);

struct op_call {
    struct rule *rule;
    struct dim_scope *scope;
    struct arena *arena;
    const struct op_def *def;
    const struct node *node;
    struct walk *walk;
    struct attrs attrs;
    int opset;
    bool nd4j_rules;
    const struct tensor *const *inputs; /* NULL where the node skips one */
    size_t input_count;
    /* One for each that the node names, and at least one for each entry of the row. Each starts with the row's dtype,
     * the first input's order and an unknown rank. A dim_unknown() left in a shape becomes a generated symbol. */
    struct tensor *outputs;
    size_t output_count; /* the number that the node names */
    memory_use memory;   /* while it is recorded: what the node adds to its row's words, such as IN_PLACE */
};

/* NULL if the node does not give it. */
static inline const struct tensor *op_input(const struct op_call *call, size_t index)
{
    return index < call->input_count ? call->inputs[index] : NULL;
}

/* Makes the outputs that a rule starts with. */
void op_start_outputs(struct op_call *call);
/* For a variadic op that makes `count` results: makes room for them, and faults a node that names more. */
bool op_make_outputs(struct op_call *call, size_t count);

/* An integer input, read flat. Elements that are not known are dim_unknown(). False if even their number is not known,
 * or it is past MAX_VALUES; that is no fault. A missing input is true, and not `given`. */
bool op_input_dims(struct op_call *call, size_t index, struct dim_list *list);
/* op_input_dims for elements that are themselves sizes. Unknown ones become generated symbols, and later readers of
 * that tensor get the same ones. */
bool op_input_sizes(struct op_call *call, size_t index, struct dim_list *list);
/* op_input_sizes, with the symbol for each unknown element from `source`. */
typedef dim size_source(struct op_call *call, size_t index, size_t element);
bool op_input_sizes_by(struct op_call *call, size_t index, size_source *source, struct dim_list *list);
/* op_input_dims where only numbers will do, such as axes. False unless all are known. */
bool op_input_ints(struct op_call *call, size_t index, struct int_list *list);

/* A model's tensor, such as an attribute's, with its placeholders resolved. Unknown dims stay unknown. */
const struct tensor *op_resolve_tensor(struct op_call *call, const struct tensor *tensor);

/* Warns about the node, in rule_format's format. */
void op_warn(struct op_call *call, enum fault_code code, const char *format, ...);
/* The rule could not be checked in full, so the constraints may be too weak. */
#define op_warn_unchecked(call, ...) op_warn(call, FAULT_UNCHECKED, __VA_ARGS__)
/* ONNX's text forbids what the node does, but ONNX Runtime runs it. */
#define op_warn_nonconforming(call, ...) op_warn(call, FAULT_NONCONFORMING, __VA_ARGS__)

/* Infers the graph in the attribute `name`. `inputs` has one tensor for each input of that graph; `outputs` gets one
 * for each of its outputs. On a fault inside, it is false and the fault names the inner node. May be called again. */
bool op_walk_subgraph(struct op_call *call, const char *name, const struct tensor *inputs, struct tensor *outputs);

/* The rule of an op whose first output has its first input's shape. */
bool infer_same_shape(struct op_call *call);

#endif
