/* Colour, for a terminal. Only the writer's own escapes reach the reply: a user's text goes through write_printable. */
#ifndef SHAPED_WRITE_TEXT_PAINT_H
#define SHAPED_WRITE_TEXT_PAINT_H

#include "analysis/analysis.h"

enum paint { PAINT_NONE, PAINT_ERROR, PAINT_WARNING, PAINT_GOOD, PAINT_HINT, PAINT_FAINT };

/* `paint` if the request has asked for colour. */
static inline enum paint paint_for(const struct analysis *analysis, enum paint paint)
{
    return analysis->options->color ? paint : PAINT_NONE;
}

static inline void paint_start(struct buffer *out, enum paint paint)
{
    static const char *const escapes[] = {"", "\033[1;31m", "\033[1;33m", "\033[1;32m", "\033[1;36m", "\033[2m"};
    buffer_add_string(out, escapes[paint]);
}

static inline void paint_end(struct buffer *out, enum paint paint)
{
    buffer_add_string(out, paint ? "\033[0m" : "");
}

#endif
