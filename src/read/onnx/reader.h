/* The reader of binary ONNX models. The field numbers in its files are those of onnx.proto. */
#ifndef SHAPED_READ_ONNX_READER_H
#define SHAPED_READ_ONNX_READER_H

#include "base/names.h"
#include "graph/graph.h"
#include "read/onnx/wire.h"

typedef LIST(struct port) port_list;
typedef LIST(struct attr) attr_list;

struct onnx_reader {
    struct wire_file file;
    struct arena *arena;
    struct graph_model *model; /* NULL when single tensors and types are read again */
    struct names external_files;
    int64_t ir_version;
    bool is_past_functions; /* they are read first, and only in them can an attribute refer to a caller's */
    size_t node_count;
    int nesting;
    size_t nested_count;           /* how many subgraphs and inner types have been read */
    LIST(struct attr_value) items; /* a stack for the lists being read, whose lengths are known only at their ends */
    /* The short sets of attributes read so far, by their bytes. Most nodes repeat one, and share its decoded form. */
    struct names attr_set_index;
    LIST(attr_list) attr_sets;
    /* The types read so far, by their bytes, since value_info repeats a few of them for every tensor. */
    struct names type_index;
    LIST(struct tensor) types;
};

/* A whole body of /infer, not yet linked. The model borrows its names from `body`. */
void read_onnx_model(struct arena *arena, struct text body, const struct omissions *omissions,
                     struct graph_model *model);

/* Call these before and after reading anything that can nest, such as a subgraph, to keep to SHAPED_MAX_NESTING. */
static inline void onnx_enter(struct onnx_reader *reader)
{
    reader->nested_count++;
    if (++reader->nesting > SHAPED_MAX_NESTING)
        guard_refuse(reader->arena->guard, SHAPED_TOO_LARGE, "the model is nested deeper than the limit of %d levels",
                     SHAPED_MAX_NESTING);
}

static inline void onnx_leave(struct onnx_reader *reader)
{
    reader->nesting--;
}

/* Each reads the message of onnx.proto that it is named after. A node's linked fields are left for graph_link. */
void read_onnx_graph(struct onnx_reader *reader, const struct message *message, struct graph *graph);
void read_onnx_node(struct onnx_reader *reader, struct text bytes, struct node *node);
void read_onnx_attribute(struct onnx_reader *reader, struct text bytes, struct attr *attr);
void read_onnx_tensor(struct onnx_reader *reader, const struct message *message, struct tensor *tensor);
void read_onnx_sparse_tensor(struct onnx_reader *reader, const struct message *message, struct tensor *tensor);
void read_onnx_type(struct onnx_reader *reader, const struct message *message, struct tensor *tensor);
void read_onnx_value_info(struct onnx_reader *reader, struct text bytes, struct tensor *tensor);

/* Whether a stored tensor cannot be the value of an input that is declared so. */
bool onnx_contradicts(const struct tensor *stored, const struct tensor *declared);
/* Of each name that is both an input and a constant of the graph, keeps one. */
void onnx_settle_defaults(struct onnx_reader *reader, struct graph *graph, bool is_top_graph);

/* A shape while its axes are read. Set `rank` to 0 first; `dims` need not be cleared. */
struct onnx_shape {
    dim dims[MAX_RANK];
    int rank;
};
void onnx_add_axis(struct onnx_reader *reader, struct onnx_shape *shape, dim size);
void onnx_set_shape(struct onnx_reader *reader, struct tensor *tensor, const struct onnx_shape *shape);

/* The name that tells a function from others that differ only in their overload. */
struct text overloaded_name(struct arena *arena, struct text name, struct text overload);

/* The value of a floating-point element, from its bits. */
double real_from_bits(enum dtype dtype, uint64_t bits);

static inline double float32_from_bits(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* metadata.c */

enum { ONNX_NODE_METADATA = 9 };
/* `node` is a whole NodeProto. */
struct provenance decode_onnx_metadata(struct arena *arena, struct text node);

#endif
