/* A guard, an arena and a dim scope for each unit test of the engine. */
#ifndef SHAPED_TESTS_ENGINE_H
#define SHAPED_TESTS_ENGINE_H

#include <check.h>

#include "dim/dim.h"

extern struct engine {
    struct guard guard;
    struct arena arena;
    struct dim_scope *scope;
} engine;

/* Adds a Check test case to `suite` whose tests each start with a fresh `engine`. */
TCase *engine_tcase(Suite *suite, const char *name);

/* Put it first in a test that can meet a refusal but expects none. One that expects it calls setjmp itself. */
#define FAIL_ON_REFUSAL()                                                                                              \
    if (setjmp(engine.guard.exit))                                                                                     \
    ck_abort_msg("refused: %s", engine.guard.problem.detail)

/* The dim that a request's "batch" or "(h + 1) // 2" stands for. */
dim dim_from(const char *spelling);

/* `d` as a reply prints it. The string lasts until the test ends. */
const char *dim_string(dim d);

#endif
