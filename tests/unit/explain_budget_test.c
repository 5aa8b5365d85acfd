/* Hints take more walks. A budget that is enough for the errors but not for those must still give the errors. */
#include "support/call.h"
#include "support/engine.h"

enum { CHAIN_LENGTH = 2000 };

static struct text chain_that_fails_at_its_end(void)
{
    struct buffer body = {.arena = &engine.arena};
    buffer_add_string(&body, "{\"inputs\": {\"n0\": [\"size\"]}, \"nodes\": [");
    for (int i = 0; i < CHAIN_LENGTH; i++)
        buffer_printf(&body, "{\"name\": \"n%d\", \"op\": \"relu\", \"inputs\": [\"n%d\"]},", i + 1, i);
    buffer_printf(&body, "{\"op\": \"reshape\", \"inputs\": [\"n%d\"], \"attrs\": {\"shape\": [-1, 4]}}]}",
                  CHAIN_LENGTH);
    return buffer_text(&body);
}

START_TEST(hints_never_cost_the_errors)
{
    FAIL_ON_REFUSAL();
    struct text body = chain_that_fails_at_its_end(), hint = text_of("are 8 and 12");
    struct shaped_request request = {&(struct shaped_option){"bind", "size=10"}, 1};
    bool was_answered = false, was_left_short = false, has_hint = false;
    for (request.budget.work = CHAIN_LENGTH; !has_hint; request.budget.work += request.budget.work / 4) {
        struct shaped_reply reply = shaped_infer(SHAPED_GRAPH, body.bytes, body.length, &request);
        was_answered |= reply.status == 422;
        has_hint = memmem(reply.body, reply.size, hint.bytes, hint.length);
        was_left_short |= was_answered && !has_hint;
        ck_assert_int_eq(reply.status, was_answered ? 422 : 413);
        ck_assert(reply.over_budget == !has_hint);
        shaped_reply_free(&reply);
    }
    ck_assert(was_left_short);
}

Suite *explain_budget_suite(void)
{
    Suite *suite = suite_create("explain_budget");
    tcase_add_test(engine_tcase(suite, "work"), hints_never_cost_the_errors);
    return suite;
}
