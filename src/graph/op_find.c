/* Looks ops up in the catalog. A model does so once for each distinct op. */
#include <stdatomic.h>

#include "graph/op.h"

/* Goes through the families of every vocabulary that has a domain of one name. */
struct rows {
    const struct op_domain *next_domain, *end;
    struct text name;
    const struct op_domain *domain; /* the last that had the name, and so that of `family`; NULL before the first */
    const struct op_family *const *family;
};

static struct rows rows_of(const struct op_catalog *catalog, struct text domain)
{
    return (struct rows){catalog->domains, catalog->domains + catalog->domain_count, domain};
}

/* The first row of the next family, or NULL. */
static const struct op_def *next_family(struct rows *rows)
{
    while (!rows->family || !*rows->family) {
        if (rows->next_domain == rows->end)
            return NULL;
        const struct op_domain *domain = rows->next_domain++;
        if (text_is(rows->name, domain->name)) {
            rows->domain = domain;
            rows->family = domain->families;
        }
    }
    return (*rows->family++)->ops;
}

/* An op's first row, by its name or else an alias. Its others are in the same family. */
static const struct op_def *first_row(struct rows *rows, struct text name)
{
    struct rows start = *rows;
    for (const struct op_def *row; name.length && (row = next_family(rows));)
        for (char initial = name.bytes[0]; row->name; row++)
            if (row->name[0] == initial && text_is(name, row->name))
                return row;
    *rows = start;
    for (const struct op_def *row; (row = next_family(rows));)
        for (; row->name; row++)
            if (row->aliases && choice_index(row->aliases, name) >= 0)
                return row;
    return NULL;
}

/* Where an earlier search has ended: the places of a domain, a family and a row, each from 1. A search through all the
 * rows takes longer than the rest of a small model, and most of all when they are not in the CPU's caches. Any thread
 * may replace a shortcut, so one counts only if it leads to the right names. */
enum { PLACE_BITS = 10, PLACE_MASK = (1 << PLACE_BITS) - 1, LONGEST_OP_NAME = 64 };

static _Atomic uint32_t *shortcut_for(const struct op_catalog *catalog, struct text domain, struct text name)
{
    uint32_t hash = (uint32_t)domain.length;
    for (size_t i = 0; i < name.length && i < LONGEST_OP_NAME; i++)
        hash = 31 * hash + (uint8_t)name.bytes[i];
    return &catalog->shortcuts[hash % OP_SHORTCUTS];
}

static const struct op_def *first_row_by_shortcut(const struct op_catalog *catalog, struct rows *rows, struct text name)
{
    if (!catalog->shortcuts)
        return first_row(rows, name);
    _Atomic uint32_t *shortcut = shortcut_for(catalog, rows->name, name);
    uint32_t places = atomic_load_explicit(shortcut, memory_order_relaxed);
    if (places) {
        const struct op_domain *domain = &catalog->domains[(places >> 2 * PLACE_BITS) - 1];
        const struct op_family *family = domain->families[(places >> PLACE_BITS & PLACE_MASK) - 1];
        const struct op_def *row = &family->ops[(places & PLACE_MASK) - 1];
        if (text_is(name, row->name) && text_is(rows->name, domain->name)) {
            rows->domain = domain;
            return row;
        }
    }
    const struct op_def *row = first_row(rows, name);
    if (!row || !text_is(name, row->name))
        return row;
    size_t family = (size_t)(rows->family - rows->domain->families), place = (size_t)(row - rows->family[-1]->ops) + 1;
    places =
        (uint32_t)((size_t)(rows->next_domain - catalog->domains) << 2 * PLACE_BITS | family << PLACE_BITS | place);
    if (family <= PLACE_MASK && place <= PLACE_MASK)
        atomic_store_explicit(shortcut, places, memory_order_relaxed);
    return row;
}

const struct op_def *op_domain_row(const struct op_domain *domain, struct text name)
{
    return first_row(&(struct rows){domain, domain + 1, text_of(domain->name)}, name);
}

static bool is_same_op(const struct op_def *a, const struct op_def *b)
{
    return a->name[0] == b->name[0] && strcmp(a->name, b->name) == 0;
}

/* The search for a part settles it for nearly every op, at less cost than splitting the list. */
static bool is_listed(const char *names, const char *name)
{
    return names && strstr(names, name) && choice_index(names, text_of(name)) >= 0;
}

static struct op_binding bind_row(const struct op_domain *domain, const struct op_def *def, int opset)
{
    struct op_binding binding = {def, .domain = domain, .opset = opset, .output_ports = !def->outputs,
                                 .lacks_aliases = true};
    binding.ignores_unknown_attrs = is_listed(domain->ops_ignoring_attrs, def->name);
    binding.inputs = count_ports(def->inputs, opset);
    for (const struct output_def *output = def->outputs; output && output->name; output++)
        binding.output_ports++;
    for (const struct attr_def *attr = def->attrs; attr && attr->name; attr++)
        binding.lacks_aliases &= !attr->aliases;
    return binding;
}

/* For a name that no row has, but that the domain's convention may derive from one. */
static struct op_binding bind_form(const struct op_domain *domain, struct text name, int opset)
{
    uint8_t form = 0;
    const struct op_def *def = domain->convention->find_row(domain, name, &form);
    struct op_binding binding =
        def ? bind_row(domain, def, opset) : (struct op_binding){.domain = domain, .opset = opset};
    binding.form = form;
    return binding;
}

struct op_binding op_find(const struct op_catalog *catalog, struct text domain, struct text name, int opset)
{
    struct rows rows = rows_of(catalog, domain);
    const struct op_def *first = first_row_by_shortcut(catalog, &rows, name), *best = NULL;
    for (const struct op_def *row = first; row && row->name; row++)
        if (is_same_op(row, first) && row->since <= opset && (!best || row->since > best->since))
            best = row;
    if (!first && rows.domain && rows.domain->convention)
        return bind_form(rows.domain, name, opset);
    bool exists = best && (!best->removed || opset < best->removed);
    return exists ? bind_row(rows.domain, best, opset) : (struct op_binding){.domain = rows.domain, .opset = opset};
}

bool op_first_opset(const struct op_catalog *catalog, struct text domain, struct text name, int *opset)
{
    struct rows rows = rows_of(catalog, domain);
    const struct op_def *first = first_row(&rows, name);
    *opset = OPSET_NEWEST;
    for (const struct op_def *row = first; row && row->name; row++)
        if (is_same_op(row, first) && row->since < *opset)
            *opset = row->since;
    return first;
}

struct text op_nearest_name(const struct op_catalog *catalog, struct text domain, struct text name)
{
    struct rows rows = rows_of(catalog, domain);
    struct suggestion suggestion = {name};
    for (const struct op_def *row; (row = next_family(&rows));) {
        for (; row->name; row++) {
            suggestion_offer(&suggestion, text_of(row->name));
            for (struct text rest = text_of(row->aliases ? row->aliases : ""); rest.length;)
                suggestion_offer(&suggestion, text_split(&rest, '|'));
        }
    }
    return suggestion.best;
}
