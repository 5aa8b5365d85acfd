/* Finds which symbols a constraint names together, since each one's own bounds then say too little. */
#include "analysis/analysis.h"

enum { MOST_TIES = 16 };

static void tie(struct solved_symbol *symbol, struct text other, struct arena *arena)
{
    if (symbol->tie_count == MOST_TIES || text_equal(symbol->name, other))
        return;
    for (size_t i = 0; i < symbol->tie_count; i++)
        if (text_equal(symbol->ties[i], other))
            return;
    if (!symbol->ties)
        symbol->ties = ARENA_ARRAY(arena, struct text, MOST_TIES);
    symbol->ties[symbol->tie_count++] = other;
}

void analysis_find_ties(struct analysis *analysis)
{
    struct solution *solution = &analysis->solution;
    if (solution->symbol_count < 2 || !solution->constraints.count)
        return;
    struct names places = {.arena = analysis->arena};
    for (size_t i = 0; i < solution->symbol_count; i++)
        if (solution->symbols[i].min != solution->symbols[i].max)
            *names_entry(&places, solution->symbols[i].name) = (uint32_t)i;
    /* For each symbol, 1 more than the index of the last constraint that named it. */
    size_t *named_by = ARENA_ZEROED(analysis->arena, size_t, solution->symbol_count);
    LIST(struct solved_symbol *) named = {0};
    for (size_t c = 0; c < solution->constraints.count; c++) {
        named.count = 0;
        for (struct text rest = solution->constraints.items[c].expr; rest.length;) {
            struct text word = next_expression_word(&rest);
            uint32_t place = rest.length && rest.bytes[0] == '(' ? NAME_ABSENT : names_find(&places, word);
            if (place == NAME_ABSENT || named_by[place] == c + 1)
                continue;
            named_by[place] = c + 1;
            *LIST_PUSH(analysis->arena, named) = &solution->symbols[place];
        }
        guard_spend(analysis->arena->guard, named.count * MOST_TIES);
        for (size_t i = 0; i < named.count; i++)
            for (size_t other = 0; other < named.count && other <= MOST_TIES; other++)
                tie(named.items[i], named.items[other]->name, analysis->arena);
    }
}
