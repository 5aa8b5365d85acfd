#include "write/text/table.h"

enum { WIDEST_COLUMN = 64, GAP = 2 };

struct code_range {
    uint32_t first, last;
};

/* What a terminal would act on, or hide: controls, line separators, and marks that reorder text. */
static const struct code_range unprintable[] = {{0x00, 0x1F},     {0x7F, 0x9F},     {0x061C, 0x061C}, {0x200B, 0x200B},
                                                {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2060, 0x2069}, {0xFEFF, 0xFEFF}};
/* wcwidth would do, but it follows the process's locale, which a library must not set. */
static const struct code_range zero_width[] = {{0x0300, 0x036F}, {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF}, {0x200C, 0x200D},
                                               {0x20D0, 0x20FF}, {0x3099, 0x309A}, {0xFE00, 0xFE0F}, {0xFE20, 0xFE2F}};
static const struct code_range double_width[] = {
    {0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},   {0xF900, 0xFAFF},   {0xFE30, 0xFE6F},  {0xFF00, 0xFF60},
    {0xFFE0, 0xFFE6}, {0x1F300, 0x1F64F}, {0x1F680, 0x1F6FF}, {0x1F900, 0x1FAFF}, {0x20000, 0x3FFFD}};

static bool among(uint32_t c, const struct code_range *ranges, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (c >= ranges[i].first && c <= ranges[i].last)
            return true;
    return false;
}

/* Takes the first character off `rest`, adds it, and returns its width. */
static size_t add_character(struct buffer *out, struct text *rest)
{
    uint32_t c;
    size_t length = text_decode(*rest, &c), start = out->length, width;
    if (!length || among(c, unprintable, COUNT_OF(unprintable))) {
        if (c == '\n' || c == '\t' || c == '\r')
            buffer_add_string(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : "\\r");
        else
            buffer_printf(out, length > 1 ? "\\u%04x" : "\\x%02x", c);
        width = out->length - start;
    } else {
        buffer_add(out, (struct text){rest->bytes, length});
        width = among(c, zero_width, COUNT_OF(zero_width)) ? 0 : 1 + among(c, double_width, COUNT_OF(double_width));
    }
    length += !length;
    *rest = (struct text){rest->bytes + length, rest->length - length};
    return width;
}

/* How many bytes at the start are printable ASCII. */
static size_t plain_length(struct text text)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    size_t plain = 0;
    for (uint64_t word; plain + sizeof word <= text.length; plain += sizeof word) {
        memcpy(&word, text.bytes + plain, sizeof word);
        /* Eight at a time: each of these sets a byte's top bit if it is past ASCII, DEL, or a control. */
        if ((word | (word + ones) | (word - ' ' * ones)) & 0x80 * ones)
            break;
    }
    while (plain < text.length && text.bytes[plain] >= ' ' && text.bytes[plain] <= '~')
        plain++;
    return plain;
}

size_t write_printable(struct buffer *out, struct text text)
{
    size_t width = 0;
    while (text.length) {
        size_t plain = plain_length(text);
        buffer_add(out, (struct text){text.bytes, plain});
        text = (struct text){text.bytes + plain, text.length - plain};
        width += plain + (text.length ? add_character(out, &text) : 0);
    }
    return width;
}

void table_init(struct table *table, struct arena *arena, const struct column *columns, size_t column_count)
{
    *table = (struct table){.columns = columns, .column_count = column_count, .cells.arena = arena};
    for (size_t i = 0; i < column_count; i++)
        buffer_add_string(table_cell(table), columns[i].title);
}

struct buffer *table_cell(struct table *table)
{
    *LIST_PUSH(table->cells.arena, table->starts) = table->cells.length;
    return &table->cells;
}

void table_paint_row(struct table *table, enum paint paint)
{
    size_t rows = paint ? table->starts.count / table->column_count : 0;
    while (table->paints.count < rows) {
        enum paint next = table->paints.count + 1 == rows ? paint : PAINT_NONE;
        *LIST_PUSH(table->cells.arena, table->paints) = next;
    }
}

struct cell {
    size_t start, length, width;
};

static struct cell add_cell(struct buffer *printable, struct text text)
{
    size_t start = printable->length, width = write_printable(printable, text);
    return (struct cell){start, printable->length - start, width};
}

static void add_repeated(struct buffer *out, char c, size_t count)
{
    memset(buffer_reserve(out, count), c, count);
    out->length += count;
}

/* A cell that overflows pushes the next ones along only until they can fall back into line. */
static void write_row(const struct table *table, const struct cell *cells, const char *bytes, const size_t *widths,
                      struct buffer *out)
{
    size_t column_start = 0, position = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!widths[i])
            continue;
        if (cells[i].length) {
            size_t slack = widths[i] > cells[i].width ? widths[i] - cells[i].width : 0;
            size_t start = column_start + (table->columns[i].right_aligned ? slack : 0);
            if (position && start < position + GAP)
                start = position + GAP;
            add_repeated(out, ' ', start - position);
            buffer_add(out, (struct text){bytes + cells[i].start, cells[i].length});
            position = start + cells[i].width;
        }
        column_start += widths[i] + GAP;
    }
}

size_t table_write(struct table *table, struct buffer *out)
{
    struct arena *arena = table->cells.arena;
    size_t count = table->starts.count, columns = table->column_count, total = 0;
    table_cell(table);
    /* Most tables need no escape, and then each cell is as wide as it is long. */
    bool is_plain = plain_length(buffer_text(&table->cells)) == table->cells.length;
    struct buffer printable = is_plain ? table->cells : (struct buffer){.arena = arena};
    struct cell *cells = ARENA_ARRAY(arena, struct cell, count);
    size_t *widths = ARENA_ZEROED(arena, size_t, columns);
    for (size_t i = 0, column = 0; i < count; i++, column = column + 1 < columns ? column + 1 : 0) {
        const size_t *start = &table->starts.items[i];
        struct text text = {table->cells.bytes + *start, start[1] - *start};
        cells[i] = is_plain ? (struct cell){*start, text.length, text.length} : add_cell(&printable, text);
        if (i < columns || !cells[i].length)
            continue;
        size_t title = cells[column].width ? cells[column].width : 1;
        size_t wanted = cells[i].width > title && cells[i].width <= WIDEST_COLUMN ? cells[i].width : title;
        if (wanted > widths[column])
            widths[column] = wanted;
    }
    for (size_t i = 0; i < columns; i++)
        total += widths[i] ? widths[i] + (total ? GAP : 0) : 0;
    for (size_t first = 0; total && first < count; first += columns) {
        enum paint paint = first / columns < table->paints.count ? table->paints.items[first / columns] : PAINT_NONE;
        paint_start(out, paint);
        write_row(table, cells + first, printable.bytes, widths, out);
        paint_end(out, paint);
        buffer_add_char(out, '\n');
        if (!first) {
            add_repeated(out, '-', total);
            buffer_add_char(out, '\n');
        }
    }
    return total;
}
