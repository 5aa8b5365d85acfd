/* Tensors, their sizes and their contents, as JSON spells them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "dim/spelling.h"
#include "read/json/reader.h"
#include "read/tensor_builder.h"
#include "shape/real_number.h"

enum { NAME, DTYPE, SHAPE, VALUE, ORDER, EMPTY, KIND, ITEMS, ITEM, KEY_DTYPE, TRAINABLE, TENSOR_FIELD_COUNT };
static const struct text tensor_field_names[] = {FIELD("name"),  FIELD("dtype"),     FIELD("shape"),    FIELD("value"),
                                                 FIELD("order"), FIELD("empty"),     FIELD("kind"),     FIELD("items"),
                                                 FIELD("item"),  FIELD("key_dtype"), FIELD("trainable")};
static const struct fields tensor_fields = {"a tensor", tensor_field_names, TENSOR_FIELD_COUNT};

/* Whether it is a number, whole or not, and so cannot be a symbol's name. */
static bool spells_number(const struct place *place, double *number)
{
    const char *start = json_string_value(place->value);
    char *end;
    *number = strtod(start, &end);
    return end != start && !text_trim(text_of(end)).length;
}

static void refuse_broken_arithmetic(const struct place *place)
{
    struct text spelling = place_peek_text(place);
    const char *advice = dim_spelling_advice(place->document->arena->guard, spelling);
    if (advice)
        place_refuse(place, "`%.*s` is not a size: %s", TEXT_ARGS(spelling), advice);
}

/* A number of any sign, an expression, or unknown. A whole number past int64 saturates, and sets `saturated`. */
static dim read_integer(const struct place *place, bool *saturated)
{
    static const char expected[] = "a whole number, an expression or null";
    double real;
    int64_t number;
    *saturated = false;
    if (json_is_integer(place->value))
        return dim_of(json_integer_value(place->value));
    if (json_is_null(place->value))
        return dim_unknown();
    if (json_is_string(place->value)) {
        dim size = dim_from_spelling(place->document->arena, place_text(place));
        if (dim_is_number(size))
            return size;
        if (!spells_number(place, &real) || !isfinite(real)) {
            refuse_broken_arithmetic(place);
            return size;
        }
    } else if (json_is_real(place->value)) {
        real = json_real_value(place->value);
    } else {
        place_refuse_type(place, expected);
    }
    if (!saturate_whole(real, &number))
        place_refuse_type(place, expected);
    *saturated = fabs(real) >= 0x1p63;
    return dim_of(number);
}

dim read_dim(const struct place *place)
{
    bool saturated;
    dim size = read_integer(place, &saturated);
    if (saturated)
        place_refuse(place, "this size is past the range of int64");
    if (dim_is(size, -1))
        return dim_unknown();
    if (dim_is_number(size) && size.offset < 0)
        place_refuse(place, "a size cannot be %" PRId64 "; write null or -1 for one that is not known", size.offset);
    return size;
}

static void read_shape(const struct place *place, struct tensor *tensor)
{
    size_t rank = place_length(place);
    if (rank > MAX_RANK)
        place_refuse_limit(place, "a shape of %zu axes is past the rank limit of %d", rank, MAX_RANK);
    dim *dims = ARENA_ARRAY(place->document->arena, dim, rank);
    for (size_t axis = 0; axis < rank; axis++) {
        struct place size = place_item(place, axis);
        dims[axis] = read_dim(&size);
    }
    set_model_shape(tensor, dims, (int)rank);
}

static enum dtype read_dtype(const struct place *place)
{
    static const char *const other_names[][2] = {{"float", "float32"}, {"double", "float64"}, {"half", "float16"},
                                                 {"fp16", "float16"},  {"fp32", "float32"},   {"bf16", "bfloat16"},
                                                 {"long", "int64"},    {"int", "int32"},      {"boolean", "bool"}};
    if (json_is_null(place->value))
        return DTYPE_UNKNOWN;
    struct text name = place_peek_text(place);
    enum dtype dtype = dtype_from_name(name);
    if (dtype)
        return dtype;
    struct suggestion suggestion = {.word = name};
    for (int code = 1; code < DTYPE_COUNT; code++)
        suggestion_offer(&suggestion, text_of(dtype_name((enum dtype)code)));
    for (size_t i = 0; i < COUNT_OF(other_names); i++)
        if (strcasecmp(name.bytes, other_names[i][0]) == 0)
            suggestion.best = text_of(other_names[i][1]);
    if (suggestion.best.length)
        place_refuse(place, "there is no dtype `%.*s`; did you mean `%.*s`?", TEXT_ARGS(name),
                     TEXT_ARGS(suggestion.best));
    place_refuse(place, "there is no dtype `%.*s`; some are float32, float16, int64, uint8, bool and string",
                 TEXT_ARGS(name));
}

static struct range range_of_dtype(enum dtype dtype)
{
    int bits = dtype == DTYPE_BOOL ? 1 : dtype_bits(dtype);
    if (!dtype_in(dtype, TYPES_ALL_SIGNED))
        return (struct range){0, bits == 64 ? INT64_MAX : ((int64_t)1 << bits) - 1};
    int64_t high = INT64_MAX >> (64 - bits);
    return (struct range){-high - 1, high};
}

static dim read_int_element(const struct place *place, enum dtype dtype)
{
    if (json_is_boolean(place->value))
        return dim_of(json_is_true(place->value));
    bool saturated;
    dim element = read_integer(place, &saturated);
    struct range range = range_of_dtype(dtype);
    if (saturated && dtype == DTYPE_UINT64 && element.offset > 0)
        return dim_unknown();
    if (saturated && range.low < 0)
        return dim_of(element.offset < 0 ? range.low : range.high);
    if (dim_is_number(element) && (element.offset < range.low || element.offset > range.high))
        place_refuse(place, "%" PRId64 " is outside the range of %s", element.offset, dtype_name(dtype));
    return element;
}

static struct real read_real_element(const struct place *place, enum dtype dtype)
{
    if (json_is_null(place->value))
        return real_unknown();
    double number = json_number_value(place->value);
    if (!json_is_number(place->value) && !(json_is_string(place->value) && spells_number(place, &number)))
        place_refuse_type(place, "a number, \"inf\", \"-inf\" or \"nan\" (an expression needs an integer dtype)");
    return (struct real){number_in_dtype(number, dtype)};
}

/* A lone element stands for a list of one. */
static struct place element_at(const struct place *value, size_t index)
{
    return json_is_array(value->value) ? place_item(value, index) : *value;
}

/* Numbers have the default dtype, but booleans and expressions cannot. */
static enum dtype implied_dtype(const struct place *value, size_t count, enum dtype fallback)
{
    for (size_t i = 0; i < count; i++) {
        struct place element = element_at(value, i);
        double number;
        if (json_is_boolean(element.value))
            return DTYPE_BOOL;
        if (json_is_string(element.value) && !spells_number(&element, &number))
            return DTYPE_INT64;
    }
    return fallback;
}

static void fit_shape_to_value(const struct place *value, size_t count, struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN) {
        dim length = dim_of((int64_t)count);
        set_model_shape(tensor, arena_copy(value->document->arena, &length, sizeof length),
                        json_is_array(value->value));
    }
    if (json_is_array(element_at(value, 0).value))
        place_refuse(value, "`value` must be one flat list, in row-major order; `shape` gives the axes");
    size_t expected = listed_count(tensor);
    if (expected == SIZE_MAX)
        place_refuse(value, "a tensor with a `value` needs a shape of numbers that fits it");
    /* A complex tensor may list its elements or their parts. */
    if (count != expected && !(dtype_in(tensor->dtype, TYPES_COMPLEX) && count == 2 * expected))
        place_refuse(value, "`value` has %zu element%s, but the shape has %zu", count, count == 1 ? "" : "s", expected);
}

static void read_contents(const struct place *value, bool has_dtype, struct tensor *tensor)
{
    struct arena *arena = value->document->arena;
    size_t count = json_is_array(value->value) ? json_array_size(value->value) : 1;
    if (!has_dtype)
        tensor->dtype = implied_dtype(value, count, tensor->dtype);
    fit_shape_to_value(value, count, tensor);
    if (count > MAX_VALUES || contents_of_dtype(tensor->dtype) == CONTENTS_NONE)
        return;
    struct listing listing = start_listing(arena, tensor, count);
    for (size_t i = 0; i < count; i++) {
        struct place element = element_at(value, i);
        if (listing.ints) {
            listing.ints[i] = read_int_element(&element, tensor->dtype);
            tensor->unresolved |= !dim_is_number(listing.ints[i]) && !dim_is_unknown(listing.ints[i]);
        } else if (listing.reals) {
            listing.reals[i] = read_real_element(&element, tensor->dtype);
        } else {
            listing.strings[i] = place_text(&element);
        }
    }
}

static void read_layout(const struct place *field, struct tensor *tensor)
{
    if (place_given(&field[ORDER])) {
        const char *order = place_peek_text(&field[ORDER]).bytes;
        tensor->fortran_order = strcasecmp(order, "f") == 0;
        if (!tensor->fortran_order && strcasecmp(order, "c") != 0)
            place_refuse_type(&field[ORDER], "\"c\" or \"f\"");
    }
    if (place_given(&field[EMPTY]) && place_bool(&field[EMPTY])) {
        if (tensor->rank > 0)
            place_refuse(&field[EMPTY], "`empty` goes with the shape []; any other shape is empty if it has a 0");
        tensor->rank = 0;
        tensor->empty = true;
    }
}

static enum tensor_kind read_kind(const struct place *field)
{
    static const char *const kinds[] = {
        [KIND_TENSOR] = "tensor", [KIND_SEQUENCE] = "sequence", [KIND_OPTIONAL] = "optional", [KIND_MAP] = "map"};
    if (!place_given(&field[KIND]))
        return place_given(&field[ITEMS]) ? KIND_SEQUENCE : KIND_TENSOR;
    struct text name = place_peek_text(&field[KIND]);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (text_is(name, kinds[kind]))
            return (enum tensor_kind)kind;
    place_refuse_type(&field[KIND], "\"tensor\", \"sequence\", \"optional\" or \"map\"");
}

static void allow_field(const struct place *field, bool allowed, const char *owner)
{
    if (!allowed && place_given(field))
        place_refuse(field, "`%s` is only for %s; check `kind`", field->key, owner);
}

static void read_collection(const struct place *field, enum tensor_kind kind, struct tensor *tensor)
{
    struct arena *arena = field->document->arena;
    if (kind == KIND_SEQUENCE && place_given(&field[ITEMS])) {
        uint32_t count;
        const struct tensor *items = read_tensors(&field[ITEMS], tensor->dtype, false, &count);
        make_listed_sequence(arena, tensor, items, count);
    } else if (kind == KIND_SEQUENCE) {
        /* With `item` it is a sequence of maps or optionals, whose items have no dtype of their own. */
        if (place_given(&field[ITEM]))
            tensor->dtype = DTYPE_UNKNOWN;
        make_open_sequence(arena, tensor);
    } else {
        struct tensor *item = ARENA_NEW(arena, struct tensor);
        read_tensor(&field[ITEM], tensor->dtype, item);
        make_wrapper(arena, tensor, kind, item, kind == KIND_MAP ? read_dtype(&field[KEY_DTYPE]) : DTYPE_UNKNOWN);
    }
}

void read_tensor(const struct place *place, enum dtype fallback, struct tensor *tensor)
{
    tensor_start(tensor, (struct text){0});
    tensor->dtype = fallback;
    if (json_is_array(place->value)) {
        read_shape(place, tensor);
        return;
    }
    if (!json_is_object(place->value))
        place_refuse_type(place, "a tensor: a shape, or an object with `shape` and `dtype`");
    struct place field[TENSOR_FIELD_COUNT];
    place_fields(place, &tensor_fields, field);
    if (place_given(&field[NAME]))
        tensor->name = place_name(&field[NAME]);
    if (field[DTYPE].value)
        tensor->dtype = read_dtype(&field[DTYPE]);
    if (place_given(&field[SHAPE]))
        read_shape(&field[SHAPE], tensor);
    read_layout(field, tensor);
    if (place_given(&field[TRAINABLE]))
        tensor->training = place_bool(&field[TRAINABLE]) ? TRAINING_ON : TRAINING_OFF;
    enum tensor_kind kind = read_kind(field);
    allow_field(&field[VALUE], kind == KIND_TENSOR, "a plain tensor");
    allow_field(&field[ITEMS], kind == KIND_SEQUENCE, "a sequence");
    allow_field(&field[ITEM], kind != KIND_TENSOR, "an optional or a map");
    allow_field(&field[KEY_DTYPE], kind == KIND_MAP || kind == KIND_SEQUENCE, "a map");
    if (place_given(&field[VALUE]))
        read_contents(&field[VALUE], field[DTYPE].value != NULL, tensor);
    if (kind != KIND_TENSOR) {
        place_enter(place);
        read_collection(field, kind, tensor);
        place_leave(place);
    }
}

static struct tensor *read_tensors_by_name(const struct place *place, enum dtype fallback, uint32_t *count)
{
    json_t *object = place->value;
    struct tensor *tensors = ARENA_ARRAY(place->document->arena, struct tensor, json_object_size(object));
    *count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        struct place member = place_member(place, json_object_iter_key(at), json_object_iter_value(at));
        struct tensor *tensor = &tensors[(*count)++];
        struct text name = place_key(&member);
        read_tensor(&member, fallback, tensor);
        if (!name.length)
            place_refuse(&member, "this tensor needs a name");
        if (tensor->name.length && !text_equal(tensor->name, name))
            place_refuse(&member, "the tensor under `%.*s` has the name `%.*s`; give one name", TEXT_ARGS(name),
                         TEXT_ARGS(tensor->name));
        tensor->name = name;
        tensor->keyed = true;
    }
    return tensors;
}

struct tensor *read_tensors(const struct place *place, enum dtype fallback, bool need_names, uint32_t *count)
{
    if (json_is_object(place->value))
        return read_tensors_by_name(place, fallback, count);
    if (place_given(place) && !json_is_array(place->value))
        place_refuse_type(place, "a list of tensors, or an object from name to tensor");
    *count = (uint32_t)json_array_size(place->value);
    struct tensor *tensors = ARENA_ARRAY(place->document->arena, struct tensor, *count);
    for (uint32_t i = 0; i < *count; i++) {
        struct place item = place_item(place, i);
        read_tensor(&item, fallback, &tensors[i]);
        if (need_names && !tensors[i].name.length)
            place_refuse(&item, "this tensor needs a name: write {\"name\": \"x\", \"shape\": [...]}, or make the "
                                "list an object, as in {\"x\": [...]}");
    }
    return tensors;
}
