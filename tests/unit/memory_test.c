/* Peaks as formulas, held against the same peaks at numbers. SEED and ROUNDS in the environment vary the draws. */
#include <stdio.h>
#include <stdlib.h>

#include "dim/peak.h"
#include "support/call.h"
#include "support/engine.h"
#include "support/evaluate.h"
#include "support/rows.h"

enum { DEFAULT_PROFILES = 200, MOST_SPANS = 40, MOMENTS = 30, SIZES_PER_PROFILE = 12, LONGEST_TEXT = 1500 };

struct drawn_profile {
    char texts[MOST_SPANS][160];
    struct span spans[MOST_SPANS];
    size_t count;
};

/* Sizes such as layers make: strided, padded, cropped and capped. The first seven are in one symbol, and never fall. */
enum { OF_ONE_SYMBOL = 7 };
static const char *const factors[] = {
    "1", "h",     "(h + 1) // 2",  "(h + 31) // 32", "h // 3",    "min(h, 50)",         "(h + 6) // 7 * 7",
    "b", "b * w", "max(w, 8) - 2", "-h % 4",         "max(h, w)", "(h + w) // (b + 1)", "max(w - 5, 0) // 2"};

static void draw_profile(struct drawn_profile *profile, uint64_t *state, size_t choices)
{
    profile->count = (size_t)random_between(state, 1, MOST_SPANS);
    const char *few[4];
    for (size_t i = 0; i < COUNT_OF(few); i++)
        few[i] = factors[random_between(state, 0, (int64_t)choices - 1)];
    for (size_t i = 0; i < profile->count; i++) {
        uint32_t from = (uint32_t)random_between(state, 0, MOMENTS - 1);
        int bytes = (int)random_between(state, 1, 999);
        const char *first = few[random_between(state, 0, 3)], *second = few[random_between(state, 0, 3)];
        if (random_between(state, 0, 2))
            snprintf(profile->texts[i], sizeof profile->texts[i], "%d * (%s) * (%s)", bytes, first, second);
        else
            snprintf(profile->texts[i], sizeof profile->texts[i], "%d", 3001 * bytes);
        profile->spans[i] =
            (struct span){dim_from(profile->texts[i]), from, (uint32_t)random_between(state, from, MOMENTS - 1)};
    }
}

static int64_t value_at(const char *text, int64_t h, int64_t w, int64_t b)
{
    int64_t value;
    ck_assert_int_eq(evaluate_text(text, (struct symbol_value[]){{"h", h}, {"w", w}, {"b", b}}, 3, &value), EVALUATED);
    return value;
}

static int64_t real_peak(const struct drawn_profile *profile, int64_t h, int64_t w, int64_t b)
{
    int64_t totals[MOMENTS] = {0}, peak = 0;
    for (size_t i = 0; i < profile->count; i++) {
        int64_t size = value_at(profile->texts[i], h, w, b);
        for (uint32_t now = profile->spans[i].from; now <= profile->spans[i].until; now++)
            peak = (totals[now] += size) > peak ? totals[now] : peak;
    }
    return peak;
}

static int64_t draw_size(uint64_t *state)
{
    return random_between(state, 1, (int64_t)1 << random_between(state, 0, 10));
}

START_TEST(a_formula_is_never_too_low)
{
    FAIL_ON_REFUSAL();
    uint64_t seed = (uint64_t)(setting_or("SEED", 1) + _i), state = seed;
    struct drawn_profile profile;
    draw_profile(&profile, &state, COUNT_OF(factors));
    struct peak peak = dim_peak(engine.scope, profile.spans, profile.count, MOMENTS, 0);
    ck_assert_msg(!dim_is_unknown(peak.height) && peak.text.length < LONGEST_TEXT, "seed %d: no formula", (int)seed);
    char text[LONGEST_TEXT];
    struct text formula = peak.text.length ? peak.text : text_of(dim_string(peak.height));
    snprintf(text, sizeof text, "%.*s", (int)formula.length, formula.bytes);
    for (int round = 0; round < SIZES_PER_PROFILE; round++) {
        int64_t h = draw_size(&state), w = draw_size(&state), b = draw_size(&state);
        ck_assert_msg(value_at(text, h, w, b) >= real_peak(&profile, h, w, b), "seed %d: %s is too low at %d, %d, %d",
                      (int)seed, text, (int)h, (int)w, (int)b);
    }
}
END_TEST

START_TEST(a_limit_on_one_symbol_gives_its_largest_size)
{
    FAIL_ON_REFUSAL();
    uint64_t state = (uint64_t)(setting_or("SEED", 1) + _i);
    struct drawn_profile profile;
    draw_profile(&profile, &state, OF_ONE_SYMBOL);
    int64_t limit = real_peak(&profile, draw_size(&state), 1, 1) + random_between(&state, 0, 2) - 1;
    struct peak peak = dim_peak(engine.scope, profile.spans, profile.count, MOMENTS, limit > 0 ? limit : 1);
    limit = limit > 0 ? limit : 1;
    ck_assert(peak.is_over == (real_peak(&profile, 1, 1, 1) > limit));
    int64_t largest = peak.condition_count ? peak.conditions->right.offset : 100000;
    ck_assert(peak.is_over || real_peak(&profile, largest, 1, 1) <= limit);
    ck_assert(!peak.condition_count || real_peak(&profile, largest + 1, 1, 1) > limit);
}
END_TEST

/* Ops that give only Python numbers need no statement. These four have no bound that is known to be high enough. */
START_TEST(torch_rows_state_their_memory)
{
    for (const struct table_row *row = table_rows(); row->name; row++) {
        if (!row->op || !row->op->signature || row->op->memory || row->op->record)
            continue;
        const char *family = ((const struct op_family *)row->family)->title;
        ck_assert_msg(
            choice_index("Sizes|Branches", text_of(family)) >= 0 ||
                choice_index("linalg.matrix_exp|linalg.matrix_power|linalg.lstsq|linalg.pinv", text_of(row->name)) >= 0,
            "%s does not say what it does with memory", row->name);
    }
}
END_TEST

static struct shaped_result *analyse_product(const char *op, const char *option, const char *value)
{
    static char body[256];
    int size = snprintf(body, sizeof body,
                        "{\"inputs\": {\"x\": [\"n\", 100]}, \"constants\": {\"w\": [100, 10]}, \"nodes\": [{\"op\": "
                        "\"%s\", \"inputs\": [\"x\", \"w\"], \"name\": \"y\"}]}",
                        op);
    return shaped_analyse(SHAPED_GRAPH, body, (size_t)size,
                          &(struct shaped_request){&(struct shaped_option){option, value}, 1});
}

START_TEST(the_library_gives_the_peak_and_its_parts)
{
    struct shaped_result *result = analyse_product("MatMul", "train", "momentum");
    const struct shaped_memory *memory = shaped_result_memory(result);
    ck_assert_str_eq(memory->peak.text, "480 * n + 12000");
    ck_assert_int_eq(memory->peak.size, SHAPED_NO_SIZE);
    ck_assert_str_eq(memory->phase, "backward");
    ck_assert_str_eq(memory->node, "y");
    ck_assert_int_eq(memory->optimizer.size, 4000);
    ck_assert_str_eq(memory->inputs.text, "400 * n");
    ck_assert_ptr_null(memory->reason);
    shaped_result_free(result);

    result = analyse_product("Mine", "include", "memory");
    ck_assert_ptr_nonnull(strstr(shaped_result_memory(result)->reason, "no such op"));
    ck_assert_int_eq(shaped_result_memory(result)->parameters.size, SHAPED_NO_SIZE);
    shaped_result_free(result);

    result = analyse_product("MatMul", "include", "cost");
    ck_assert_ptr_null(shaped_result_memory(result));
    shaped_result_free(result);
}
END_TEST

Suite *memory_suite(void)
{
    Suite *suite = suite_create("memory");
    TCase *formulas = engine_tcase(suite, "formulas"), *others = tcase_create("rows and the library");
    int rounds = (int)setting_or("ROUNDS", DEFAULT_PROFILES);
    tcase_add_loop_test(formulas, a_formula_is_never_too_low, 0, rounds);
    tcase_add_loop_test(formulas, a_limit_on_one_symbol_gives_its_largest_size, 0, rounds / 2);
    tcase_add_test(others, torch_rows_state_their_memory);
    tcase_add_test(others, the_library_gives_the_peak_and_its_parts);
    suite_add_tcase(suite, others);
    return suite;
}
