#include "read/onnx/weight_filter.h"
#include "write/write.h"

static void free_filter(void *slot)
{
    weight_filter_free(*(struct weight_filter **)slot);
}

void write_weightless_onnx(struct buffer *out, struct text body)
{
    struct weight_filter **filter = ARENA_NEW(out->arena, struct weight_filter *);
    arena_defer(out->arena, free_filter, filter);
    *filter = weight_filter_new();
    if (!*filter)
        guard_refuse(out->arena->guard, SHAPED_BUSY, "the system has no more memory for this request");
    struct kept_bytes kept = {0};
    while (body.length) {
        buffer_reserve(out, 1);
        kept = (struct kept_bytes){out->bytes, out->length, out->capacity};
        size_t taken = weight_filter_take(*filter, &kept, body);
        body = (struct text){body.bytes + taken, body.length - taken};
        out->length = kept.size;
    }
    weight_filter_finish(*filter, &kept);
}
