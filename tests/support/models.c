#include "support/models.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

char *chain_graph(int length, int width)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fprintf(out, "{\"inputs\": {\"t0\": [\"batch\", %d]}, \"nodes\": [", width);
    for (int i = 1; i <= length; i++)
        fprintf(out, "{\"name\": \"t%d\", \"op\": \"softmax\", \"inputs\": [\"t%d\"]}%s", i, i - 1,
                i < length ? "," : "]}");
    fclose(out);
    return text;
}

char *padded_graph(size_t size)
{
    char *text = malloc(size + 1);
    ck_assert_ptr_nonnull(text);
    memset(text, ' ', size);
    memcpy(text, SMALL_GRAPH, sizeof SMALL_GRAPH - 1);
    text[size] = '\0';
    return text;
}

/* Protobuf, with every length and number as a varint of five bytes, so that a length can be filled in later. */
enum { VARINT_BYTES = 5 };

static void put_varint(FILE *out, size_t number)
{
    for (int i = 1; i <= VARINT_BYTES; i++, number >>= 7)
        fputc((int)(number & 0x7f) | (i < VARINT_BYTES ? 0x80 : 0), out);
}

static void put_number(FILE *out, int field, size_t number)
{
    fputc(field << 3, out);
    put_varint(out, number);
}

static long open_field(FILE *out, int field)
{
    fputc(field << 3 | 2, out);
    put_varint(out, 0);
    return ftell(out);
}

static void close_field(FILE *out, long start)
{
    long end = ftell(out);
    fseek(out, start - VARINT_BYTES, SEEK_SET);
    put_varint(out, (size_t)(end - start));
    fseek(out, end, SEEK_SET);
}

static void put_name(FILE *out, int field, const char *stem, int number)
{
    long start = open_field(out, field);
    fputs(stem, out);
    if (number >= 0)
        fprintf(out, "%d", number);
    close_field(out, start);
}

static void put_addition(FILE *out, int index)
{
    long node = open_field(out, 1);
    put_name(out, 1, "t", index);
    put_name(out, 1, "w", index);
    put_name(out, 2, "t", index + 1);
    put_name(out, 4, "Add", -1);
    close_field(out, node);
}

static void put_weight(FILE *out, const char *stem, int index, size_t bytes)
{
    long tensor = open_field(out, 5);
    put_number(out, 1, bytes / sizeof(float));
    put_number(out, 2, 1); /* FLOAT */
    put_name(out, 8, stem, index);
    long data = open_field(out, 9);
    fseek(out, (long)bytes, SEEK_CUR);
    close_field(out, data);
    close_field(out, tensor);
}

FILE *weighty_model(int count, size_t bytes)
{
    FILE *out = tmpfile();
    ck_assert_ptr_nonnull(out);
    put_number(out, 1, 8); /* ir_version */
    long graph = open_field(out, 7);
    for (int i = 0; i < count; i++)
        put_addition(out, i);
    put_weight(out, "t", 0, sizeof(float));
    for (int i = 0; i < count; i++)
        put_weight(out, "w", i, bytes);
    close_field(out, graph);
    long opset = open_field(out, 8);
    put_number(out, 2, 17);
    close_field(out, opset);
    fflush(out);
    return out;
}
