/* The columns of the text reply's table. */
#ifndef SHAPED_WRITE_TEXT_CELLS_H
#define SHAPED_WRITE_TEXT_CELLS_H

#include "write/text/table.h"
#include "write/write.h"

/* An input or output of the model, or one output of a step. */
struct row {
    const struct analysis *analysis;
    const struct step *step;     /* NULL for an input or an output of the model */
    const char *role;            /* of one of those: "(input)" */
    const struct tensor *tensor; /* NULL for a step that is not ok, or returns nothing */
    bool is_first;               /* of the step's rows */
};

struct sheet_column {
    struct column heading;
    void (*print)(const struct row *row, struct buffer *cell);
};

enum { MOST_COLUMNS = 13 };
/* Each ends early with a NULL `print`. */
extern const struct sheet_column graph_columns[MOST_COLUMNS], tree_columns[MOST_COLUMNS];

/* `1,234,567`, or the expression. */
void print_count(struct dim_scope *scope, dim count, struct buffer *out);

/* Its shape, and its dtype unless that is float32, as most of a model is. */
void print_tensor_type(struct dim_scope *scope, const struct tensor *tensor, struct buffer *out);

#endif
