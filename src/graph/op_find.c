/* Looks ops up in the catalog. A model does so once for each distinct op. */
#include <ctype.h>

#include "graph/op.h"

/* Goes through the rows of one domain. */
struct rows {
    const struct op_domain *domain, *end;
    const struct op_family *const *family;
    struct text name;
    bool native, onnx; /* the vocabularies to look in */
};

static struct rows rows_of(const struct op_catalog *catalog, struct text domain, bool native, bool onnx)
{
    return (struct rows){catalog->domains, catalog->domains + catalog->domain_count, NULL, domain, native, onnx};
}

/* The first row of the next family, or NULL. */
static const struct op_def *next_family(struct rows *rows)
{
    while (!rows->family || !*rows->family) {
        if (rows->domain == rows->end)
            return NULL;
        const struct op_domain *domain = rows->domain++;
        if ((domain->native ? rows->native : rows->onnx) && text_is(rows->name, domain->name))
            rows->family = domain->families;
    }
    return (*rows->family++)->ops;
}

static bool has_name(const struct op_def *row, struct text name)
{
    return (row->name[0] == name.bytes[0] && text_is(name, row->name)) ||
           (row->aliases && choice_index(row->aliases, name) >= 0);
}

static struct rows rows_for_name(const struct op_catalog *catalog, struct text domain, struct text name)
{
    bool native = name.length && !domain.length && islower((unsigned char)name.bytes[0]);
    return rows_of(catalog, domain, native, name.length && !native);
}

const struct op_def *op_find(const struct op_catalog *catalog, struct text domain, struct text name, int opset)
{
    struct rows rows = rows_for_name(catalog, domain, name);
    const struct op_def *best = NULL;
    /* An op's rows are all in one family. */
    for (const struct op_def *row; !best && (row = next_family(&rows));)
        for (; row->name; row++)
            if (has_name(row, name) && row->since <= opset && (!best || row->since > best->since))
                best = row;
    return best && best->removed && opset >= best->removed ? NULL : best;
}

bool op_first_opset(const struct op_catalog *catalog, struct text domain, struct text name, int *first)
{
    struct rows rows = rows_for_name(catalog, domain, name);
    *first = INT32_MAX;
    for (const struct op_def *row; (row = next_family(&rows));)
        for (; row->name; row++)
            if (has_name(row, name) && row->since < *first)
                *first = row->since;
    return *first != INT32_MAX;
}

struct text op_nearest_name(const struct op_catalog *catalog, struct text domain, struct text name)
{
    struct rows rows = rows_of(catalog, domain, true, true);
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
