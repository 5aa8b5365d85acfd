#include "base/guard.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static void clear_problem(struct problem *problem)
{
    problem->status = problem->line = problem->column = 0;
    problem->over_budget = false;
    problem->pointer[0] = problem->detail[0] = '\0';
}

void guard_init(struct guard *guard, const struct shaped_budget *budget)
{
    guard->budget = budget ? *budget : (struct shaped_budget){0};
    if (!guard->budget.memory)
        guard->budget.memory = SHAPED_DEFAULT_MEMORY;
    if (!guard->budget.work)
        guard->budget.work = SHAPED_DEFAULT_WORK;
    guard->memory_used = 0;
    guard->work_left = guard->budget.work;
    clear_problem(&guard->problem);
}

void guard_refuse(struct guard *guard, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(guard->problem.detail, sizeof guard->problem.detail, format, arguments);
    va_end(arguments);
    guard->problem.status = status;
    longjmp(guard->exit, 1);
}

void guard_refuse_work(struct guard *guard)
{
    guard->problem.over_budget = true;
    guard_refuse(guard, STATUS_TOO_LARGE, "the request needs more than its work budget of %" PRIu64 " steps",
                 guard->budget.work);
}

bool guard_attempt(struct guard *guard, void (*steps)(void *context), void *context)
{
    jmp_buf outer;
    uint64_t work_left = guard->work_left;
    memcpy(outer, guard->exit, sizeof outer);
    if (!setjmp(guard->exit))
        steps(context);
    memcpy(guard->exit, outer, sizeof outer);
    guard->work_left = work_left;
    bool over_budget = guard->problem.over_budget;
    clear_problem(&guard->problem);
    return over_budget;
}
