/* From bytes to jansson's tree, or to a refusal that names the cause. */
#ifndef SHAPED_READ_JSON_PARSE_H
#define SHAPED_READ_JSON_PARSE_H

#include <jansson.h>

#include "base/arena.h"

/* The tree is in `scratch`. */
json_t *parse_document(struct arena *scratch, struct text body);

/* Makes jansson allocate from `scratch` on this thread, and free nothing, until this is called with NULL. */
void allocate_json_in(struct arena *scratch);

/* Frees a scratch arena, even one whose parse a refusal cut short. */
void abandon_parse(struct arena *scratch);

#endif
