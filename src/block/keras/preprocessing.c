/* Keras's layers for images, sounds, categories and text. */
#include "block/keras/keras.h"

bool keras_return_resized(struct block_call *call, dim height, dim width)
{
    dim *dims = block_return_resized(call) + call->x->rank - (keras_channels_last(call) ? 3 : 2);
    dims[0] = height;
    dims[1] = width;
    return block_close_shape(call, call->made);
}

static bool infer_resizing(struct block_call *call)
{
    return keras_return_resized(call, block_count(call, "height"), block_count(call, "width"));
}

static bool infer_mel_spectrogram(struct block_call *call)
{
    dim length = block_count(call, "fft_length"), half = dim_div(call->scope, length, dim_of(2)), frames;
    struct window_axis axis = {length, block_count(call, "sequence_stride"), dim_of(1), half, half};
    struct tensor *out = block_new_outputs(call, 1);
    if (!count_windows(call->rule, call->x, call->x->rank - 1, &(struct window){1, &axis}, &axis, &frames))
        return false;
    shape_append_axis(call->rule, call->x, frames, out)[out->rank - 2] = block_count(call, "num_mel_bins");
    return true;
}

static dim frequency_count(struct block_call *call, int64_t frame)
{
    uint64_t length = (uint64_t)attr_int(&call->options, "fft_length");
    if (!length)
        for (length = 1; length < (uint64_t)frame;)
            length *= 2;
    return dim_of((int64_t)(length / 2 + 1));
}

static bool infer_stft_spectrogram(struct block_call *call)
{
    struct text mode = attr_string(&call->options, "mode");
    int64_t frame = attr_int(&call->options, "frame_length"), step = attr_int(&call->options, "frame_step");
    struct window_axis axis = {dim_of(frame), dim_of(step ? step : (frame + 1) / 2), dim_of(1)};
    struct window window = {1, &axis, attr_choice(&call->options, "padding") == 1};
    bool last = keras_channels_last(call);
    dim batch = call->x->dims[0], channels = call->x->dims[last ? 2 : 1], bins = frequency_count(call, frame), frames;
    if (!text_is(mode, "imag"))
        block_add_weight(call, "real_kernel", DIMS(axis.kernel, dim_of(1), bins));
    if (!text_is(mode, "real"))
        block_add_weight(call, "imag_kernel", DIMS(axis.kernel, dim_of(1), bins));
    if (!count_windows(call->rule, call->x, last ? 1 : 2, &window, &axis, &frames))
        return false;
    bins = dim_mul_int(call->scope, bins, text_is(mode, "stft") ? 2 : 1);
    if (attr_bool(&call->options, "expand_dims"))
        return last ? block_return(call, DIMS(batch, frames, bins, channels))
                    : block_return(call, DIMS(batch, channels, frames, bins));
    bins = dim_mul(call->scope, bins, channels);
    return last ? block_return(call, DIMS(batch, frames, bins)) : block_return(call, DIMS(batch, bins, frames));
}

/* What `output_mode` makes of indices below `depth`. As they are, they have the dtype `integer`. */
static bool encode(struct block_call *call, const struct tensor *indices, dim depth, enum dtype integer)
{
    struct text mode = attr_string(&call->options, "output_mode");
    struct tensor *out = block_new_outputs(call, 1);
    if (text_is(mode, "int")) {
        tensor_share_shape(out, indices);
        out->dtype = dtype_in(keras_policy(call), TYPES_INTEGER) ? keras_policy(call) : integer;
        return block_close_shape(call, out);
    }
    /* A one-hot encoding takes the place of a last axis of 1. */
    struct condition is_wide = {indices->rank > 1 ? tensor_dim(indices, -1) : dim_of(2), REL_UNEQUAL, dim_of(1)};
    enum truth appends = text_is(mode, "one_hot") ? dim_holds(call->scope, is_wide) : indices->rank ? NO : YES;
    if (appends == NO)
        shape_replace_axis(call->rule, indices, -1, depth, out);
    else if (appends == YES || dim_assume(call->scope, is_wide))
        shape_append_axis(call->rule, indices, depth, out);
    return block_close_shape(call, out);
}

/* The first option of these rows is the depth. */
static bool infer_encoding(struct block_call *call)
{
    return encode(call, call->x, block_count(call, call->type->attrs[0].name), DTYPE_INT64);
}

static bool infer_crossing(struct block_call *call)
{
    for (size_t i = 1; i < call->inputs.count; i++)
        if (!require_same_shape(call->rule, call->x, call->inputs.items[i]))
            return false;
    return infer_encoding(call);
}

static bool infer_discretization(struct block_call *call)
{
    size_t count;
    const struct attr_value *boundaries = attr_find(&call->options, "bin_boundaries");
    value_items(boundaries, &count);
    dim bins = attr_find(&call->options, "num_bins") ? block_count(call, "num_bins") : dim_unknown();
    return encode(call, call->x, count ? dim_of((int64_t)count + 1) : bins, DTYPE_INT32);
}

static dim vocabulary_size(struct block_call *call)
{
    const char *option = attr_bool(&call->options, "pad_to_max_tokens") ? "max_tokens" : "vocabulary_size";
    return attr_int(&call->options, option) ? block_count(call, option) : dim_unknown();
}

static bool infer_lookup(struct block_call *call)
{
    if (!encode(call, call->x, vocabulary_size(call), DTYPE_INT64))
        return false;
    if (attr_bool(&call->options, "invert"))
        call->made->dtype = (enum dtype)call->type->variant;
    return true;
}

static bool infer_text_vectorization(struct block_call *call)
{
    const struct tensor *x = call->x;
    struct tensor tokens = {x->name, x->dims, .rank = x->rank};
    bool splits = !keras_is_none(call, "split");
    if (splits && x->rank > 1 && !require_size(call->rule, x, -1, dim_of(1), "(each text is split into tokens)"))
        return false;
    if (splits && x->rank > 1)
        shape_replace_axis(call->rule, x, -1, dim_unknown(), &tokens);
    else if (splits || (x->rank == 1 && attr_choice(&call->options, "output_mode")))
        shape_append_axis(call->rule, x, dim_unknown(), &tokens);
    if (attr_find(&call->options, "output_sequence_length"))
        shape_replace_axis(call->rule, &tokens, -1, block_count(call, "output_sequence_length"), &tokens);
    return encode(call, &tokens, vocabulary_size(call), DTYPE_INT64);
}

#define IMAGE_INPUT INPUTS({"images", TYPES_FLOAT, RANKS(3, 4)})
#define SIZE_OPTIONS COUNT_OPTION("height"), COUNT_OPTION("width"), FORMAT_OPTION
#define FILL_OPTIONS                                                                                                   \
    UNUSED("interpolation", ATTR_STRING), UNUSED("fill_mode", ATTR_STRING), UNUSED("fill_value", ATTR_REAL)
#define AMOUNT(name) UNUSED(name, ATTR_REALS)
#define SHIFT_OPTIONS AMOUNT("height_factor"), AMOUNT("width_factor"), FILL_OPTIONS
#define ALTERATION(name, ...)                                                                                          \
    "keras." name, block_return_same_shape, "Alters images; the shape is kept", IMAGE_INPUT,                           \
        LAYER(UNUSED("data_format", ATTR_STRING), UNUSED("seed", ATTR_INT), __VA_ARGS__)
#define ALTERS(name, ...) ROW(ALTERATION(name, __VA_ARGS__))
/* It alters them only in training, by calls that are not followed. */
#define AUGMENTS(name, ...) ROW(ALTERATION(name, __VA_ARGS__), .record = record_in_training)
#define RECOLOURS(name) AUGMENTS(name, AMOUNT("factor"), AMOUNT("value_range"))
#define MODE_OPTION(fallback, modes) ROW("output_mode", ATTR_STRING, DEFAULT_WORD(fallback), .choices = (modes))
#define ENCODES(types, fallback, modes, ...)                                                                           \
    INPUTS({"inputs", types, RANKS(0, MAX_RANK)}),                                                                     \
        .dtype = DTYPE_FLOAT32, LAYER(__VA_ARGS__, MODE_OPTION(fallback, modes), UNUSED("sparse", ATTR_BOOL))
#define VOCABULARY_OPTIONS                                                                                             \
    ROW("max_tokens", ATTR_INT, AT_LEAST(1)), FLAG("pad_to_max_tokens", false),                                        \
        ROW("vocabulary_size", ATTR_INT, AT_LEAST(0), .summary = "With the tokens for masks and unknown words"),       \
        UNUSED("vocabulary", ATTR_STRINGS), UNUSED("idf_weights", ATTR_REALS)
#define LOOKUP(name, inverted)                                                                                         \
    ROW("keras." name, infer_lookup, "Turns tokens into indices, encoded by `output_mode`", .variant = (inverted),     \
        ENCODES(0, "int", "int|one_hot|multi_hot|count|tf_idf", VOCABULARY_OPTIONS, FLAG("invert", false),             \
                UNUSED("num_oov_indices", ATTR_INT), UNUSED("mask_token", ATTR_STRING),                                \
                UNUSED("oov_token", ATTR_STRING)))

static const struct block_type types[] = {
    {"keras.Rescaling", block_return_same_shape, "Scales and shifts; the shape is kept",
     INPUTS({"inputs", TYPES_FLOAT, PORT_ANY_RANK}), LAYER(AMOUNT("scale"), AMOUNT("offset")),
     .memory = LIKE_NEG | SCRATCH},
    {"keras.Resizing", infer_resizing, "Resizes images to `height` and `width`", IMAGE_INPUT,
     LAYER(SIZE_OPTIONS, FILL_OPTIONS, UNUSED("crop_to_aspect_ratio", ATTR_BOOL),
           UNUSED("pad_to_aspect_ratio", ATTR_BOOL), UNUSED("antialias", ATTR_BOOL)),
     .memory = LIKE_INTERPOLATE},
    {"keras.CenterCrop", infer_resizing, "Crops images to `height` and `width`, and enlarges smaller ones", IMAGE_INPUT,
     LAYER(SIZE_OPTIONS), .memory = LIKE_INTERPOLATE},
    {"keras.RandomCrop", infer_resizing, "Crops images to `height` and `width`, as it does in training", IMAGE_INPUT,
     LAYER(SIZE_OPTIONS, UNUSED("seed", ATTR_INT)), .memory = LIKE_INTERPOLATE},
    AUGMENTS("AugMix", AMOUNT("factor"), AMOUNT("value_range"), UNUSED("num_chains", ATTR_INT),
             UNUSED("chain_depth", ATTR_INT), UNUSED("all_ops", ATTR_BOOL), UNUSED("interpolation", ATTR_STRING)),
    ALTERS("AutoContrast", AMOUNT("value_range")),
    ALTERS("ContrastLimitedAdaptiveHistogramEqualization", AMOUNT("value_range"), AMOUNT("clip_limit"),
           UNUSED("tile_grid_size", ATTR_INTS)),
    AUGMENTS("CutMix", AMOUNT("factor")),
    ALTERS("Equalization", AMOUNT("value_range"), UNUSED("bins", ATTR_INT)),
    AUGMENTS("MixUp", UNUSED("bounding_box_format", ATTR_STRING)),
    AUGMENTS("RandAugment", AMOUNT("factor"), AMOUNT("value_range"), UNUSED("num_ops", ATTR_INT),
             UNUSED("interpolation", ATTR_STRING)),
    RECOLOURS("RandomBrightness"),
    RECOLOURS("RandomColorDegeneration"),
    AUGMENTS("RandomColorJitter", AMOUNT("value_range"), AMOUNT("brightness_factor"), AMOUNT("contrast_factor"),
             AMOUNT("saturation_factor"), AMOUNT("hue_factor")),
    RECOLOURS("RandomContrast"),
    AUGMENTS("RandomElasticTransform", AMOUNT("factor"), AMOUNT("scale"), AMOUNT("value_range"), FILL_OPTIONS),
    AUGMENTS("RandomErasing", AMOUNT("factor"), AMOUNT("scale"), AMOUNT("value_range"), AMOUNT("fill_value")),
    {ALTERATION("RandomFlip", UNUSED("mode", ATTR_STRING)), .memory = SCRATCH, .record = record_in_training},
    AUGMENTS("RandomGaussianBlur", AMOUNT("factor"), AMOUNT("sigma"), AMOUNT("value_range"),
             UNUSED("kernel_size", ATTR_INTS)),
    AUGMENTS("RandomGrayscale", AMOUNT("factor")),
    AUGMENTS("RandomHeight", AMOUNT("factor"), UNUSED("interpolation", ATTR_STRING)),
    RECOLOURS("RandomHue"),
    RECOLOURS("RandomInvert"),
    AUGMENTS("RandomPerspective", AMOUNT("factor"), AMOUNT("scale"), FILL_OPTIONS),
    RECOLOURS("RandomPosterization"),
    AUGMENTS("RandomRotation", AMOUNT("factor"), FILL_OPTIONS),
    RECOLOURS("RandomSaturation"),
    RECOLOURS("RandomSharpness"),
    AUGMENTS("RandomShear", AMOUNT("x_factor"), AMOUNT("y_factor"), FILL_OPTIONS),
    AUGMENTS("RandomTranslation", SHIFT_OPTIONS),
    AUGMENTS("RandomWidth", AMOUNT("factor"), UNUSED("interpolation", ATTR_STRING)),
    AUGMENTS("RandomZoom", SHIFT_OPTIONS),
    ALTERS("Solarization", AMOUNT("addition_factor"), AMOUNT("threshold_factor"), AMOUNT("value_range")),
    {"keras.MelSpectrogram", infer_mel_spectrogram, "`[N, samples]` becomes `[N, num_mel_bins, frames]`",
     FLOAT_INPUT(1, 2),
     LAYER({"fft_length", ATTR_INT, AT_LEAST(1), DEFAULT(2048)},
           {"sequence_stride", ATTR_INT, AT_LEAST(1), DEFAULT(512)},
           {"num_mel_bins", ATTR_INT, AT_LEAST(1), DEFAULT(128)}, UNUSED("sequence_length", ATTR_INT),
           UNUSED("window", ATTR_STRING), UNUSED("sampling_rate", ATTR_INT), AMOUNT("min_freq"), AMOUNT("max_freq"),
           UNUSED("power_to_db", ATTR_BOOL), AMOUNT("top_db"), AMOUNT("mag_exp"), AMOUNT("min_power"),
           AMOUNT("ref_power"))},
    {"keras.STFTSpectrogram", infer_stft_spectrogram, "`[N, samples, C]` becomes `[N, frames, frequencies * C]`",
     "`real_kernel` and `imag_kernel`, each `[frame_length, 1, frequencies]`", IMAGES(TYPES_FLOAT, 1),
     LAYER({"mode", ATTR_STRING, DEFAULT_WORD("log"), .choices = "log|magnitude|psd|real|imag|angle|stft"},
           {"frame_length", ATTR_INT, BETWEEN(1, INT32_MAX), DEFAULT(256)},
           {"frame_step", ATTR_INT, AT_LEAST(1), .otherwise = "half a frame"},
           {"fft_length", ATTR_INT, AT_LEAST(1), .otherwise = "the next power of two"},
           {"padding", ATTR_STRING, DEFAULT_WORD("valid"), .choices = "valid|same"}, FLAG("expand_dims", false),
           FORMAT_OPTION, UNUSED("window", ATTR_STRING), UNUSED("periodic", ATTR_BOOL),
           UNUSED("scaling", ATTR_STRING))},
    {"keras.CategoryEncoding", infer_encoding, "Encodes indices along an axis of `num_tokens`",
     ENCODES(TYPES_NUMBER, "multi_hot", "one_hot|multi_hot|count", COUNT_OPTION("num_tokens"))},
    {"keras.Hashing", infer_encoding, "Hashes into `num_bins`, encoded by `output_mode`",
     ENCODES(0, "int", "int|one_hot|multi_hot|count", COUNT_OPTION("num_bins"), UNUSED("mask_value", ATTR_STRING),
             UNUSED("salt", ATTR_INTS))},
    {"keras.HashedCrossing", infer_crossing, "Hashes inputs of one shape together into `num_bins`",
     INPUTS({"inputs", 0, PORT_VARIADIC, RANKS(0, 2)}), .dtype = DTYPE_FLOAT32,
     LAYER(COUNT_OPTION("num_bins"), MODE_OPTION("int", "int|one_hot"), UNUSED("sparse", ATTR_BOOL))},
    {"keras.Discretization", infer_discretization, "Turns numbers into bins, encoded by `output_mode`",
     ENCODES(TYPES_NUMBER, "int", "int|one_hot|multi_hot|count", {"bin_boundaries", ATTR_REALS},
             {"num_bins", ATTR_INT, AT_LEAST(1)})},
    LOOKUP("IntegerLookup", DTYPE_INT64),
    LOOKUP("StringLookup", DTYPE_STRING),
    {"keras.TextVectorization", infer_text_vectorization, "Splits texts into tokens and looks them up",
     INPUTS({"inputs", 0, RANKS(1, MAX_RANK)}), .dtype = DTYPE_FLOAT32,
     LAYER(VOCABULARY_OPTIONS, MODE_OPTION("int", "int|multi_hot|count|tf_idf"),
           {"output_sequence_length", ATTR_INT, AT_LEAST(1)}, {"split", ATTR_STRING, DEFAULT_WORD("whitespace")},
           UNUSED("standardize", ATTR_STRING), UNUSED("ngrams", ATTR_INTS))},
    {0},
};

const struct block_family keras_preprocessing_blocks = {"Keras: preprocessing", types, DIALECT_KERAS};
