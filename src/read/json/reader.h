/* The parts of a JSON body that /infer and /block have in common. All that they return lives in the model's arena. */
#ifndef SHAPED_READ_JSON_READER_H
#define SHAPED_READ_JSON_READER_H

#include "block/model.h"
#include "read/json/document.h"

/* A number, a placeholder, or dim_unknown() for null and -1. */
dim read_dim(const struct place *place);

/* An object, or a bare list for its shape. `fallback` is the dtype of one that gives none. It may have no name. */
void read_tensor(const struct place *place, enum dtype fallback, struct tensor *tensor);

/* A list of tensors, or an object from name to tensor; none if the place is not given. */
struct tensor *read_tensors(const struct place *place, enum dtype fallback, bool need_names, uint32_t *count);

/* An object is a graph if it has a graph's fields, and else a tensor. */
void read_value(const struct place *place, struct attr_value *value);

/* The declarations that a graph's nodes and outputs make. Start it zeroed. */
typedef LIST(struct declaration) declaration_list;

/* A list of names, or one name; none if the place is not given. With `declarations`, an entry may be a tensor. */
struct port *read_ports(const struct place *place, declaration_list *declarations, uint32_t *count);

/* Fills in all of `node`. The caller counts it with place_count_nodes. */
void read_node(const struct place *place, declaration_list *declarations, struct node *node);

/* The fields `opset` and `rules`, either of which may be missing. */
void read_dialect(const struct place *opset, const struct place *rules, struct graph_model *model);

/* A whole body of /infer or of /block, not yet linked. */
void read_json_graph(const struct place *root, struct graph_model *model);
struct block_model *read_json_tree(const struct place *root);
/* read_json_graph, from the body's bytes. */
void read_json_model(struct arena *arena, struct text body, struct graph_model *model);

#endif
