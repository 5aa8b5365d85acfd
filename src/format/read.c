#include "format/read.h"

#include "format/read_json.h"
#include "ops/catalog.h"

const struct graph_model *read_graph(struct arena *arena, struct text body)
{
    struct graph_model *model = ARENA_NEW(arena, struct graph_model);
    read_json_model(arena, body, model);
    graph_link(model, &op_catalog, arena);
    return model;
}
