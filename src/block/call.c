#include "block/call.h"

#include "block/translate.h"
#include "block/visit.h"
#include "shape/window.h"

struct tensor *block_new_outputs(struct block_call *call, size_t count)
{
    struct tensor *outputs = call->made = ARENA_ARRAY(call->arena, struct tensor, count);
    const struct tensor **items = ARENA_ARRAY(call->arena, const struct tensor *, count);
    struct text label = visit_of(call->walk, call->step)->label;
    for (size_t i = 0; i < count; i++) {
        outputs[i] = (struct tensor){
            .name = i ? rule_format(call->rule, "%t#%z", label, i) : label, .rank = RANK_UNKNOWN, .dtype = call->dtype};
        items[i] = &outputs[i];
    }
    call->outputs = (struct tensor_list){items, count};
    return outputs;
}

bool block_return(struct block_call *call, const dim *dims, int rank)
{
    tensor_set_shape(call->arena, block_new_outputs(call, 1), dims, rank);
    return true;
}

bool block_return_same_shape(struct block_call *call)
{
    tensor_share_shape(block_new_outputs(call, 1), call->x);
    return true;
}

dim *block_return_resized(struct block_call *call)
{
    return shape_copy(call->rule, call->x, block_new_outputs(call, 1));
}

bool block_close_shape(struct block_call *call, struct tensor *out)
{
    tensor_generate_unknown_sizes(call->arena, call->scope, out);
    return true;
}

/* `a` and then `b`, with room for `spare` more bytes. */
static char *joined(struct arena *arena, struct text a, struct text b, size_t spare)
{
    char *bytes = arena_allocate(arena, a.length + b.length + spare);
    if (a.length)
        memcpy(bytes, a.bytes, a.length);
    memcpy(bytes + a.length, b.bytes, b.length);
    return bytes;
}

void block_add_parameter(struct block_call *call, struct text name, const dim *dims, int rank, bool trainable)
{
    if (call->prefix.length)
        name = (struct text){joined(call->arena, call->prefix, name, 0), call->prefix.length + name.length};
    if (call->block->written_type->parameter_names)
        name = block_parameter_word(call->block->written_type, name);
    struct tensor shape = {.rank = RANK_UNKNOWN};
    if (rank != RANK_UNKNOWN)
        tensor_set_shape(call->arena, &shape, dims, rank);
    *LIST_PUSH(call->arena, call->walk->parameters) =
        (struct parameter){name, shape.dims, rank, call->parameter_dtype ? call->parameter_dtype : call->dtype,
                           trainable && visit_of(call->walk, call->step)->trainable};
}

void block_add_weight(struct block_call *call, const char *name, const dim *dims, int rank)
{
    block_add_parameter(call, text_of(name), dims, rank, true);
}

struct text block_enter_part(struct block_call *call, const char *part, int64_t index)
{
    struct text outer = call->prefix, name = text_of(part);
    if (index >= 0)
        name = rule_format(call->rule, "%t%L", name, index);
    char *bytes = joined(call->arena, outer, name, 1);
    bytes[outer.length + name.length] = '_';
    call->prefix = (struct text){bytes, outer.length + name.length + 1};
    return outer;
}

bool require_plain_tensor(struct rule *rule, const struct tensor *x)
{
    return x->kind == KIND_TENSOR || rule_fail(rule, FAULT_DTYPE, "%T must be a tensor", x);
}

void block_note_unchecked(struct block_call *call, const struct tensor *x)
{
    if (!call->walk->analysis->has_unchecked)
        analysis_warn_here(call->walk->analysis, FAULT_UNCHECKED,
                           rule_format(call->rule,
                                       "%t: the rank of %N is not known, so from here on not every size is checked",
                                       call->step->op, x));
}

const struct tensor *block_assume_rank(struct block_call *call, const struct tensor *x, int rank)
{
    if (x->rank != RANK_UNKNOWN)
        return x;
    struct tensor *ranked = arena_copy(call->arena, x, sizeof *x);
    tensor_set_unknown_shape(call->arena, ranked, rank);
    block_close_shape(call, ranked);
    block_note_unchecked(call, x);
    return ranked;
}

void block_give_up(struct block_call *call, const struct tensor *x)
{
    block_note_unchecked(call, x);
    if (call->type->parameters || call->block->written_type->parameters)
        call->walk->analysis->trainable_count = call->walk->analysis->frozen_count = dim_unknown();
    if (call->type->multiplies)
        call->rule->flops = dim_unknown();
}

bool block_read_sizes(struct block_call *call, const char *option, struct dim_list *sizes)
{
    const struct attr_value *value = attr_find(&call->options, option);
    size_t count;
    const struct attr_value *items = value_items(value, &count);
    dim *dims = ARENA_ARRAY(call->arena, dim, count);
    *sizes = (struct dim_list){dims, count, value != NULL};
    for (size_t i = 0; i < count; i++)
        if (!value_to_size(call->rule, option, &items[i], 1, &dims[i]))
            return false;
    return true;
}

bool block_suspect_self(struct block_call *call)
{
    return rule_suspect(call->rule, &(struct tensor){.rank = 0}, EVERY_AXIS);
}

bool block_blame(struct block_call *call, const char *option)
{
    struct fault *fault = &call->rule->fault;
    fault->option = block_option_word(call->block, option);
    fault->message = rule_format(call->rule, "%t (%t)", text_trim(fault->message), fault->option);
    return false;
}

bool block_declared_size(struct block_call *call, const char *option, const struct tensor *x, int axis, dim *size)
{
    axis += axis < 0 ? x->rank : 0;
    dim actual = x->dims[axis];
    bool declared = attr_find(&call->options, option);
    *size = declared ? block_count(call, option) : actual;
    if (!declared || dim_require_equal(call->scope, actual, *size))
        return true;
    rule_record_fault(call->rule, FAULT_DIM, "%O is %D, but axis %d of %T is %D", option, *size, axis, x, actual);
    rule_suspect(call->rule, x, axis);
    block_suspect_self(call);
    need_size(call->rule, x, axis, *size);
    int64_t number;
    if (dim_known(call->scope, actual, &number) && number > 0)
        return need_option(call->rule, option, "%L", number);
    return need_option(call->rule, option, "");
}

/* A dialect's hook may have set the option since the layout was settled. */
static bool has_channels_last(const struct block_call *call)
{
    return attr_find(&call->options, "layout") ? attr_choice(&call->options, "layout") == 1
                                               : visit_of(call->walk, call->step)->layout.own == LAYOUT_CHANNELS_LAST;
}

struct image_layout block_layout(const struct block_call *call)
{
    const struct block_type *row = call->block->written_type;
    bool is_torch = block_type_dialect(row) == DIALECT_TORCH, last = !is_torch && has_channels_last(call);
    int rank = call->x->rank, spatial_rank = is_torch && row->spatial_rank ? row->spatial_rank : rank - 2;
    bool unbatched = rank == spatial_rank + 1;
    return (struct image_layout){last,
                                 last ? rank - 1 : 1 - unbatched,
                                 last ? 1 : 2 - unbatched,
                                 {&call->options, call->x, spatial_rank, .spreads_lists = is_torch},
                                 unbatched};
}

int64_t block_channel_axis(const struct block_call *call)
{
    if (attr_find(&call->options, "axis"))
        return attr_int(&call->options, "axis");
    return has_channels_last(call) ? -1 : 1;
}

bool block_channels(struct block_call *call, struct image_layout layout, dim *channels)
{
    return block_declared_size(call, "in_channels", call->x, layout.channel_axis, channels);
}
