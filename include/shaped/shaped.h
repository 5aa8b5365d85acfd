/* libshaped: a model in, and its shapes, errors and valid sizes out. docs/library.md is the manual.
 *
 *     struct shaped_result *result = shaped_analyse(SHAPED_GRAPH, body, size, NULL);
 *     const struct shaped_tensor *logits = shaped_result_tensor(result, "logits");
 *     if (shaped_result_status(result) == SHAPED_OK && logits && logits->rank == 2)
 *         printf("%s rows of %s\n", logits->dims[0].text, logits->dims[1].text);
 *     shaped_result_free(result);
 *
 * Every function may be called from any thread. A result is for one thread at a time. */
#ifndef SHAPED_SHAPED_H
#define SHAPED_SHAPED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHAPED_VERSION "0.2.0"

#define SHAPED_MAX_JSON_BYTES ((size_t)64 << 20)
#define SHAPED_MAX_ONNX_BYTES ((size_t)2 << 30)
#define SHAPED_MAX_NODES 1000000
#define SHAPED_MAX_RANK 64
#define SHAPED_MAX_NESTING 64
#define SHAPED_MAX_NAME_BYTES 8192
/* The stack that a call may need, for a body at the nesting limits. */
#define SHAPED_STACK_BYTES ((size_t)1 << 20)
/* The most that a default budget grows to. */
#define SHAPED_DEFAULT_MEMORY ((size_t)2 << 30)
#define SHAPED_DEFAULT_WORK ((uint64_t)200000000)

enum shaped_kind {
    SHAPED_GRAPH, /* the body of /infer: JSON or a binary ONNX model */
    SHAPED_BLOCK, /* the body of /block */
};

/* The numbers are HTTP's. All but SHAPED_OK and SHAPED_INVALID are refusals: they have a problem, and no shapes. */
enum shaped_status {
    SHAPED_OK = 200,
    SHAPED_UNREADABLE = 400, /* the body or an option */
    SHAPED_TOO_LARGE = 413,  /* past a limit or the budget */
    SHAPED_INVALID = 422,    /* the model has errors, or under the option `strict` warnings */
    SHAPED_CANCELLED = 499,
    SHAPED_BUSY = 503, /* memory was not to be had */
};

enum shaped_format {
    SHAPED_AS_REQUESTED, /* by the option `format`; JSON without it */
    SHAPED_JSON,
    SHAPED_TEXT,
    SHAPED_ONNX,       /* an ONNX body with its shapes declared, in pieces; JSON if it has errors or is refused */
    SHAPED_WEIGHTLESS, /* an ONNX body without the data of its large tensors, whether or not it has errors */
};

/* What one call may spend. A zero field takes its default. That of `memory` and `work` follows the size of the model,
 * without its weights: it starts at 128 MiB and 10,000,000 steps, and grows with each node or block. */
struct shaped_budget {
    size_t memory; /* bytes */
    uint64_t work; /* steps of a few tens of nanoseconds each */
    /* Optional: is asked before memory is taken (bytes > 0) and told when it is given back. False gives a 503. */
    bool (*account)(void *context, ptrdiff_t bytes);
    void *context;
    /* Optional: is asked every few hundred steps, on the calling thread, so it must be quick. True gives a 499. */
    bool (*is_cancelled)(void *cancel_context);
    void *cancel_context;
    size_t most_memory; /* where the default of `memory` stops growing, in place of SHAPED_DEFAULT_MEMORY */
};

/* One pair of a query string, such as {"bind", "batch=8,seq=128"}. */
struct shaped_option {
    const char *name;
    const char *value;
};

struct shaped_request {
    const struct shaped_option *options;
    size_t option_count;
    struct shaped_budget budget;
};

struct shaped_reply {
    int status;       /* an enum shaped_status; the body of a refusal is an RFC 9457 problem */
    bool over_budget; /* a larger budget may turn this 413 into a result, or make this result more exact or add hints */
    const char *content_type;
    const char *body; /* not NUL-terminated; NULL for an ONNX file, which shaped_reply_piece gives */
    size_t size;
    void *storage; /* private */
};

/* The structs from here to shaped_memory belong to a result. Their strings end in a NUL. */

#define SHAPED_NO_SIZE INT64_C(-1)

struct shaped_dim {
    int64_t size;     /* SHAPED_NO_SIZE unless it is one number */
    const char *text; /* "224", "batch" or "(height + 31) // 32" */
};

struct shaped_tensor {
    const char *name;
    const char *dtype; /* such as "float32"; NULL if it is not known */
    int rank;          /* -1 if it is not known */
    const struct shaped_dim *dims;
    bool is_collection; /* a sequence, an optional or a map, which only the JSON describes in full */
};

/* A node of a graph, or a block of a tree. */
struct shaped_step {
    const char *name, *op; /* or a block's path and type */
    const char *caused_by; /* NULL if it is ok; else its own name, or that of the failure for which it was skipped */
    const struct shaped_tensor *outputs, *parameters;
    size_t output_count, parameter_count;
    const char *source, *scope; /* in the user's own program; empty if the model does not say */
};

struct shaped_binding {
    const char *name;
    int64_t size;
};

/* An error or a warning. */
struct shaped_finding {
    const char *code, *node, *pointer, *message;
    const char *hint; /* or NULL */
    const char *const *origins;
    size_t origin_count;
    const char *source, *scope;                  /* those of its step */
    const struct shaped_binding *counterexample; /* under ranges in `bind`: sizes among them that give this error */
    size_t counterexample_count;
    const char *fix; /* the JSON of an RFC 6902 patch of the body that cures this error, or NULL */
};

/* Also an assumption. */
struct shaped_constraint {
    const char *node, *expr;
};

struct shaped_symbol {
    const char *name;
    int64_t min, max, multiple_of; /* `max` is INT64_MAX where there is none */
    bool min_assumed, max_assumed, multiple_assumed;
    const char *const *tied_to; /* the other symbols that a constraint names with it */
    size_t tied_count;
};

/* Bytes that PyTorch would allocate on one GPU. A figure that cannot be told has the text "?". */
struct shaped_memory {
    struct shaped_dim peak;
    const char *reason; /* NULL unless the peak cannot be told; the rest is then not known either */
    const char *phase;  /* "forward", "backward" or "optimizer" */
    const char *node;   /* the step that is running then, or NULL */
    struct shaped_dim parameters, gradients, optimizer, inputs, activations, temporaries;
};

struct shaped_result;

/* A decoded body. It is immutable, so any number of threads may infer with it at once. */
struct shaped_model;

/* Reads `body` and infers its shapes. `request` may be NULL. The result is never NULL; until it is freed, it borrows
 * `body` and the budget's callbacks. */
struct shaped_result *shaped_analyse(enum shaped_kind kind, const void *body, size_t size,
                                     const struct shaped_request *request);
/* Infers the shapes of a model that is already read, and borrows it. */
struct shaped_result *shaped_model_analyse(const struct shaped_model *model, const struct shaped_request *request);
void shaped_result_free(struct shaped_result *result);

/* Reading and writing a result spend its budget too, and make it a refusal if that runs out. */
enum shaped_status shaped_result_status(const struct shaped_result *result);
/* Why it was refused, or NULL. */
const char *shaped_result_problem(const struct shaped_result *result);

/* An input or a step's output, or NULL. In a tree, "PATH#1" is a block's second output, and "PATH" its first. */
const struct shaped_tensor *shaped_result_tensor(struct shaped_result *result, const char *name);
/* Each of these gives NULL past the end of its list. */
const struct shaped_tensor *shaped_result_input(struct shaped_result *result, size_t index);
const struct shaped_tensor *shaped_result_output(struct shaped_result *result, size_t index);
const struct shaped_step *shaped_result_step(struct shaped_result *result, size_t index);
const struct shaped_finding *shaped_result_error(struct shaped_result *result, size_t index);
const struct shaped_finding *shaped_result_warning(struct shaped_result *result, size_t index);
const struct shaped_constraint *shaped_result_constraint(struct shaped_result *result, size_t index);
const struct shaped_constraint *shaped_result_assumption(struct shaped_result *result, size_t index);
const struct shaped_symbol *shaped_result_symbol(struct shaped_result *result, size_t index);

/* NULL unless the request has `include=memory`, `train`, `amp` or `fit`. */
const struct shaped_memory *shaped_result_memory(struct shaped_result *result);

/* A file in which an ONNX model keeps tensors, relative to the model's folder; NULL past the last. */
const char *shaped_result_external_file(const struct shaped_result *result, size_t index);

/* The bytes that the daemon would send. The reply may outlive the result. */
struct shaped_reply shaped_result_write(struct shaped_result *result, enum shaped_format format);

/* These two analyse, write as requested, and free the result. */
struct shaped_reply shaped_infer(enum shaped_kind kind, const void *body, size_t size,
                                 const struct shaped_request *request);
struct shaped_reply shaped_model_infer(const struct shaped_model *model, const struct shaped_request *request);

/* The model borrows `body` and the budget's account until it is freed. On NULL, `problem` holds a reply to free. */
struct shaped_model *shaped_model_read(enum shaped_kind kind, const void *body, size_t size,
                                       const struct shaped_request *request, struct shaped_reply *problem);
/* The bytes that the model holds, without the body. */
size_t shaped_model_memory(const struct shaped_model *model);
void shaped_model_free(struct shaped_model *model);

/* The ops (SHAPED_GRAPH) or block types (SHAPED_BLOCK) as JSON, with their inputs, attributes and defaults. */
struct shaped_reply shaped_vocabulary(enum shaped_kind kind);
/* The JSON Schema (2020-12) of a body of that kind. */
struct shaped_reply shaped_schema(enum shaped_kind kind);

/* An RFC 9457 problem in the library's own form, for a server's refusals. `detail` may hold any bytes. */
struct shaped_reply shaped_problem(int status, const char *detail);

/* The pieces that make up a reply's `size` bytes, in order; NULL past the last. Those of an ONNX file borrow the body
 * that was read, so that its weights are not copied. Any other reply is one piece. */
const char *shaped_reply_piece(const struct shaped_reply *reply, size_t index, size_t *size);

void shaped_reply_free(struct shaped_reply *reply);

/* Whether a body that starts with these bytes is read as JSON, and so falls under SHAPED_MAX_JSON_BYTES. */
bool shaped_is_json(const void *start, size_t size);

/* Never needed: the library sets up its own, private copy of jansson on first use. This only does so early. */
void shaped_install_json_allocator(void);

#ifdef __cplusplus
}
#endif

#endif
