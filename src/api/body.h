/* The entry points for the daemon and the command line, whose ONNX bodies may have been through the weight filter. */
#ifndef SHAPED_API_BODY_H
#define SHAPED_API_BODY_H

#include "base/text.h"
#include "read/onnx/omissions.h"
#include "shaped/shaped.h"

struct body {
    struct text bytes;
    const struct omissions *omissions; /* NULL unless it is filtered; borrowed for as long as `bytes` */
};

static inline struct body whole_body(const void *bytes, size_t size)
{
    return (struct body){{size ? bytes : "", size}};
}

/* As shaped_analyse, shaped_infer and shaped_model_read. */
struct shaped_result *body_analyse(enum shaped_kind kind, struct body body, const struct shaped_request *request);
struct shaped_reply body_infer(enum shaped_kind kind, struct body body, const struct shaped_request *request);
struct shaped_model *body_read(enum shaped_kind kind, struct body body, const struct shaped_request *request,
                               struct shaped_reply *problem);

#endif
