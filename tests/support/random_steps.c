/* The steps that a random graph is grown from. Each draws on a line of its own, as C leaves the order of arguments open
 * and a seed must give the same graph under any compiler. */
#include <stdbool.h>

#include "support/random_graph.h"

#define DRAW(least, most) graph_draw(graph, least, most)
#define TEXT(...) graph_text(graph, __VA_ARGS__)
#define PICK(...)                                                                                                      \
    pick(graph, (const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

static const char *pick(struct random_graph *graph, const char *const *choices, size_t count)
{
    return choices[DRAW(0, (int)count - 1)];
}

static const char *draw_list(struct random_graph *graph, int count, int least, int most)
{
    const char *list = "";
    for (int i = 0; i < count; i++)
        list = TEXT("%s%s%d", list, i ? "," : "", DRAW(least, most));
    return list;
}

static const char *ints(struct random_graph *graph, int count, const char *list)
{
    return graph_constant(graph, TEXT("'dtype':'int64','shape':[%d],'value':[%s]", count, list));
}

static const char *draw_int(struct random_graph *graph, int least, int most)
{
    return ints(graph, 1, draw_list(graph, 1, least, most));
}

static const char *binary(struct random_graph *graph, const char *op, const char *a, const char *b)
{
    return graph_node(graph, op, TEXT("%s,%s", a, b), "");
}

static const struct sample *any_sample(struct random_graph *graph)
{
    return &graph->samples[DRAW(0, graph->sample_count - 1)];
}

static const char *size_of(struct random_graph *graph, const char *x, int axis)
{
    return graph_node(graph, "Shape", x, TEXT("'start':%d,'end':%d", axis, axis + 1));
}

/* An int64 [1] that is computed from sizes. */
static const char *draw_size(struct random_graph *graph, int depth)
{
    if (depth == 0 || DRAW(0, 3) == 0) {
        const struct sample *x = any_sample(graph);
        return size_of(graph, x->name, DRAW(0, x->rank - 1));
    }
    const char *a = draw_size(graph, depth - 1);
    if (DRAW(0, 7) == 0) {
        const char *real = graph_node(graph, "Cast", a, "'to':1");
        const char *factor = graph_constant(graph, TEXT("'shape':[],'value':[%s]", PICK("0.5", "1.5", "2", "3", "4")));
        real = binary(graph, PICK("Mul", "Div"), real, factor);
        return graph_node(graph, "Cast", graph_node(graph, PICK("Floor", "Ceil", "Identity"), real, ""), "'to':7");
    }
    if (DRAW(0, 5) == 0) {
        /* The native ops allow a divisor of 0, so they know no value where it might be. */
        const char *divisor = DRAW(0, 1) ? draw_int(graph, 1, 5) : size_of(graph, graph->samples[0].name, 0);
        return binary(graph, PICK("floordiv", "floormod"), a, divisor);
    }
    const char *b = DRAW(0, 2) ? draw_int(graph, 1, 5) : draw_size(graph, depth - 1);
    if (DRAW(0, 9) == 0) {
        const char *test = binary(graph, PICK("Less", "Equal", "GreaterOrEqual"), a, b);
        return graph_node(graph, "Where", TEXT("%s,%s,%s", test, draw_size(graph, 0), b), "");
    }
    return binary(graph, PICK("Add", "Sub", "Sub", "Mul", "Div", "Div", "Mod", "Min", "Max"), a, b);
}

static const char *draw_amount(struct random_graph *graph, int least, int most)
{
    return DRAW(0, 1) ? draw_int(graph, least, most) : draw_size(graph, 2);
}

static const char *onnx_window(struct random_graph *graph, const struct sample *x)
{
    int rank = x->rank - 2;
    if (rank < 1)
        return NULL;
    const char *kernel = draw_list(graph, rank, 1, 4), *strides = draw_list(graph, rank, 1, 3);
    const char *dilations = draw_list(graph, rank, 1, DRAW(1, 2));
    const char *padding = DRAW(0, 3) ? TEXT("'pads':[%s]", draw_list(graph, 2 * rank, 0, DRAW(0, 2)))
                                     : TEXT("'auto_pad':'%s'", PICK("SAME_UPPER", "VALID"));
    const char *attrs =
        TEXT("'kernel_shape':[%s],'strides':[%s],'dilations':[%s],%s", kernel, strides, dilations, padding);
    if (DRAW(0, 1)) {
        attrs = TEXT("%s,'ceil_mode':%d", attrs, DRAW(0, 1));
        return graph_node(graph, PICK("MaxPool", "AveragePool"), x->name, attrs);
    }
    const char *weights = graph_constant(graph, TEXT("'shape':[%d,%d,%s]", x->sizes[1], x->sizes[1], kernel));
    return graph_node(graph, PICK("Conv", "Conv", "ConvTranspose"), TEXT("%s,%s", x->name, weights), attrs);
}

static const char *native_image(struct random_graph *graph, const struct sample *x)
{
    if (x->rank != 4)
        return NULL;
    const char *kernel = draw_list(graph, 2, 1, 4), *strides = draw_list(graph, 2, 1, 3);
    const char *attrs = TEXT("'strides':[%s],'padding':%s", strides, PICK("'same'", "'valid'", "1"));
    switch (DRAW(0, 4)) {
    case 0:
        return graph_node(graph, "maxpool2d", x->name, TEXT("'kernel':[%s],%s", kernel, attrs));
    case 1:
        return graph_node(graph, "upsampling2d", x->name, "");
    case 2:
        return graph_node(graph, PICK("space_to_depth", "depth_to_space"), x->name, "'block_size':2");
    default: {
        const char *weights = graph_constant(graph, TEXT("'shape':[%s,%d,%d]", kernel, x->sizes[1], x->sizes[1]));
        return graph_node(graph, PICK("conv2d", "deconv2d"), TEXT("%s,%s", x->name, weights), attrs);
    }
    }
}

static const char *slice(struct random_graph *graph, const struct sample *x)
{
    const char *start = draw_amount(graph, -6, 6);
    const char *end =
        DRAW(0, 2) ? draw_amount(graph, -6, 12) : ints(graph, 1, PICK("9223372036854775807", "-9223372036854775807"));
    const char *step = ints(graph, 1, PICK("1", "1", "1", "2", "3", "-1", "-2"));
    if (DRAW(0, 3) == 0)
        return graph_node(graph, "strided_slice", TEXT("%s,%s,%s,%s", x->name, start, end, step), "");
    return graph_node(graph, "Slice",
                      TEXT("%s,%s,%s,%s,%s", x->name, start, end, draw_int(graph, 0, x->rank - 1), step), "");
}

static const char *pad(struct random_graph *graph, const struct sample *x)
{
    const char *before = draw_int(graph, -2, 3), *after = draw_amount(graph, -2, 3);
    const char *pads = graph_node(graph, "Concat", TEXT("%s,%s", before, after), "'axis':0");
    const char *inputs = TEXT("%s,%s,,%s", x->name, pads, draw_int(graph, 0, x->rank - 1));
    return graph_node(graph, "Pad", inputs, TEXT("'mode':'%s'", PICK("constant", "constant", "edge", "reflect")));
}

/* A shape of `rank` sizes, with `marker` at one place. */
static const char *draw_shape(struct random_graph *graph, const struct sample *x, int rank, const char *marker)
{
    const char *parts = "";
    for (int axis = 0, marked = DRAW(0, rank); axis < rank; axis++) {
        const char *part = axis == marked                 ? ints(graph, 1, marker)
                           : axis < x->rank && DRAW(0, 1) ? size_of(graph, x->name, axis)
                                                          : draw_amount(graph, 1, 4);
        parts = TEXT("%s%s%s", parts, axis ? "," : "", part);
    }
    return graph_node(graph, "Concat", parts, "'axis':0");
}

static const char *reshape(struct random_graph *graph, const struct sample *x)
{
    const char *shape = draw_shape(graph, x, DRAW(1, 4), "-1");
    return binary(graph, PICK("Reshape", "Reshape", "reshape"), x->name, shape);
}

static const char *grow(struct random_graph *graph, const struct sample *x)
{
    const char *shape = draw_shape(graph, x, x->rank, "1");
    if (DRAW(0, 4) == 0)
        return graph_node(graph, PICK("ConstantOfShape", "fill"), shape, "");
    return binary(graph, PICK("Expand", "Tile", "tile", "broadcast_to"), x->name, shape);
}

static const char *resize(struct random_graph *graph, const struct sample *x)
{
    const char *axes = TEXT("'axes':[%d]", DRAW(0, x->rank - 1));
    if (DRAW(0, 2) == 0)
        return graph_node(graph, "Resize", TEXT("%s,,,%s", x->name, draw_size(graph, 2)), axes);
    const char *scales = TEXT("'shape':[1],'value':[%s]", PICK("2", "0.5", "1.5", "0.6", "3", "0.25"));
    return graph_node(graph, "Resize", TEXT("%s,,%s", x->name, graph_constant(graph, scales)), axes);
}

static const char *join(struct random_graph *graph, const struct sample *x)
{
    const char *inputs = TEXT("%s,%s", x->name, any_sample(graph)->name);
    if (DRAW(0, 1))
        return graph_node(graph, PICK("Add", "Add", "multiply", "MatMul", "matmul", "reshapeas"), inputs, "");
    const char *axis = TEXT("'axis':%d", DRAW(0, x->rank - 1));
    return graph_node(graph, PICK("Concat", "Concat", "concat", "stack"), inputs, axis);
}

static const char *along_axis(struct random_graph *graph, const struct sample *x)
{
    const char *axis = draw_list(graph, 1, 0, x->rank - 1), *attr = TEXT("'axis':%s", axis);
    switch (DRAW(0, 6)) {
    case 0:
        return graph_node(graph, PICK("Flatten", "flatten_2d", "reduce_max", "squeeze"), x->name, attr);
    case 1:
        return binary(graph, PICK("ReduceSum", "ReduceMax", "Unsqueeze", "Squeeze"), x->name, ints(graph, 1, axis));
    case 2:
        return graph_node(graph, PICK("Transpose", "permute"), x->name, "");
    case 3:
        return graph_node(graph, "split", x->name, TEXT("%s,'num_splits':%d", attr, DRAW(2, 3)));
    case 4:
        return graph_node(graph, "TopK", TEXT("%s,%s", x->name, draw_amount(graph, 1, 4)), attr);
    case 5:
        return graph_node(graph, "Gather", TEXT("%s,%s", x->name, draw_amount(graph, -4, 4)), attr);
    default: {
        const char *start = draw_int(graph, 0, 2), *limit = draw_size(graph, 2), *delta = draw_int(graph, 1, 3);
        const char *indices = graph_node(graph, "range", TEXT("%s,%s,%s", start, limit, delta), "");
        return graph_node(graph, "Gather", TEXT("%s,%s", x->name, indices), attr);
    }
    }
}

static const char *chunks(struct random_graph *graph, const struct sample *x)
{
    const char *axis = TEXT("'axis':%d", DRAW(0, x->rank - 1));
    const char *size = graph_node(graph, "Squeeze", draw_amount(graph, 1, 4), "");
    const char *pieces = graph_node(graph, "SplitToSequence", TEXT("%s,%s", x->name, size), axis);
    if (DRAW(0, 1))
        return binary(graph, "SequenceAt", pieces, draw_amount(graph, -2, 2));
    return graph_node(graph, "ConcatFromSequence", pieces, TEXT("%s,'new_axis':%d", axis, DRAW(0, 1)));
}

static const char *plain_step(struct random_graph *graph, const struct sample *x)
{
    static const char *(*const steps[])(struct random_graph *, const struct sample *) = {
        onnx_window, onnx_window, native_image, slice, slice, pad,        reshape,    reshape,
        grow,        resize,      join,         join,  join,  along_axis, along_axis, chunks,
    };
    return steps[DRAW(0, sizeof steps / sizeof *steps - 1)](graph, x);
}

/* A graph of one step on x. `inputs` is the inside of its list of them, and `outputs` goes before the step's result. */
static json_t *subgraph(struct random_graph *graph, const struct sample *x, const char *inputs, const char *outputs)
{
    json_t *outer = graph->nodes, *inner = graph->nodes = json_array();
    const char *result = plain_step(graph, x);
    result = graph_node(graph, "Identity", result ? result : x->name, "");
    graph->nodes = outer;
    json_t *body = graph_json(TEXT("{'inputs':[%s],'outputs':[%s'%s']}", inputs, outputs, result));
    json_object_set_new(body, "nodes", inner);
    return body;
}

static void set_last_attr(struct random_graph *graph, const char *name, json_t *value)
{
    json_t *node = json_array_get(graph->nodes, json_array_size(graph->nodes) - 1);
    json_object_set_new(json_object_get(node, "attrs"), name, value);
}

static const char *branch(struct random_graph *graph, const struct sample *x)
{
    const char *size = draw_size(graph, 1), *bound = draw_amount(graph, 0, 8);
    const char *result = graph_node(graph, "If", binary(graph, PICK("Less", "Equal", "Greater"), size, bound), "");
    set_last_attr(graph, "then_branch", subgraph(graph, x, "", ""));
    set_last_attr(graph, "else_branch", subgraph(graph, x, "", ""));
    return result;
}

static const char *loop(struct random_graph *graph, const struct sample *x)
{
    struct sample carried = *x;
    carried.name = TEXT("v%d", graph->name_count++);
    const char *result = graph_node(graph, "Loop", TEXT("%s,,%s", draw_amount(graph, 0, 12), x->name), "");
    const char *inputs =
        TEXT("{'name':'turn','shape':[]},{'name':'go','shape':[]},{'name':'%s','shape':null}", carried.name);
    set_last_attr(graph, "body", subgraph(graph, &carried, inputs, "'go',"));
    return result;
}

const char *random_step(struct random_graph *graph, const struct sample *x)
{
    int kind = DRAW(0, 19);
    return kind == 0 ? branch(graph, x) : kind == 1 ? loop(graph, x) : plain_step(graph, x);
}
