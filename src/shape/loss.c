#include "shape/loss.h"

#include "shape/reduce.h"

/* Scores of a sequence usually have their classes last. */
static bool need_classes_moved(struct rule *rule, const struct tensor *scores, const struct tensor *labels)
{
    return scores->rank == 3 && labels->rank == 2 && need_size(rule, scores, 2, labels->dims[1]);
}

bool shape_class_loss(struct rule *rule, const struct tensor *scores, const struct tensor *labels, bool reduces,
                      struct tensor *out)
{
    tensor_share_shape(out, labels);
    if (scores->rank != RANK_UNKNOWN) {
        if (!require_rank_between(rule, scores, 2, MAX_RANK))
            return false;
        shape_reduce(rule, scores, 1 << CLASS_AXIS, false, out);
        if (!require_shape(rule, labels, out->dims, out->rank))
            return need_classes_moved(rule, scores, labels) ||
                   rule_note(rule, "the classes of %N must be on axis 1, and %N must have its other axes", scores,
                             labels);
    }
    if (reduces)
        tensor_new_shape(rule->arena, out, 0);
    return true;
}
