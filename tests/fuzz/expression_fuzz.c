/* Three lines: two dimension expressions, which a graph then computes with and compares, and a query. */
#include <jansson.h>
#include <stdlib.h>

#include "check.h"

static const char nodes[] =
    "[{\"name\": \"joined\", \"op\": \"concat\", \"inputs\": [\"x\", \"y\"], \"attrs\": {\"axis\": 0}},"
    " {\"name\": \"sum\", \"op\": \"add\", \"inputs\": [\"x\", \"y\"]},"
    " {\"name\": \"rows\", \"op\": \"reshape\", \"inputs\": [\"joined\"], \"attrs\": {\"shape\": [-1, 4]}},"
    " {\"name\": \"tiled\", \"op\": \"Tile\", \"inputs\": [\"x\", \"count\"]}]";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text rest = {(const char *)data, size};
    struct text first = text_split(&rest, '\n'), second = text_split(&rest, '\n');
    /* This fails on bytes that are not UTF-8, which the ONNX target covers. */
    json_t *graph = json_pack("{s:{s:[s%],s:[s%]},s:{s:{s:s,s:[s%]}},s:o}", "inputs", "x", first.bytes, first.length,
                              "y", second.bytes, second.length, "constants", "count", "dtype", "int64", "value",
                              second.bytes, second.length, "nodes", json_loads(nodes, 0, NULL));
    char *body = json_dumps(graph, JSON_COMPACT);
    if (body)
        check_request(SHAPED_GRAPH, rest.length ? rest : query_for(size), text_of(body));
    free(body);
    json_decref(graph);
    return 0;
}
