#include "read/read.h"

#include "ops/catalog.h"
#include "read/json/reader.h"
#include "read/onnx/reader.h"
#include "read/sniff.h"

const struct graph_model *read_onnx_file(struct arena *arena, struct text body, const struct omissions *omissions)
{
    struct graph_model *model = ARENA_NEW(arena, struct graph_model);
    read_onnx_model(arena, body, omissions, model);
    graph_link(model, &onnx_file_catalog, arena);
    return model;
}

const struct graph_model *read_graph(struct arena *arena, struct text body)
{
    if (!shaped_is_json(body.bytes, body.length)) {
        refuse_foreign_format(arena->guard, body);
        return read_onnx_file(arena, body, NULL);
    }
    struct graph_model *model = ARENA_NEW(arena, struct graph_model);
    read_json_model(arena, body, model);
    graph_link(model, &op_catalog, arena);
    return model;
}
