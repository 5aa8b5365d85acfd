/* A request's budget of effort, its memo of recent operations, and the trail that takes facts back. */
#include "dim/facts.h"

enum { FIRST_EFFORT = 3000000, EFFORT_PER_NODE = 200, MEMO_BITS = 8 };

struct memo {
    dim a, b, result;
    uint32_t operation, revision;
};

struct undo {
    void *fact;
    size_t size;
    char old[sizeof(dim)];
};

const struct expr dim_unknown_expr = {0};

struct dim_scope *dim_scope_new(struct arena *arena)
{
    struct dim_scope *scope = ARENA_NEW(arena, struct dim_scope);
    scope->arena = arena;
    scope->epoch = scope->revision = scope->last_epoch = FIRST_EPOCH;
    scope->effort = FIRST_EFFORT;
    return scope;
}

bool dim_take_overflow(struct dim_scope *scope)
{
    bool overflow = scope->overflow;
    scope->overflow = false;
    return overflow;
}

struct dim_flags dim_save_flags(const struct dim_scope *scope)
{
    return (struct dim_flags){scope->overflow, scope->gave_up};
}

void dim_restore_flags(struct dim_scope *scope, struct dim_flags flags)
{
    scope->overflow = flags.overflow;
    scope->gave_up = flags.gave_up;
}

bool dim_gave_up(const struct dim_scope *scope)
{
    return scope->gave_up;
}

bool scope_afford(struct dim_scope *scope, int64_t steps)
{
    if (scope->effort <= 0)
        return false;
    guard_spend(scope->arena->guard, (uint64_t)steps);
    scope->effort -= steps;
    return true;
}

static size_t memo_place(enum operation operation, dim a, dim b)
{
    uint64_t hash = operation + 16 * (uint64_t)(a.expr ? a.expr->id : 0) + ((uint64_t)(b.expr ? b.expr->id : 0) << 20);
    hash = (hash + ((uint64_t)a.offset << 40)) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ (uint64_t)b.offset ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    return hash >> (64 - MEMO_BITS);
}

bool memo_find(const struct dim_scope *scope, enum operation operation, dim a, dim b, dim *result)
{
    if (!scope->memos)
        return false;
    const struct memo *memo = &scope->memos[memo_place(operation, a, b)];
    if (memo->revision != scope->revision || memo->operation != operation || !dim_same(memo->a, a) ||
        !dim_same(memo->b, b))
        return false;
    *result = memo->result;
    return true;
}

dim memo_keep(struct dim_scope *scope, enum operation operation, dim a, dim b, dim result)
{
    /* An unknown result came with a flag that must be set again next time. */
    if (has_no_form(result))
        return result;
    if (!scope->memos)
        scope->memos = ARENA_ZEROED(scope->arena, struct memo, 1 << MEMO_BITS);
    scope->memos[memo_place(operation, a, b)] = (struct memo){a, b, result, operation, scope->revision};
    return result;
}

void scope_remember(struct dim_scope *scope, void *fact, size_t size)
{
    scope_spend(scope, 2);
    struct undo *undo = LIST_PUSH(scope->arena, scope->trail);
    undo->fact = fact;
    undo->size = size;
    memcpy(undo->old, fact, size);
}

void scope_revise(struct dim_scope *scope)
{
    SET_FACT(scope, scope->revision, ++scope->last_epoch);
}

void scope_learned(struct dim_scope *scope, uint64_t symbols)
{
    scope_revise(scope);
    SET_FACT(scope, scope->epoch, scope->revision);
    scope->changed_symbols |= symbols;
}

struct dim_mark dim_mark(struct dim_scope *scope)
{
    return (struct dim_mark){scope->trail.count, scope->clauses.count, scope->symbols.count};
}

void dim_rollback(struct dim_scope *scope, struct dim_mark mark)
{
    while (scope->trail.count > mark.facts) {
        const struct undo *undo = &scope->trail.items[--scope->trail.count];
        memcpy(undo->fact, undo->old, undo->size);
    }
    scope->clauses.count = mark.constraints;
}

bool dim_constrained_since(const struct dim_scope *scope, struct dim_mark mark)
{
    return scope->clauses.count > mark.constraints;
}

void dim_set_owner(struct dim_scope *scope, struct text node)
{
    scope->owner = node;
    scope->effort += EFFORT_PER_NODE;
}

bool dim_set_learning(struct dim_scope *scope, bool on)
{
    bool was_on = !scope->learning_off;
    scope->learning_off = !on;
    return was_on;
}

void dim_forbid_assuming(struct dim_scope *scope)
{
    scope->assuming_forbidden = true;
}

size_t dim_assumptions_made(const struct dim_scope *scope)
{
    return scope->assumptions_made;
}
