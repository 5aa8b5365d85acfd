/* A decoded graph. A reader fills in what the body says, graph_link adds the rest, and then it never changes.
 * Sizes that the body spells as text are placeholders (dim/symbols.h), and `null` sizes are dim_unknown(). */
#ifndef SHAPED_GRAPH_GRAPH_H
#define SHAPED_GRAPH_GRAPH_H

#include "analysis/step.h"
#include "graph/attr.h"
#include "graph/overload.h"
#include "graph/ports.h"

#define SLOT_NONE UINT32_MAX            /* a skipped optional port */
#define SLOT_UNDEFINED (UINT32_MAX - 1) /* a name that nothing defines */
#define NO_NODE UINT32_MAX

/* A use or a definition of a name. Every value of a model, in any subgraph, has its own slot. */
struct port {
    struct text name; /* empty to skip an optional input or output */
    uint32_t slot;    /* linked */
};

/* What the body says a node's output is: trusted after an unknown op, else checked. */
struct declaration {
    struct tensor tensor;           /* by its name; DTYPE_UNKNOWN if it gives none */
    bool advisory;                  /* from an ONNX file, where a stale one is only a warning */
    const struct declaration *next; /* linked: another of the same value */
};

/* A node's provenance as its file stores it. Few replies need it, so it is not decoded until then. */
struct node_metadata {
    struct text bytes;
    struct provenance (*decode)(struct arena *arena, struct text bytes);
};

struct node {
    struct text name; /* linking makes an empty one the first output's */
    struct text op, domain;
    struct port *inputs, *outputs;
    const struct attr *attrs;
    const struct provenance *provenance;  /* or NULL */
    const struct node_metadata *metadata; /* or NULL */
    uint32_t input_count, output_count, attr_count;
    /* Linked. */
    enum fault_code link_fault; /* FAULT_UNDEFINED, FAULT_DUPLICATE or FAULT_CYCLE */
    const struct op_binding *binding;
    const struct node_links *links; /* NULL for most nodes */
};

/* What a node's op name means in this model. */
struct op_binding {
    const struct op_def *def; /* NULL for a function or an unknown op */
    const struct function *function;
    const struct op_domain *domain; /* NULL for a function, or if the catalog has no such domain */
    int opset;                      /* of its domain */
    /* Set only in a domain with a convention. */
    const struct overload *overloads;
    uint8_t form; /* what the op's name says beyond its row */
    /* What each node would otherwise count in the row. */
    struct port_counts inputs;
    uint8_t output_ports;
    bool lacks_aliases;
    bool ignores_unknown_attrs;
    /* Set only in an ONNX file, for graph/tolerance.h. */
    bool is_constant;
    bool is_past_tables; /* the file's opset is newer than the domain's rows */
    bool may_be_newer;   /* so attributes and ports that the row lacks are no fault */
    bool is_newer;       /* the row, if there is one, may not be the whole truth about the node */
};

struct node_links {
    const struct port *captures; /* the values of enclosing graphs that its subgraphs read */
    uint32_t capture_count;
    struct text culprit; /* the name that `link_fault` is about, or the cycle spelt out */
    struct text warning; /* for the walk to give when it reaches the node; may be empty */
    enum fault_code warning_code;
};

struct graph {
    struct tensor *inputs, *constants;
    struct node *nodes;
    struct port *outputs;
    struct declaration *declarations;
    uint32_t input_count, constant_count, node_count, output_count, declaration_count;
    const uint32_t *defaults; /* the indices of the constants that a file also lists as inputs */
    uint32_t default_count;
    /* Linked. */
    const uint32_t *order; /* node indices, producers first; NULL if they are already so */
    uint32_t first_slot;   /* of its inputs; then come its constants, and its nodes' outputs */
    struct text duplicate; /* an input or a constant that is defined twice */
};

static inline uint32_t graph_input_slot(const struct graph *graph, uint32_t index)
{
    return graph->first_slot + index;
}

static inline uint32_t graph_constant_slot(const struct graph *graph, uint32_t index)
{
    return graph->first_slot + graph->input_count + index;
}

struct opset {
    struct text domain; /* empty for ONNX's own */
    int64_t version;
};

static inline struct text plain_domain(struct text domain)
{
    return text_is(domain, "ai.onnx") ? text_of("") : domain;
}

/* An ONNX model-local function. Its body's inputs have only names. */
struct function {
    struct text name, domain; /* with an overload, `name` and the callers' `op` are "name:overload" */
    struct graph body;
    const struct attr *defaults;
    uint32_t default_count;
    const struct opset *opsets;
    uint32_t opset_count;
};

struct slot_info {
    const struct declaration *declaration; /* or NULL */
    uint32_t producer;                     /* the node's index in its own graph, or NO_NODE */
};

/* An error or a warning about no one node, which reading or linking found. Every reply repeats it. */
struct model_finding {
    enum fault_code code;
    struct text subject, pointer, message;
};

struct analysis;
/* Is shown each node of the top graph before its rule runs, and may replace its operands. */
typedef void operand_editor(void *context, struct analysis *analysis, const struct step *step,
                            const struct tensor **operands);

struct graph_model {
    struct graph graph;
    const struct opset *opsets; /* a domain that is not listed has its newest */
    uint32_t opset_count;
    struct function *functions;
    uint32_t function_count;
    bool nd4j_rules;
    bool is_onnx_file; /* it is held to what ONNX Runtime accepts, and not checked for typing mistakes */
    LIST(struct model_finding) findings;
    LIST(const char *) external_files; /* where an ONNX file keeps tensors, each once */
    /* Linked. */
    const struct op_catalog *catalog;
    const struct slot_info *slots;
    uint32_t slot_count;
    /* Set only in a copy, to try out other constants. */
    operand_editor *editor;
    void *editor_context;
};

/* `subject` is the name of the tensor that it is about, or empty. */
void model_add_finding(struct arena *arena, struct graph_model *model, enum fault_code code, struct text subject,
                       const char *pointer, const char *format, ...) __attribute__((format(printf, 6, 7)));

/* Gives the node links of its own, as they were, to be added to. */
struct node_links *node_own_links(struct arena *arena, struct node *node);

/* What the model says of the step. Empty for NULL, and for a step that runs no node. */
struct provenance step_stated_provenance(struct arena *arena, const struct step *step);
/* Where it states no scope, these two read one from a name such as /encoder/layer.3/MatMul. */
struct provenance step_provenance(struct arena *arena, const struct step *step);
struct text step_scope(struct arena *arena, const struct step *step);

/* Resolves names and ops and orders the nodes. Faults are noted on the nodes, for the walk to report. */
void graph_link(struct graph_model *model, const struct op_catalog *catalog, struct arena *arena);

#endif
