/* A binary ONNX model. */
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "support/filtering.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Mutations that change the size seldom leave protobuf valid, so the contents choose the query. */
    size_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    check_request(SHAPED_GRAPH, query_for(sum), (struct text){(const char *)data, size});
    check_writing((struct text){(const char *)data, size});
    const char *broken = check_filtering((struct text){(const char *)data, size}, sum);
    if (broken) {
        fprintf(stderr, "broken: %s\n", broken);
        abort();
    }
    return 0;
}
