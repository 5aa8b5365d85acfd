/* From bytes to jansson's tree, or to a refusal that names the cause. */
#ifndef SHAPED_FORMAT_JSON_PARSE_H
#define SHAPED_FORMAT_JSON_PARSE_H

#include <jansson.h>

#include "base/arena.h"

/* After shaped_install_json_allocator, the tree is in `scratch` and `owned` is false. Otherwise it needs json_decref.
 */
json_t *parse_document(struct arena *scratch, struct text body, bool *owned);

/* Frees a scratch arena, even one whose parse a refusal cut short. */
void abandon_parse(struct arena *scratch);

#endif
