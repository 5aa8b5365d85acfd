#ifndef SHAPED_WRITE_TEXT_CONCLUSIONS_H
#define SHAPED_WRITE_TEXT_CONCLUSIONS_H

#include "write/write.h"

/* Every part of a text reply but the first follows an empty line. */
static inline void start_part(struct buffer *out)
{
    if (out->length)
        buffer_add_char(out, '\n');
}

void print_errors(const struct analysis *analysis, struct buffer *out);
/* The end of a reply: warnings, the valid sizes and a verdict. */
void print_conclusions(const struct analysis *analysis, struct buffer *out);

#endif
