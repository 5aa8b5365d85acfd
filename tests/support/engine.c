#include "support/engine.h"

#include "dim/symbols.h"

struct engine engine;

static void open_engine(void)
{
    guard_init(&engine.guard, NULL);
    arena_init(&engine.arena, &engine.guard);
    engine.scope = dim_scope_new(&engine.arena);
}

static void close_engine(void)
{
    arena_free(&engine.arena);
}

TCase *engine_tcase(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, open_engine, close_engine);
    suite_add_tcase(suite, tests);
    return tests;
}

dim dim_from(const char *spelling)
{
    dim placeholder = dim_placeholder(&engine.arena, text_of(spelling));
    dim_declare(engine.scope, placeholder);
    return dim_resolve(engine.scope, placeholder);
}

const char *dim_string(dim d)
{
    struct buffer out = {.arena = &engine.arena};
    dim_print(engine.scope, d, &out);
    buffer_add_char(&out, '\0');
    return out.bytes;
}
