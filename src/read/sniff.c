#include "read/sniff.h"

#define SIGNATURE(literal)                                                                                             \
    {                                                                                                                  \
        literal, sizeof(literal) - 1                                                                                   \
    }

static const struct foreign_format {
    size_t offset;
    struct text signature;
    const char *what, *remedy;
} foreign_formats[] = {
    {0, SIGNATURE("PK\3\4"), "a zip archive, such as a PyTorch checkpoint or a .keras file",
     "send a .keras file to POST /block (shaped block FILE), and export a PyTorch model with torch.onnx.export"},
    {0, SIGNATURE("\x80\2"), "a Python pickle, such as a PyTorch checkpoint", "export it with torch.onnx.export"},
    {0, SIGNATURE("\x80\3"), "a Python pickle, such as a PyTorch checkpoint", "export it with torch.onnx.export"},
    {0, SIGNATURE("\x80\4"), "a Python pickle, such as a PyTorch checkpoint", "export it with torch.onnx.export"},
    {0, SIGNATURE("\x80\5"), "a Python pickle, such as a PyTorch checkpoint", "export it with torch.onnx.export"},
    {4, SIGNATURE("\0\0\0\0{"), "a safetensors file, which holds weights and no graph", "export the model to ONNX"},
    {0, SIGNATURE("\x89HDF"), "an HDF5 file, such as a Keras model", "send the text of model.to_json() to POST /block"},
    {4, SIGNATURE("TFL3"), "a TensorFlow Lite model", "convert it with tf2onnx"},
    {4, SIGNATURE("ORTM"), "a model in ONNX Runtime's .ort format", "send the .onnx file that it was made from"},
    {0, SIGNATURE("GGUF"), "a GGUF file, which holds weights and no graph", "export the model to ONNX"},
    {0, SIGNATURE("\x93NUMPY"), "a NumPy array", "describe it as one of a graph's inputs"},
    {0, SIGNATURE("\x1F\x8B"), "compressed with gzip", "unpack it first"},
    {0, SIGNATURE("version https://git-lfs"), "a Git LFS pointer, not the file itself", "run git lfs pull"},
    {0, SIGNATURE("ir_version:"), "an ONNX model in text form", "save it as a binary file with onnx.save"},
    {0, SIGNATURE("<!DOCTYPE"), "a web page", "download the raw file"},
    {0, SIGNATURE("<!doctype"), "a web page", "download the raw file"},
    {0, SIGNATURE("------"), "a multipart form", "send the file alone, as in curl --data-binary @FILE"},
};

static bool has_at(struct text body, size_t offset, struct text signature)
{
    return body.length >= offset + signature.length && body.bytes[offset] == signature.bytes[0] &&
           memcmp(body.bytes + offset, signature.bytes, signature.length) == 0;
}

static const struct foreign_format *find_foreign_format(struct text body)
{
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++)
        if (has_at(body, foreign_formats[i].offset, foreign_formats[i].signature))
            return &foreign_formats[i];
    return NULL;
}

struct text without_byte_order_mark(struct text body)
{
    return has_at(body, 0, text_of("\xEF\xBB\xBF")) ? (struct text){body.bytes + 3, body.length - 3} : body;
}

bool is_zip_archive(struct text body)
{
    return has_at(body, 0, text_of("PK\3\4"));
}

static bool starts_json(char c)
{
    return c == '{' || is_white_space(c);
}

static bool is_wide_text(struct text body)
{
    const char *b = body.bytes;
    if (has_at(body, 0, text_of("\xFF\xFE")) || has_at(body, 0, text_of("\xFE\xFF")))
        return true;
    return body.length >= 4 && ((starts_json(b[0]) && !b[1] && !b[3]) || (!b[0] && !b[2] && starts_json(b[1])));
}

void refuse_foreign_format(struct guard *guard, struct text body)
{
    const struct foreign_format *format = find_foreign_format(body);
    if (format)
        guard_refuse(guard, SHAPED_UNREADABLE, "the body is %s. This service takes JSON or a binary ONNX model: %s",
                     format->what, format->remedy);
    if (is_wide_text(body)) {
        guard->problem.line = guard->problem.column = 1;
        guard_refuse(guard, SHAPED_UNREADABLE, "the body is UTF-16 or UTF-32 text, but JSON must be saved as UTF-8");
    }
}

/* Any plain text is taken for JSON, so that a mistake in its very first character gets a line and a column too. */
bool shaped_is_json(const void *start, size_t size)
{
    struct text body = {start, size < SNIFFED_BYTES ? size : SNIFFED_BYTES};
    if (find_foreign_format(body))
        return false;
    struct text content = text_trim(without_byte_order_mark(body));
    if (content.length && content.bytes[0] == '{')
        return true;
    for (size_t i = 0; i < content.length; i++)
        if (((unsigned char)content.bytes[i] < ' ' || content.bytes[i] == '\x7F') && !is_white_space(content.bytes[i]))
            return false;
    return true;
}

bool is_read_as_onnx(struct text start)
{
    return !shaped_is_json(start.bytes, start.length) && !find_foreign_format(start) && !is_wide_text(start);
}
