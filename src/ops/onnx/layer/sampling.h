/* Ops that read an image at given places. */
#ifndef SHAPED_OPS_ONNX_LAYER_SAMPLING_H
#define SHAPED_OPS_ONNX_LAYER_SAMPLING_H

#include "ops/onnx/runtime.h"

#define GRID_SAMPLE(version, grid_types, default_mode, modes)                                                          \
    ROW("GridSample", .since = (version),                                                                              \
        .summary = "`[N, C, *S]` and a grid `[N, *G, spatial axes]` give `[N, C, *G]`",                                \
        INPUTS({"X", 0, PORT_ANY_RANK}, {"grid", grid_types, PORT_ANY_RANK}),                                          \
        ATTRS({"mode", ATTR_STRING, DEFAULT_WORD(default_mode), .choices = (modes)},                                   \
              {"align_corners", ATTR_BOOL, DEFAULT(0)},                                                                \
              {"padding_mode", ATTR_STRING, DEFAULT_WORD("zeros"), .choices = "zeros|border|reflection"}),             \
        .infer = infer_grid_sample, .memory = KEEPS_INPUTS)

bool infer_grid_sample(struct op_call *call);

/* An image, regions of `columns` numbers each, and perhaps their batch indices give `[regions, C, height, width]`. */
bool crop_regions(struct op_call *call, int columns, dim height, dim width);

#endif
