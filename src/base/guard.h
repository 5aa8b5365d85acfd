/* The way out of a call that cannot give a result: a body that cannot be read, a limit, a spent budget.
 * A refusal jumps to the API's entry, which frees the arenas, so no code in between checks for it. */
#ifndef SHAPED_BASE_GUARD_H
#define SHAPED_BASE_GUARD_H

#include <setjmp.h>

#include "base/text.h"
#include "shaped/shaped.h"

enum { STATUS_OK = 200, STATUS_UNREADABLE = 400, STATUS_TOO_LARGE = 413, STATUS_INVALID = 422, STATUS_BUSY = 503 };

struct problem {
    int status;
    bool over_budget;
    int line, column;  /* 0 when there is no position */
    char pointer[512]; /* a JSON pointer, or empty */
    char detail[1024]; /* may hold any bytes of the request: writers escape it */
};

struct guard {
    jmp_buf exit;
    struct shaped_budget budget;
    size_t memory_used;
    uint64_t work_left;
    struct problem problem;
};

/* `budget` may be NULL. The caller then calls setjmp(guard->exit). */
void guard_init(struct guard *guard, const struct shaped_budget *budget);

/* Set the problem's position first, if there is one. */
_Noreturn void guard_refuse(struct guard *guard, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

_Noreturn void guard_refuse_work(struct guard *guard);

/* Runs steps that the call can do without, and gives their work back. If they are refused, the call goes on, so they
 * must leave nothing half done that it reads. Returns whether it was the budget that stopped them. */
bool guard_attempt(struct guard *guard, void (*steps)(void *context), void *context);

/* Every loop whose length the body's size does not bound spends work. */
static inline void guard_spend(struct guard *guard, uint64_t steps)
{
    if (steps > guard->work_left)
        guard_refuse_work(guard);
    guard->work_left -= steps;
}

/* The arguments of a "%.*s" that shows a user's text in a refusal, cut to a readable length. */
#define TEXT_ARGS(text) (int)((text).length < 200 ? (text).length : 200), (text).length ? (text).bytes : ""

#endif
