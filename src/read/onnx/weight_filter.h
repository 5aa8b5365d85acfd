/* Drops the data of large tensors from an ONNX file while it arrives, in pieces of any size.
 *
 * What is kept is an ONNX file too, from which the reader gets the very same model or the very same refusal. The filter
 * judges nothing itself: it follows only the fields that lead to tensors, and keeps whatever it cannot follow.
 *
 * A tensor's shape may come after its data, so data goes in two steps. As it arrives, a long field is cut to a stub,
 * which is more than the reader looks at in any tensor. Once the tensor is known to be large, the stub goes too. */
#ifndef SHAPED_READ_ONNX_WEIGHT_FILTER_H
#define SHAPED_READ_ONNX_WEIGHT_FILTER_H

#include "base/text.h"
#include "read/onnx/omissions.h"

/* The caller's buffer. It may move and grow between calls. */
struct kept_bytes {
    char *bytes;
    size_t size, capacity;
};

struct weight_filter;

/* NULL if there is no memory. What the buffer holds at the first call is taken for the start of the file. */
struct weight_filter *weight_filter_new(void);
void weight_filter_free(struct weight_filter *filter);

/* Returns how much of the piece it took, which is less than all only if the buffer is full. Bytes that it drops are
 * not read, so those of a mapped file stay on disk. */
size_t weight_filter_take(struct weight_filter *filter, struct kept_bytes *kept, struct text piece);

/* Call it once: at the end of the file, or earlier if the rest is then added to the buffer as it is. The result lasts
 * as long as the filter. */
struct omissions *weight_filter_finish(struct weight_filter *filter, struct kept_bytes *kept);

/* Shows the filter a piece that is added to the buffer as it is, before the first weight_filter_take or after the end.
 */
void weight_filter_note(struct weight_filter *filter, struct text piece);

/* The bytes that its list of gaps takes. */
size_t weight_filter_memory(const struct weight_filter *filter);

#endif
