/* Runs the library on a whole upload, through the cache. */
#ifndef SHAPED_SERVER_INFERENCE_H
#define SHAPED_SERVER_INFERENCE_H

#include "server/cache.h"

struct inference {
    struct cache *cache;
    enum shaped_kind kind;
    struct upload body; /* the cache may take it */
    struct shaped_request request;
    bool gives_file_back; /* with format=onnx, whose reply borrows the body */
};

/* Answers within a few milliseconds at most, which a connection's own thread can spare. If that is not enough it
 * returns false, and the inference is as it was. */
bool inference_try_briefly(struct inference *inference, struct shaped_reply *reply);

struct shaped_reply inference_run(struct inference *inference);

#endif
