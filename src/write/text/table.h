/* Aligned text for a terminal. */
#ifndef SHAPED_WRITE_TEXT_TABLE_H
#define SHAPED_WRITE_TEXT_TABLE_H

#include "write/text/paint.h"

/* Adds a user's text with control characters, and bytes that are not UTF-8, escaped. Returns its width in columns. */
size_t write_printable(struct buffer *out, struct text text);

struct column {
    const char *title;
    bool right_aligned;
};

/* Cells are added row by row. A column whose cells are all empty is left out. */
struct table {
    const struct column *columns;
    size_t column_count;
    /* Private. */
    struct buffer cells;
    LIST(size_t) starts;
    LIST(enum paint) paints; /* by row, as far as the last that has one */
};

void table_init(struct table *table, struct arena *arena, const struct column *columns, size_t column_count);

/* Starts the next cell. Add its text, unescaped, to the buffer that is returned. */
struct buffer *table_cell(struct table *table);

/* Colours the row whose cells have just been added. */
void table_paint_row(struct table *table, enum paint paint);

/* The titles, a line under them, and the rows. A very wide cell does not widen its column. Returns the width. */
size_t table_write(struct table *table, struct buffer *out);

#endif
