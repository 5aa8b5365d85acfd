/* Bodies for tests of the daemon. */
#ifndef SHAPED_TESTS_MODELS_H
#define SHAPED_TESTS_MODELS_H

#include <stddef.h>
#include <stdio.h>

#define SMALL_GRAPH                                                                                                    \
    "{\"inputs\": {\"x\": [\"batch\", 784], \"w\": [784, 10]},"                                                        \
    " \"nodes\": [{\"name\": \"fc\", \"op\": \"matmul\", \"inputs\": [\"x\", \"w\"]},"                                 \
    " {\"name\": \"probs\", \"op\": \"softmax\", \"inputs\": [\"fc\"]}]}"
#define FAULTY_GRAPH                                                                                                   \
    "{\"inputs\": {\"x\": [2, 3], \"w\": [4, 5]},"                                                                     \
    " \"nodes\": [{\"name\": \"fc\", \"op\": \"matmul\", \"inputs\": [\"x\", \"w\"]}]}"
#define SMALL_BLOCK "{\"inputs\": [[\"batch\", 4]], \"block\": {\"type\": \"linear\", \"units\": 3}}"

/* A valid graph of `length` nodes on an input [batch, width]. The caller frees it. */
char *chain_graph(int length, int width);
/* SMALL_GRAPH followed by spaces, `size` bytes in all. The caller frees it. */
char *padded_graph(size_t size);

/* A temporary file with an ONNX model that adds `count` float weights of `bytes` bytes each to its input. The weights
 * are holes, so it takes little disk. */
FILE *weighty_model(int count, size_t bytes);

#endif
