#include "support/filtering.h"

#include <stdlib.h>

#include "api/body.h"
#include "read/onnx/weight_filter.h"
#include "read/sniff.h"

enum { WORK = 500000, MEMORY = 32 << 20 };

size_t draw_up_to(uint64_t *state, size_t most)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(*state >> 33) % (most + 1);
}

struct filtered {
    struct weight_filter *filter;
    struct kept_bytes kept;
    struct omissions *omissions;
};

/* Only the first `filtered_size` bytes go through the filter, as when memory runs out. The buffer is always as small
 * as it can be, so that a sanitizer sees a step past its end. */
static struct filtered filter_in_pieces(struct text file, size_t filtered_size, size_t longest_piece, uint64_t *state)
{
    struct filtered result = {weight_filter_new()};
    struct kept_bytes *kept = &result.kept;
    for (size_t at = 0, size; at < filtered_size; at += size) {
        size = 1 + draw_up_to(state, longest_piece - 1);
        size = size < filtered_size - at ? size : filtered_size - at;
        if (kept->size == kept->capacity) {
            kept->capacity += 1 + kept->capacity / 4 + draw_up_to(state, longest_piece);
            kept->bytes = realloc(kept->bytes, kept->capacity);
        }
        size = weight_filter_take(result.filter, kept, (struct text){file.bytes + at, size});
    }
    result.omissions = weight_filter_finish(result.filter, kept);
    result.omissions->file = file.bytes;
    struct text rest = {file.bytes + filtered_size, file.length - filtered_size};
    weight_filter_note(result.filter, rest);
    kept->bytes = realloc(kept->bytes, kept->size + rest.length);
    memcpy(kept->bytes + kept->size, rest.bytes, rest.length);
    kept->size += rest.length;
    return result;
}

static struct body body_of(const struct filtered *filtered)
{
    return (struct body){{filtered->kept.bytes, filtered->kept.size}, filtered->omissions};
}

static void free_filtered(struct filtered *filtered)
{
    weight_filter_free(filtered->filter);
    free(filtered->kept.bytes);
}

/* A reply in one piece, which the caller frees. */
struct answer {
    int status;
    struct text bytes;
};

static struct answer ask(struct body body, const char *format)
{
    struct shaped_option options[] = {{"format", format}, {"include", "values,cost,edges"}};
    struct shaped_reply reply = body_infer(SHAPED_GRAPH, body, &(struct shaped_request){options, 2, {MEMORY, WORK}});
    char *end = malloc(reply.size);
    struct answer answer = {reply.status, {end, reply.size}};
    struct text piece;
    for (size_t i = 0; (piece.bytes = shaped_reply_piece(&reply, i, &piece.length)); i++)
        end = mempcpy(end, piece.bytes, piece.length);
    shaped_reply_free(&reply);
    return answer;
}

static bool answers_agree(struct body a, struct body b, const char *format)
{
    struct answer first = ask(a, format), second = ask(b, format);
    bool agree = first.status == second.status && text_equal(first.bytes, second.bytes);
    free((char *)first.bytes.bytes);
    free((char *)second.bytes.bytes);
    return agree;
}

static bool weightless_form_agrees(struct body whole, struct body given)
{
    struct answer weightless = ask(given, "weightless");
    bool agrees =
        answers_agree(whole, weightless.status == SHAPED_OK ? (struct body){weightless.bytes} : given, "json");
    free((char *)weightless.bytes.bytes);
    return agrees;
}

const char *check_filtering(struct text file, uint64_t seed)
{
    static const size_t longest_pieces[] = {1, 3, 40, 1500, 20000};
    if (!is_read_as_onnx(file))
        return NULL;
    size_t longest = longest_pieces[draw_up_to(&seed, COUNT_OF(longest_pieces) - 1)];
    struct filtered coarse = filter_in_pieces(file, file.length, 1 << 20, &seed);
    struct filtered fine = filter_in_pieces(file, file.length, longest, &seed);
    struct filtered partly = filter_in_pieces(file, draw_up_to(&seed, file.length), longest, &seed);
    struct body whole = {file};
    const char *broken = NULL;
    if (!text_equal(body_of(&coarse).bytes, body_of(&fine).bytes))
        broken = "what is kept does not depend on the pieces";
    else if (!answers_agree(whole, body_of(&fine), "json") || !answers_agree(whole, body_of(&partly), "json"))
        broken = "a filtered file gives the same reply";
    else if (!answers_agree(whole, body_of(&fine), "onnx") || !answers_agree(whole, body_of(&partly), "onnx"))
        broken = "a filtered file is written the same";
    else if (!weightless_form_agrees(whole, seed % 2 ? whole : body_of(&partly)))
        broken = "the weightless form gives the same reply";
    free_filtered(&coarse);
    free_filtered(&fine);
    free_filtered(&partly);
    return broken;
}
