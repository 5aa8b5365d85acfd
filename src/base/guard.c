#include "base/guard.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void guard_init(struct guard *guard, const struct shaped_budget *budget)
{
    guard->budget = budget ? *budget : (struct shaped_budget){0};
    if (!guard->budget.memory)
        guard->budget.memory = SHAPED_DEFAULT_MEMORY;
    if (!guard->budget.work)
        guard->budget.work = SHAPED_DEFAULT_WORK;
    guard->memory_used = 0;
    guard->work_left = guard->budget.work;
    guard->problem.status = guard->problem.line = guard->problem.column = 0;
    guard->problem.over_budget = false;
    guard->problem.pointer[0] = guard->problem.detail[0] = '\0';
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
