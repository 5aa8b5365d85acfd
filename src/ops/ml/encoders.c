/* Ops that go between labels, numbers and maps. */
#include "ops/ml/ml.h"
#include "ops/onnx/flow/collection.h"

#define TYPES_LABEL (TYPE(STRING) | TYPE(INT64))

/* Strings become integers, and integers strings. */
static bool swap_label_dtype(struct op_call *call)
{
    enum dtype from = call->inputs[0]->dtype;
    call->outputs->dtype = from == DTYPE_STRING ? DTYPE_INT64 : from == DTYPE_INT64 ? DTYPE_STRING : DTYPE_UNKNOWN;
    return require_dtype(call->rule, call->inputs[0], TYPES_LABEL);
}

static bool prepare_category_mapper(struct op_call *call)
{
    return ml_require_length(call, "cats_int64s", ml_length(call, "cats_strings"), "cats_strings") &&
           swap_label_dtype(call);
}

static bool prepare_label_encoder(struct op_call *call)
{
    static const struct typed_name key_names[] = {
        {"keys_strings", DTYPE_STRING}, {"keys_int64s", DTYPE_INT64}, {"keys_floats", DTYPE_FLOAT32}, {"keys_tensor"}};
    static const struct typed_name value_names[] = {{"values_strings", DTYPE_STRING},
                                                    {"values_int64s", DTYPE_INT64},
                                                    {"values_floats", DTYPE_FLOAT32},
                                                    {"values_tensor"}};

    if (call->opset < 2 || attr_find(&call->attrs, "classes_strings"))
        return swap_label_dtype(call);
    struct typed_list keys, values;
    if (!ml_pick_list(call, key_names, COUNT_OF(key_names), &keys) ||
        !ml_pick_list(call, value_names, COUNT_OF(value_names), &values) ||
        !ml_require_length(call, values.name, keys.length, keys.name))
        return false;
    const struct tensor *x = call->inputs[0];
    if (x->dtype != DTYPE_UNKNOWN && x->dtype != keys.dtype)
        return rule_fail(call->rule, FAULT_DTYPE, "%N is %Y, but %s holds %Y", x, x->dtype, keys.name, keys.dtype);
    const struct attr_value *fallback = attr_find(&call->attrs, "default_tensor");
    if (fallback && (fallback->tensor->dtype != values.dtype || ml_length(call, "default_tensor") != 1))
        return rule_fail(call->rule, FAULT_ATTRIBUTE, "default_tensor must be one element of %Y, as in %s",
                         values.dtype, values.name);
    call->outputs->dtype = values.dtype;
    return true;
}

static bool infer_one_hot(struct op_call *call)
{
    const struct tensor *x = call->inputs[0];
    struct typed_list categories;
    if (!ml_pick_labels(call, "cats_strings", "cats_int64s", &categories) ||
        !require_dtype(call->rule, x, categories.dtype == DTYPE_STRING ? TYPE(STRING) : TYPES_FEATURE))
        return false;
    dim *dims = tensor_new_shape(call->arena, call->outputs, x->rank + 1);
    for (int axis = 0; axis < x->rank; axis++)
        dims[axis] = x->dims[axis];
    dims[x->rank] = dim_of(categories.length);
    return true;
}

/* Input 0 is a map with such keys and values. Gives the dtype of its values. */
static bool read_map(struct op_call *call, enum dtype keys, dtype_set values, enum dtype *value_dtype)
{
    const struct tensor *x = call->inputs[0];
    *value_dtype = DTYPE_UNKNOWN;
    if (value_is_unknown(x))
        return true;
    if (x->kind != KIND_MAP || x->collection->key_dtype != keys)
        return rule_fail(call->rule, FAULT_DTYPE, "%N must be a map with %Y keys", x, keys);
    struct tensor item = *x->collection->items;
    item.name = x->name;
    *value_dtype = item.dtype;
    return require_dtype(call->rule, &item, values);
}

static bool infer_cast_map(struct op_call *call)
{
    static const enum dtype targets[] = {DTYPE_FLOAT32, DTYPE_STRING, DTYPE_INT64};

    enum dtype values;
    bool sparse = text_is(attr_string(&call->attrs, "map_form"), "SPARSE");
    dim width = sparse ? dim_of(attr_int(&call->attrs, "max_map")) : dim_unknown();
    if (!read_map(call, DTYPE_INT64, TYPE(STRING) | TYPE(FLOAT32), &values) ||
        !require_at_least(call->rule, width, 1, "max_map"))
        return false;
    call->outputs->dtype = targets[attr_choice(&call->attrs, "cast_to")];
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_of(1), width));
    return true;
}

static bool infer_dict_vectorizer(struct op_call *call)
{
    struct typed_list vocabulary;
    if (!ml_pick_labels(call, "string_vocabulary", "int64_vocabulary", &vocabulary))
        return false;
    dtype_set values = TYPE(FLOAT32) | TYPE(FLOAT64) | (vocabulary.dtype == DTYPE_STRING ? TYPE(INT64) : TYPE(STRING));
    tensor_set_shape(call->arena, call->outputs, DIMS(dim_of(1), dim_of(vocabulary.length)));
    return read_map(call, vocabulary.dtype, values, &call->outputs->dtype);
}

static bool infer_zip_map(struct op_call *call)
{
    static const struct tensor score = {.dtype = DTYPE_FLOAT32};

    const struct tensor *x = call->inputs[0];
    struct typed_list labels;
    dim rows;
    if (!ml_pick_labels(call, "classlabels_strings", "classlabels_int64s", &labels) || !ml_rows(call->rule, x, &rows) ||
        !ml_require_features(call->rule, x, labels.length, "(the number of labels)"))
        return false;
    /* An unlisted sequence can describe only tensors, so the maps are listed where their number allows. */
    call->outputs->dtype = DTYPE_UNKNOWN;
    if (!dim_is_number(rows) || rows.offset > MAX_LISTED_ITEMS) {
        sequence_set_length(call->rule, call->outputs, rows, NULL);
        return true;
    }
    struct collection map = {.items = &score, .item_count = 1, .length = dim_unknown(), .key_dtype = labels.dtype};
    struct tensor item = {
        .kind = KIND_MAP, .rank = RANK_UNKNOWN, .collection = arena_copy(call->arena, &map, sizeof map)};
    struct tensor *items = ARENA_ARRAY(call->arena, struct tensor, rows.offset);
    for (int64_t i = 0; i < rows.offset; i++)
        items[i] = item;
    sequence_set_items(call->rule, call->outputs, items, rows.offset);
    return true;
}

static const struct op_def ops[] = {
    {"CastMap", .since = 1, .summary = "[1, the map's size], or [1, `max_map`] if sparse.",
     INPUTS({"X", 0, PORT_ANY_KIND | PORT_ANY_RANK}), OUTPUTS({"Y"}),
     ATTRS({"cast_to", ATTR_STRING, DEFAULT_WORD("TO_FLOAT"), .choices = "TO_FLOAT|TO_STRING|TO_INT64"},
           {"map_form", ATTR_STRING, DEFAULT_WORD("DENSE"), .choices = "DENSE|SPARSE"},
           {"max_map", ATTR_INT, DEFAULT(1)}),
     .infer = infer_cast_map},
    {"CategoryMapper", .since = 1, .summary = "The shape of `X`; strings become int64, and int64 strings.",
     INPUTS({"X", TYPES_LABEL}), OUTPUTS({"Y"}),
     ATTRS({"cats_int64s", ATTR_INTS}, {"cats_strings", ATTR_STRINGS}, {"default_int64", ATTR_INT, DEFAULT(-1)},
           {"default_string", ATTR_STRING, DEFAULT_WORD("_Unused")}),
     .prepare = prepare_category_mapper, .infer = infer_same_shape},
    {"DictVectorizer", .since = 1, .summary = "[1, the vocabulary's size], in the dtype of the map's values.",
     INPUTS({"X", 0, PORT_ANY_KIND | PORT_ANY_RANK}), OUTPUTS({"Y"}),
     ATTRS({"int64_vocabulary", ATTR_INTS}, {"string_vocabulary", ATTR_STRINGS}), .infer = infer_dict_vectorizer},
    {"LabelEncoder", .since = 1, .summary = "The shape of `X`, in the dtype of the values.",
     INPUTS({"X", TYPES_FEATURE | TYPE(INT16) | TYPE(STRING)}), OUTPUTS({"Y"}),
     ATTRS({"classes_strings", ATTR_STRINGS}, {"keys_strings", ATTR_STRINGS, .since = 2},
           {"keys_int64s", ATTR_INTS, .since = 2}, {"keys_floats", ATTR_REALS, .since = 2},
           {"keys_tensor", ATTR_TENSOR, .since = 4}, {"values_strings", ATTR_STRINGS, .since = 2},
           {"values_int64s", ATTR_INTS, .since = 2}, {"values_floats", ATTR_REALS, .since = 2},
           {"values_tensor", ATTR_TENSOR, .since = 4}, {"default_string", ATTR_STRING, DEFAULT_WORD("_Unused")},
           {"default_int64", ATTR_INT, DEFAULT(-1)}, {"default_float", ATTR_REAL, DEFAULT_REAL(-0.0), .since = 2},
           {"default_tensor", ATTR_TENSOR, .since = 4}),
     .prepare = prepare_label_encoder, .infer = infer_same_shape, .record = record_with_tables},
    {"OneHotEncoder", .since = 1, .summary = "The shape of `X` with an axis for the categories.",
     INPUTS({"X", TYPES_FEATURE | TYPE(STRING)}), OUTPUTS({"Y", DTYPE_FLOAT32}),
     ATTRS({"cats_int64s", ATTR_INTS}, {"cats_strings", ATTR_STRINGS}, {"zeros", ATTR_INT, DEFAULT(1)}),
     .infer = infer_one_hot, .record = record_with_tables},
    {"ZipMap", .since = 1, .summary = "A sequence with a map from label to score for each row.",
     INPUTS({"X", TYPE(FLOAT32), PORT_ANY_RANK}), OUTPUTS({"Z"}),
     ATTRS({"classlabels_int64s", ATTR_INTS}, {"classlabels_strings", ATTR_STRINGS}), .infer = infer_zip_map},
    {0},
};

const struct op_family ml_encoder_family = {"Labels and maps", ops};
