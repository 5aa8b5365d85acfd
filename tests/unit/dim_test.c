/* The forms that dims and constraints take. dim_property_test.c checks that they are true. */
#include "dim/constraint.h"
#include "dim/domain.h"
#include "dim/solution.h"
#include "support/engine.h"

static const struct {
    const char *typed, *printed;
} forms[] = {
    {"2 + 3 * 4 - -1", "15"},
    {"-7 // 2", "-4"},
    {"-7 % 3", "2"},
    {"seq + past - seq", "past"},
    {"seq + past", "past + seq"},
    {"(((((h + 1) // 2 + 1) // 2 + 1) // 2 + 1) // 2 + 1) // 2", "(h + 31) // 32"},
    {"(h - 3) // 2 + 1", "(h - 1) // 2"},
    {"(2 * h + 1) // 4", "h // 2"},
    {"batch * seq * 768 // (batch * 12)", "64 * seq"},
    {"(h + 1) * (w + 2) * n // (h + 1)", "n * (w + 2)"},
    {"h + (7 - h % 7) % 7", "7 * ((h + 6) // 7)"},
    {"h - 4 * (h // 4)", "h % 4"},
    {"(7 - h % 7) % 7", "(-h) % 7"},
    {"h % 7 // 8", "0"},
    {"max((max((max((n + 3) // 4, 2) + 2) // 4, 2) + 2) // 4, 2)", "max((n + 43) // 64, 2)"},
    {"h // 2 + (h + 1) // 2", "h"},
    {"max(max(h // 2, 1) // 2, 1)", "max(h // 4, 1)"},
    {"max((max((h - 1) // 2, 1) - 1) // 2, 1)", "max((h - 3) // 4, 1)"},
    {"(max(h - 3, 0) + min(h, 3)) * w", "h * w"},
    {"max(h - s, 0) + min(s, h)", "h"},
    {"n * max(a, b) + n * min(a + 1, b + 1)", "n * (a + b + 1)"},
    {"((h // 4 + h // 4 % 2) // 2 + 6) // 7 * w", "w * ((h + 52) // 56)"},
    {"max(seq, min(seq, 128))", "seq"},
    {"min(min(n, 9), 5)", "min(n, 5)"},
    {"max(h - 2, 0)", "max(h - 2, 0)"},
    {"min(a, b) + 0 * c", "min(a, b)"},
    {"min(a * b, a)", "a"},
    {"max(min(a, b), a)", "a"},
    {"min(n, 9223372036854775807)", "n"},
    {"16 * (h // 4 - 3) * (w // 4 - 3)", "16 * (h // 4 - 3) * (w // 4 - 3)"},
    {"(s - 3) * (s - 3)", "(s - 3) * (s - 3)"},
    {"batch size", "batch_size"},
    {"DynamicDimension.0", "DynamicDimension_0"},
    {"batch-size", "batch_size"},
    {"lambda", "lambda_"},
    {"2d", "d2d"},
};

START_TEST(an_expression_takes_its_plainest_form)
{
    ck_assert_str_eq(dim_string(dim_from(forms[_i].typed)), forms[_i].printed);
}
END_TEST

static const struct {
    struct {
        const char *left;
        enum relation relation;
        const char *right;
    } required[4];
    const char *solved, *typed, *printed;
} solutions[] = {
    {{{"2 * (h // 16)", REL_EQUAL, "h // 8"},
      {"2 * (h // 8)", REL_EQUAL, "h // 4"},
      {"2 * (h // 4)", REL_EQUAL, "h // 2"},
      {"2 * (h // 2)", REL_EQUAL, "h"}},
     "h % 16 == 0",
     "16 * (h // 16)",
     "h"},
    {{{"h % 16", REL_EQUAL, "1"}}, "h % 16 == 1", "(h + 3) // 4", "h // 4 + 1"},
    {{{"min(seq, 512)", REL_EQUAL, "seq"}}, "seq <= 512", "min(seq, 512)", "seq"},
    {{{"min(past + seq, 131072)", REL_EQUAL, "past + seq"}}, "past + seq <= 131072", "min(seq, 131072)", "seq"},
    {{{"1", REL_AT_MOST, "(n - 400) // 320 + 1"}}, "n >= 400", "max(n - 399, 1)", "n - 399"},
    {{{"4 * (h // 2) * (w // 2)", REL_EQUAL, "h * w"}}, "h % 2 == 0; w % 2 == 0", "(h // 2) * (w // 2)", "h * w // 4"},
    {{{"49 * (h // 7) * (w // 7)", REL_EQUAL, "h * w"}},
     "h % 7 == 0; w % 7 == 0",
     "49 * (h // 7) * (w // 7) // h",
     "w"},
    {{{"(h - 2) * (w - 2)", REL_EQUAL, "576 * ((h + 21) // 24) * ((w + 21) // 24)"}, {"3", REL_AT_MOST, "min(h, w)"}},
     "h >= 26; h % 24 == 2; w >= 26; w % 24 == 2",
     "(h - 2) % 24",
     "0"},
    {{{"t * h * w", REL_EQUAL, "19600 * (t // 25) * (h // 28) * (w // 28)"}},
     "t % 25 == 0; h % 28 == 0; w % 28 == 0",
     "t % 5",
     "0"},
    {{{"7", REL_AT_MOST, "min(h, w)"}, {"h * w", REL_EQUAL, "49"}}, "h == 7; w == 7", "h + w", "14"},
    {{{"32 * h * w % 49", REL_EQUAL, "0"}, {"h * w", REL_EQUAL, "49"}}, "h * w == 49", "2 * h * w", "98"},
    {{{"49 * ((s + 3) // 28) * ((s + 3) // 28)", REL_EQUAL, "((s + 3) // 4) * ((s + 3) // 4)"}},
     "s % 28 == 0 or s % 28 >= 25",
     "(s + 3) // 4 % 7",
     "0"},
    {{{"h * w % 16", REL_EQUAL, "0"}, {"h * w // 16", REL_EQUAL, "16"}}, "h * w == 256", "h * w // 16", "16"},
    {{{"(h + 3) // 4 % 14", REL_EQUAL, "0"}},
     "h % 56 == 0 or h % 56 >= 53",
     "7 * w * ((h + 7) // 56) // ((h + 7) // 8)",
     "w"},
    {{{"min(h // 4 - 2 * (h // 8), max(1 - h // 8, 0))", REL_EQUAL, "0"}}, "h <= 3 or h >= 8", "h", "h"},
    {{{"h * w % 4", REL_EQUAL, "0"}}, "h * w % 4 == 0", "4 * (h * w // 4)", "h * w"},
    {{{"total", REL_EQUAL, "past + seq"}}, "total == past + seq", "total - seq", "past"},
    {{{"16 * (s // 4 - 3) * (s // 4 - 3)", REL_EQUAL, "400"}}, "s >= 32; s <= 35", "s // 4", "8"},
    {{{"(h + 15) // 16", REL_EQUAL, "2 * ((h + 31) // 32)"}}, "h % 32 == 0 or h % 32 >= 17", "(h + 15) // 16 % 2", "0"},
    {{{"a + b", REL_AT_MOST, "10"}, {"a + b", REL_AT_MOST, "5"}}, "a + b <= 5", "min(a, 4)", "a"},
    {{{"64 - max(64 - past - seq, -64) % 64", REL_EQUAL, "past + seq"}}, "past + seq <= 64", "past", "past"},
    {{{"1 // n", REL_EQUAL, "0"}}, "n >= 2", "1 // n", "0"},
    {{{"n", REL_UNEQUAL, "3"}}, "n != 3", "n", "n"},
};

static const char *joined(struct solved_constraints list)
{
    struct buffer all = {.arena = &engine.arena};
    buffer_printf(&all, "%s", "");
    for (size_t i = 0; i < list.count; i++)
        buffer_printf(&all, "%s%.*s", i ? "; " : "", TEXT_ARGS(list.items[i].expr));
    return all.bytes;
}

static const char *solve(void)
{
    return joined(dim_solve(engine.scope).constraints);
}

START_TEST(constraints_are_solved_and_simplify_earlier_dims)
{
    dim_from(solutions[_i].required[0].left); /* to name the symbols in this order */
    dim_from(solutions[_i].required[0].right);
    dim earlier = dim_from(solutions[_i].typed);
    for (size_t i = 0; i < 4 && solutions[_i].required[i].left; i++) {
        dim left = dim_from(solutions[_i].required[i].left), right = dim_from(solutions[_i].required[i].right);
        ck_assert(dim_require(engine.scope, (struct condition){left, solutions[_i].required[i].relation, right}));
    }
    ck_assert_str_eq(solve(), solutions[_i].solved);
    ck_assert_str_eq(dim_string(earlier), solutions[_i].printed);
}
END_TEST

START_TEST(a_running_total_takes_work_in_step_with_its_terms)
{
    enum { TERMS = 100, STEPS_PER_TERM = 12 };
    dim h = dim_from("h"), total = dim_of(0);
    ck_assert(dim_require_at_most(engine.scope, dim_of(2), h));
    uint64_t work_before = engine.guard.work_left;
    for (int64_t divisor = 2; divisor < 2 + TERMS; divisor++)
        total = dim_add(engine.scope, total, dim_div(engine.scope, h, dim_of(divisor)));
    dim n = dim_from("n");
    total = dim_add(engine.scope, total, n);
    ck_assert_uint_lt(work_before - engine.guard.work_left, (uint64_t)TERMS * TERMS / 2 * STEPS_PER_TERM);
    /* Later facts still reach every term: 3 // 2 + 3 // 3 + 5. */
    ck_assert(dim_require_equal(engine.scope, h, dim_of(3)) && dim_require_equal(engine.scope, n, dim_of(5)));
    ck_assert_str_eq(dim_string(total), "7");
}
END_TEST

START_TEST(overflow_is_flagged_and_never_wraps)
{
    ck_assert(dim_is_unknown(dim_mul(engine.scope, dim_of(INT64_MAX), dim_of(2))));
    ck_assert(dim_take_overflow(engine.scope));
    ck_assert(!dim_take_overflow(engine.scope));
    ck_assert(dim_is_unknown(dim_div(engine.scope, dim_of(INT64_MIN), dim_of(-1))));
    ck_assert(dim_take_overflow(engine.scope));
    ck_assert(dim_is_unknown(dim_mul_int(engine.scope, dim_from("4611686018427387904 * n"), 2)));
    ck_assert(dim_take_overflow(engine.scope));
}
END_TEST

START_TEST(a_rollback_forgets_what_was_learned)
{
    dim n = dim_from("n"), clipped = dim_from("min(n, 8)");
    struct dim_mark mark = dim_mark(engine.scope);
    ck_assert(dim_require_at_most(engine.scope, n, dim_of(8)));
    ck_assert_str_eq(dim_string(clipped), "n");
    ck_assert(!dim_require_equal(engine.scope, n, dim_of(9)));
    dim_rollback(engine.scope, mark);
    ck_assert_str_eq(dim_string(clipped), "min(n, 8)");
    ck_assert_str_eq(solve(), "");
}
END_TEST

START_TEST(a_branch_constrains_only_where_it_is_taken)
{
    struct condition taken = {dim_of(10), REL_LESS, dim_from("n")};
    struct dim_mark mark = dim_mark(engine.scope);
    ck_assert(dim_require(engine.scope, taken));
    ck_assert(dim_require_equal(engine.scope, dim_from("m"), dim_of(4)));
    ck_assert(dim_end_branch(engine.scope, mark, taken));
    ck_assert_str_eq(solve(), "n <= 10 or m == 4");
}
END_TEST

START_TEST(an_assumption_about_a_generated_symbol_is_reported)
{
    dim pinned = dim_generate(engine.scope), equated = dim_generate(engine.scope);
    ck_assert(dim_assume(engine.scope, (struct condition){pinned, REL_EQUAL, dim_of(3)}));
    ck_assert(dim_assume(engine.scope, (struct condition){equated, REL_EQUAL, dim_from("2 * n")}));
    struct solution solution = dim_solve(engine.scope);
    ck_assert_str_eq(joined(solution.assumptions), "_1 == 3; _2 == 2 * n");
    ck_assert_str_eq(joined(solution.constraints), "");
}
END_TEST

START_TEST(a_domain_that_the_assumptions_imply_is_left_out)
{
    struct range assumed = {6, INT64_MAX};
    struct segment segments[] = {{1, 1, 1, NULL}, {6, INT64_MAX, 1, NULL}};
    struct text conditions[MAX_DOMAIN_CONDITIONS];
    ck_assert_uint_eq(domain_print(&engine.arena, (struct domain){segments, 2}, text_of("h"), assumed, conditions), 0);
}
END_TEST

START_TEST(a_constraint_is_not_dropped_for_its_own_consequence)
{
    struct condition taken = {dim_from("(h + w) % 8 // n // 8"), REL_AT_MOST, dim_from("2 * (h + w + 8)")};
    struct dim_mark mark = dim_mark(engine.scope);
    ck_assert(dim_require(engine.scope, taken));
    ck_assert(dim_require_at_most(engine.scope, dim_from("h + w"), dim_of(7)));
    ck_assert(dim_assume(engine.scope, (struct condition){dim_from("(h + w) % 6"), REL_EQUAL, dim_of(0)}));
    ck_assert(dim_end_branch(engine.scope, mark, taken));
    struct solution solution = dim_solve(engine.scope);
    ck_assert_str_eq(joined(solution.assumptions), "(h + w) % 6 == 0");
    ck_assert_ptr_nonnull(strstr(joined(solution.constraints), "h + w <= 7"));
}
END_TEST

START_TEST(a_replaced_symbol_keeps_its_upper_bound)
{
    dim both;
    ck_assert(dim_broadcast(engine.scope, dim_from("w // 2"), dim_of(7), &both));
    ck_assert(dim_require_equal(engine.scope, dim_from("w"), dim_from("h + n")));
    ck_assert_str_eq(solve(), "w == h + n; (h + n) // 2 == 7 or h + n <= 3");
}
END_TEST

START_TEST(broadcasting_again_adds_no_constraint)
{
    dim n = dim_from("n"), m = dim_from("m"), both, again;
    ck_assert(dim_broadcast(engine.scope, n, m, &both));
    ck_assert(dim_broadcast(engine.scope, both, n, &again));
    ck_assert_str_eq(dim_string(again), "max(n, m)");
    ck_assert_str_eq(solve(), "n == m or n == 1 or m == 1");
}
END_TEST

START_TEST(a_chain_of_broadcasts_stays_short_or_is_given_up)
{
    FAIL_ON_REFUSAL();
    dim chain = dim_generate(engine.scope);
    for (int link = 1; link < 12; link++) {
        ck_assert(dim_broadcast(engine.scope, chain, dim_generate(engine.scope), &chain));
        ck_assert_uint_lt(strlen(dim_string(chain)), 16 * (size_t)(link + 1));
    }
    ck_assert(!dim_is_unknown(chain) && !dim_gave_up(engine.scope));
    ck_assert(dim_broadcast(engine.scope, chain, dim_generate(engine.scope), &chain));
    uint64_t work_left = engine.guard.work_left;
    for (int link = 0; link < 1000; link++) {
        ck_assert(dim_broadcast(engine.scope, chain, dim_generate(engine.scope), &chain));
        ck_assert_uint_le(strlen(dim_string(chain)), strlen("_1000"));
    }
    ck_assert(dim_gave_up(engine.scope));
    ck_assert_uint_lt(work_left - engine.guard.work_left, 1000 * (uint64_t)500);
}
END_TEST

START_TEST(steps_bound_the_memory_of_new_expressions)
{
    FAIL_ON_REFUSAL();
    dim a = dim_from("a"), b = dim_from("b");
    uint64_t work_left = engine.guard.work_left;
    for (int i = 2; i < 5000; i++) {
        dim quotient = dim_div(engine.scope, dim_add(engine.scope, a, b), dim_of(i));
        ck_assert(!dim_is_unknown(quotient));
    }
    ck_assert_uint_lt(engine.arena.size, 32 * (work_left - engine.guard.work_left));
}
END_TEST

START_TEST(an_expression_that_grows_too_large_is_given_up)
{
    FAIL_ON_REFUSAL();
    dim product = dim_of(1);
    for (int i = 0; i < 40; i++)
        product = dim_mul(engine.scope, product, dim_add_int(engine.scope, dim_generate(engine.scope), 1));
    ck_assert(dim_is_unknown(product));
    ck_assert(dim_gave_up(engine.scope));
}
END_TEST

Suite *dim_suite(void)
{
    Suite *suite = suite_create("dim");
    TCase *tcase = engine_tcase(suite, "forms");
    tcase_add_loop_test(tcase, an_expression_takes_its_plainest_form, 0, COUNT_OF(forms));
    tcase_add_loop_test(tcase, constraints_are_solved_and_simplify_earlier_dims, 0, COUNT_OF(solutions));
    tcase_add_test(tcase, a_running_total_takes_work_in_step_with_its_terms);
    tcase_add_test(tcase, overflow_is_flagged_and_never_wraps);
    tcase_add_test(tcase, a_rollback_forgets_what_was_learned);
    tcase_add_test(tcase, a_branch_constrains_only_where_it_is_taken);
    tcase_add_test(tcase, an_assumption_about_a_generated_symbol_is_reported);
    tcase_add_test(tcase, a_domain_that_the_assumptions_imply_is_left_out);
    tcase_add_test(tcase, a_constraint_is_not_dropped_for_its_own_consequence);
    tcase_add_test(tcase, a_replaced_symbol_keeps_its_upper_bound);
    tcase_add_test(tcase, broadcasting_again_adds_no_constraint);
    tcase_add_test(tcase, a_chain_of_broadcasts_stays_short_or_is_given_up);
    tcase_add_test(tcase, steps_bound_the_memory_of_new_expressions);
    tcase_add_test(tcase, an_expression_that_grows_too_large_is_given_up);
    return suite;
}
