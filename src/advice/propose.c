#include "advice/sources.h"

void propose_candidates(struct advice *advice)
{
    for (const struct need *need = advice->error->needs; need; need = need->next)
        if (need->kind == NEED_SHAPE)
            edit_shape(advice,
                       propose(advice, COST_RESTATES, "give %N the shape %S", &need->tensor, need->dims, need->rank),
                       &need->tensor, need->dims, need->rank);
}
