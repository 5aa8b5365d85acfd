/* What GET /ops and GET /blocks have in common. */
#ifndef SHAPED_FORMAT_VOCABULARY_H
#define SHAPED_FORMAT_VOCABULARY_H

#include "graph/attr.h"

/* A table's "a|b" as a JSON list of strings; NULL is an empty one. */
void write_choices(struct buffer *out, const char *choices);

/* A JSON list of each definition's name, type, default and choices; NULL is an empty one. */
void write_attr_defs(struct buffer *out, const struct attr_def *defs);

#endif
