#include "block/checks.h"

#include "block/visit.h"

static bool fail_unknown_type(struct block_call *call)
{
    struct text name = call->block->type_name;
    if (!name.length) {
        call->rule->op = text_of("block");
        rule_record_fault(call->rule, FAULT_UNKNOWN_BLOCK, "it has no type");
        return rule_note(call->rule, "give it one, as in {\"type\": \"linear\", \"units\": 10}");
    }
    rule_record_fault(call->rule, FAULT_UNKNOWN_BLOCK, "there is no such block type");
    if (call->block->advice)
        return rule_note(call->rule, "%s", call->block->advice);
    guard_spend(call->arena->guard, BLOCK_SUGGESTION_WORK);
    struct text nearest = block_type_nearest(name);
    if (nearest.length)
        return rule_hint(call->rule, "did you mean %t?", nearest);
    return rule_note(call->rule, "GET /blocks lists the types; a block of type custom can stand for any other");
}

static bool fail_ambiguous_type(struct block_call *call)
{
    struct buffer choices = {.arena = call->arena};
    for (enum block_dialect dialect = DIALECT_OWN + 1; dialect < DIALECT_COUNT; dialect++) {
        const struct block_type *type = block_type_in_dialect(dialect, call->block->type_name);
        if (type)
            buffer_printf(&choices, "%s%s", choices.length ? " or " : "", type->name);
    }
    rule_record_fault(call->rule, FAULT_UNKNOWN_BLOCK, "it may be %t, and the rest of the tree does not say which",
                      buffer_text(&choices));
    return rule_note(call->rule, "write %t", buffer_text(&choices));
}

bool check_block(struct block_call *call)
{
    const struct block *block = call->block;
    if (!block->type || block->is_ambiguous) {
        (block->type ? fail_ambiguous_type : fail_unknown_type)(call);
        call->rule->fault.option = block->options_at ? (struct text){0} : text_of("type");
        return false;
    }
    if (!check_options(call))
        return false;
    if (block->common_option_count) {
        struct attrs common = {block->common_options, block->common_option_count, common_block_options, call->rule};
        visit_of(call->walk, call->step)->trainable &= attr_bool(&common, "trainable");
    }
    return true;
}

static const struct input_def *ports_of(const struct block_call *call)
{
    return call->block->written_type->inputs ? call->block->written_type->inputs : call->type->inputs;
}

static void settle_unknown_ranks(struct block_call *call)
{
    const struct tensor **inputs = arena_copy(call->arena, call->inputs.items, call->inputs.count * sizeof *inputs);
    call->inputs.items = inputs;
    const struct input_def *def = ports_of(call);
    for (size_t i = 0; i < call->inputs.count; i++, def += !(def->flags & PORT_VARIADIC)) {
        if (!inputs[i] || inputs[i]->rank != RANK_UNKNOWN || (def->flags & PORT_ANY_RANK))
            continue;
        if (def->most_rank && def->least_rank == def->most_rank) {
            inputs[i] = block_assume_rank(call, inputs[i], def->least_rank);
        } else {
            block_give_up(call, inputs[i]);
            block_new_outputs(call, 1);
        }
    }
    call->x = inputs[0];
}

bool check_block_inputs(struct block_call *call)
{
    const struct block_type *type = call->type;
    const struct input_def *defs = ports_of(call);
    call->x = block_input(call, 0);
    call->dtype = type->dtype ? type->dtype : call->x ? call->x->dtype : DTYPE_FLOAT32;
    if (type->dtype == DTYPE_FLOAT32 && call->float_dtype)
        call->dtype = call->float_dtype;
    if (!defs) {
        for (size_t i = 0; type->form != FORM_SHARED && i < call->inputs.count; i++)
            if (!call->inputs.items[i])
                return rule_fail(call->rule, FAULT_ARITY, "has no optional inputs, but input %z is left out", i);
        return true;
    }
    struct port_counts ports = count_ports(defs, OPSET_NEWEST);
    size_t count = call->inputs.count;
    bool takes_more = ports.all && defs[ports.all - 1].flags & PORT_VARIADIC;
    if (count < ports.required || (count > ports.all && !takes_more))
        return fail_input_count(call->rule, defs, ports.all, count) ||
               (count > ports.all && rule_need(call->rule, (struct need){NEED_ONE_INPUT}));
    bool ranked;
    if (!check_inputs(call->rule, defs, call->inputs.items, count, &ranked))
        return false;
    if (!ranked)
        settle_unknown_ranks(call);
    return true;
}
