/* Looking rows up in a table. */
#include "ops/torch/layer/layer.h"
#include "shape/contents.h"
#include "shape/reduce.h"
#include "shape/select.h"

/* Unlike an index, an id does not count from the end. */
static bool require_ids_not_negative(struct op_call *call, const struct tensor *ids)
{
    struct extent extent;
    if (!contents_extent(call->rule, ids, &extent) || dim_at_most(call->scope, dim_of(0), extent.least) == YES)
        return true;
    const struct condition choices[] = {{dim_of(0), REL_AT_MOST, extent.least},
                                        {tensor_element_count(call->scope, ids), REL_EQUAL, dim_of(0)}};
    return dim_require_any(call->scope, choices, COUNT_OF(choices)) ||
           rule_fail(call->rule, FAULT_DIM, "%N holds %D, but an id cannot be negative", ids, extent.least);
}

static bool look_up(struct op_call *call, struct tensor *rows)
{
    struct rule *rule = call->rule;
    const struct tensor *table = torch_tensor(call, "weight"), *ids = call->inputs[call->inputs[0] == table];
    struct extent extent;
    call->outputs->dtype = rows->dtype = table->dtype;
    if (!require_dtype(rule, ids, TYPES_INDEX))
        return rule_hint(rule, "convert %N with .long()", ids);
    if (!require_ids_not_negative(call, ids))
        return false;
    return shape_gather(rule, table, ids, 0, rows) ||
           (contents_extent(rule, ids, &extent) &&
            rule_hint(rule, "set num_embeddings=%D or more, or shorten the input",
                      dim_add_int(call->scope, extent.greatest, 1)));
}

static bool require_padding_row(struct op_call *call)
{
    if (!attr_find(&call->attrs, "padding_idx"))
        return true;
    int64_t row = attr_int(&call->attrs, "padding_idx");
    dim least = row < 0 ? dim_neg(call->scope, dim_of(row)) : dim_add_int(call->scope, dim_of(row), 1);
    return !row || require_size_at_least(call->rule, call->inputs[1], 0, least, "to hold padding_idx");
}

static bool infer_lookup(struct op_call *call)
{
    return look_up(call, call->outputs);
}

static bool infer_embedding(struct op_call *call)
{
    return require_padding_row(call) && infer_lookup(call);
}

static bool infer_embedding_bag(struct op_call *call)
{
    enum { SUM };
    struct rule *rule = call->rule;
    const struct tensor *ids = call->inputs[0], *table = call->inputs[1];
    const struct tensor *offsets = call->inputs[2], *scales = call->inputs[3];
    if (!offsets != (ids->rank == 2))
        return rule_fail(rule, FAULT_ARITY, "%T %s offsets", ids,
                         offsets ? "has a bag in each row, so it takes no" : "needs");
    if (scales && attr_choice(&call->attrs, "mode") != SUM)
        return rule_fail(rule, FAULT_ATTRIBUTE, "per_sample_weights needs mode=\"sum\"");
    if (!require_same_shape(rule, ids, scales) || (scales && !require_same_dtype(rule, table, scales)) ||
        !require_padding_row(call) || !look_up(call, &(struct tensor){0}))
        return false;
    int closed = offsets && attr_bool(&call->attrs, "include_last_offset");
    dim bags = offsets ? dim_add_int(call->scope, offsets->dims[0], -closed) : ids->dims[0];
    tensor_set_shape(call->arena, call->outputs, DIMS(bags, table->dims[1]));
    return offsets ? require_size_at_least(rule, offsets, 0, dim_of(closed), "(include_last_offset)")
                   : require_filled_from(rule, ids, 1);
}

static bool infer_one_hot(struct op_call *call)
{
    struct rule *rule = call->rule;
    const struct tensor *ids = call->inputs[0];
    dim classes = attr_dim(&call->attrs, "num_classes");
    struct extent extent;
    if (!require_ids_not_negative(call, ids))
        return false;
    if (!dim_is(classes, -1))
        return require_at_least(rule, classes, 1, "num_classes") &&
               require_indices_fit(rule, &(struct tensor){text_of("the classes"), &classes, .rank = 1}, 0, ids) &&
               shape_one_hot(rule, ids, classes, -1, call->outputs);
    classes = contents_extent(rule, ids, &extent) ? dim_add_int(call->scope, extent.greatest, 1) : dim_unknown();
    return (require_filled_from(rule, ids, 0) || rule_hint(rule, "give num_classes")) &&
           shape_one_hot(rule, ids, classes, -1, call->outputs);
}

#define ROWS "Ids `[*]` and a table `[V, E]` give `[*, E]`"
#define RENORM "max_norm:float=None, norm_type:float=2.0, scale_grad_by_freq:bool=False, "

static const struct op_def ops[] = {
    {FUNCTIONAL("embedding", "input, weight:Tensor@2, padding_idx:int=None, " RENORM "sparse:bool=False",
                infer_embedding, ROWS),
     .memory = KEEPS_INDICES},
    {TORCH("embedding",
           "weight:Tensor@2, indices, padding_idx:int=-1, scale_grad_by_freq:bool=False, sparse:bool=False",
           infer_lookup, ROWS),
     .memory = KEEPS_INDICES},
    {FUNCTIONAL("embedding_bag",
                "input:Tensor@1-2, weight:Float@2, offsets:Integer@1=None, " RENORM
                "mode:{sum|mean|max}=mean, sparse:bool=False, per_sample_weights=None, include_last_offset:bool=False, "
                "padding_idx:int=None",
                infer_embedding_bag, "`[bags, E]`, with a bag for each row of ids, or for each offset"),
     .record = torch_record_composite},
    {FUNCTIONAL("one_hot", "input:Long, num_classes:size=-1", infer_one_hot, "Appends an axis of `num_classes`"),
     .memory = KEEPS_NOTHING},
    {0},
};

const struct op_family torch_embedding_family = {"Embeddings", ops};
