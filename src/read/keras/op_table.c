#include "read/keras/op_table.h"

#define PAIR "x|x1|a y|x2|b"
#define REDUCED "axes=axis keep_dims=keepdims"

/* clang-format off */
const struct op_mapping keras_op_mappings[] = {
    /* Of two operands. */
    {"Add|add", "add", PAIR},
    {"Subtract|subtract", "subtract", PAIR},
    {"Multiply|multiply|multiply_no_nan|scalar_mul", "multiply", PAIR},
    {"Divide|TrueDivide|DivideNoNan|divide|truediv|realdiv|divide_no_nan|Arctan2|atan2|Hypot|Logaddexp|Logaddexp2|"
     "BinaryCrossentropy|Heaviside|Nextafter|Ldexp|xlogy", "divide", PAIR},
    {"FloorDivide|floor_div|floordiv", "floordiv", PAIR},
    {"Mod|floormod|mod", "floormod", PAIR},
    {"Power|pow", "pow", PAIR},
    {"Maximum|Fmax|maximum", "maximum", PAIR},
    {"Minimum|Fmin|minimum", "minimum", PAIR},
    {"squared_difference|Fmod|Gcd|Lcm|BitwiseLeftShift|BitwiseRightShift|LeftShift|RightShift", "squaredsubtract", PAIR},
    {"BitwiseAnd|bitwise_and", "bitwise_and", PAIR},
    {"BitwiseOr|bitwise_or", "bitwise_or", PAIR},
    {"BitwiseXor|bitwise_xor", "bitwise_xor", PAIR},
    {"Equal|equal", "equals", PAIR},
    {"eq", "equals", "self other"},
    {"NotEqual|not_equal", "not_equals", PAIR},
    {"ne", "not_equals", "self other"},
    {"Less|less", "less", PAIR},
    {"LessEqual|less_equal", "less_equal", PAIR},
    {"Greater|greater", "greater", PAIR},
    {"GreaterEqual|greater_equal", "greater_equal", PAIR},
    {"LogicalAnd|logical_and|Isclose", "boolean_and", PAIR},
    {"LogicalOr|logical_or", "boolean_or", PAIR},
    {"LogicalXor|logical_xor", "boolean_xor", PAIR},
    {"bias_add", "add", "value bias", "!data_format"},
    {"Where|where", "where", "condition x|x1 y|x2"},

    /* Element by element. */
    {"Cast|SaturateCast|cast|saturate_cast|convert_image_dtype|ConvertToTensor|convert_to_tensor|Array", "cast", "x",
     "+dtype"},
    {"StopGradient|stop_gradient|Copy|identity|ConvertToTensor|convert_to_tensor|Array|Conj|Conjugate|ensure_shape|"
     "dropout|Tril|Triu|band_part|NanToNum|SliceUpdate|ScatterUpdate|BitwiseNot|BitwiseInvert|RGBToHSV|HSVToRGB|"
     "GaussianBlur|AffineTransform|PerspectiveTransform|ElasticTransform|flip_left_right|flip_up_down", "identity", "x"},
    {"ZerosLike|zeros_like|EmptyLike|FullLike", "zeros_as", "x", "dtype"},
    {"OnesLike|ones_like", "ones_as", "x", "dtype"},
    {"Absolute|Abs|abs", "abs", "x"},
    {"Negative|negative", "neg", "x"},
    {"Sign|sign", "sign", "x"},
    {"Square|square", "square", "x"},
    {"Round|round|rint|Trunc|floor|ceil", "round", "x"},
    {"Relu|relu", "relu", "x"},
    {"Relu6|relu6", "relu6", "x"},
    {"Clip|clip_by_value|clip_by_norm", "clipbyvalue", "x"},
    /* These three differ only in what they keep for the backward pass. */
    {"Exp|Exp2|Expm1|Sqrt|Rsqrt|Reciprocal|Tan|exp|expm1|sqrt|rsqrt|reciprocal|tan", "exp", "x"},
    {"Tanh|Sigmoid|tanh|sigmoid", "tanh", "x"},
    {"Log|Log2|Log10|Log1p|Cbrt|Floor|Ceil|Fabs|Sin|Cos|Sinh|Cosh|Sinc|Arcsin|Arccos|Arctan|Arcsinh|Arccosh|"
     "Arctanh|Erf|Erfc|Erfinv|I0|Deg2rad|Rad2deg|SparseSigmoid|LogSigmoid|HardSigmoid|Softplus|Softsign|"
     "SoftShrink|SparsePlus|Squareplus|Silu|HardSilu|LeakyRelu|Elu|Selu|Gelu|Celu|TanhShrink|HardTanh|"
     "HardShrink|Threshold|BatchNorm|LayerNorm|RMSNorm|log|log1p|sin|cos|sinh|cosh|asin|acos|atan|asinh|acosh|"
     "atanh|erf|erfc|lgamma|log_sigmoid|softplus|softsign|silu|swish|leaky_relu|elu|selu|gelu|"
     "local_response_normalization|per_image_standardization", "gelu", "x"},
    {"Isnan|Isinf|Isfinite|Isneginf|Isposinf|Isreal|Signbit|IsIn|is_nan|is_inf|is_finite", "isnan", "x"},
    {"LogicalNot|logical_not", "boolean_not", "x"},
    {"Softmax|LogSoftmax|Sparsemax|softmax|log_softmax", "softmax", "x", "+axis"},
    {"Softmax|LogSoftmax|softmax|log_softmax", "exp", "x"},
    {"Glu", "ops.Glu", "x", "axis"},
    {"Flip|Roll|Normalize|reverse|roll|l2_normalize|sort", "ops.Flip", "x", "axis"},
    {"Fliplr|Flipud", "identity", "x"},
    {"Cumsum|Cumprod|Nancumsum|Nancumprod", "ops.Cumsum", "x", "axis dtype"},
    {"cumsum|cumprod", "ops.Flip", "x", "axis:0"},
    {"Sort", "ops.Flip", "x", "+axis"},
    {"Argsort", "ops.Cumsum", "x", "axis dtype=:int32"},
    {"argsort", "ops.Cumsum", "x", "axis:-1 dtype=:int32"},

    /* Reductions. */
    {"Sum|Prod|Nansum|Nanprod", "ops.Sum", "x", "axis keepdims dtype"},
    {"CountNonzero", "ops.Sum", "x", "axis dtype=:int32"},
    {"count_nonzero", "ops.Sum", "x", "axis keepdims dtype:int64"},
    {"reduce_sum", "reduce_sum", "x", REDUCED},
    {"reduce_prod", "reduce_prod", "x", REDUCED},
    {"Max|Amax|Nanmax|Ptp|reduce_max", "reduce_max", "x", REDUCED},
    {"Min|Amin|Nanmin|reduce_min", "reduce_min", "x", REDUCED},
    {"Mean|Nanmean|Median|Nanmedian|Average|reduce_mean", "reduce_mean", "x", REDUCED},
    {"Var|Nanvar|reduce_variance", "reduce_variance", "x", REDUCED},
    {"Std|Nanstd|reduce_std", "reduce_stdev", "x", REDUCED},
    {"Norm|norm|reduce_euclidean_norm", "reduce_norm2", "x", REDUCED},
    {"Logsumexp|reduce_logsumexp", "reduce_logsumexp", "x", REDUCED},
    {"Any|reduce_any", "reduce_any", "x", REDUCED},
    {"All|reduce_all", "reduce_all", "x", REDUCED},
    {"Argmax|Argmin|Nanargmax|Nanargmin", "argmax", "x", REDUCED " dtype=:int32"},
    {"argmax|argmin", "argmax", "x", "axes=axis|dimension:0 dtype=output_type"},
    {"Moments|moments", "ops.Moments", "x", "axes keepdims"},
    {"TopK|top_k", "ops.TopK", "x", "k"},

    /* Shapes. */
    {"shape", "shape_of", "x", "dtype=out_type:int32"},
    {"Size|size", "size", "x", "dtype=out_type:int32"},
    {"Reshape|reshape", "reshape", "x", "@shape=newshape|shape"},
    {"Ravel", "flatten", "x"},
    {"Transpose|transpose", "transpose", "x", "axes=axes|perm"},
    {"matrix_transpose", "ops.Swapaxes", "x", "axis1=:-2 axis2=:-1"},
    {"Swapaxes", "ops.Swapaxes", "x", "axis1 axis2"},
    {"Moveaxis", "ops.Moveaxis", "x", "source destination"},
    {"ExpandDims|expand_dims", "expand_dims", "x", "axes=axis"},
    {"Squeeze|squeeze", "squeeze", "x", "axes=axis"},
    {"BroadcastTo|broadcast_to", "broadcast_to", "x", "@shape"},
    {"Tile|tile", "tile", "x", "@reps=repeats|multiples"},
    {"Repeat|repeat", "repeat", "x", "@repeats axis"},
    {"Pad|pad", "pad", "x", "paddings=pad_width|paddings"},
    {"Concatenate|concat", "concat", "*xs|values", "+axis"},
    {"Concatenate", "flatten", "*xs"},
    {"Append", "concat", PAIR, "+axis"},
    {"Append", "flatten", PAIR},
    {"Stack|stack", "stack", "*x|values", "axis"},
    {"Hstack", "ops.Hstack", "*xs"},
    {"Diff", "ops.Diff", "a", "n axis"},
    {"add_n", "ops.AddN", "*inputs"},
    {"Unstack|unstack", "ops.Unstack", "x", "axis num"},
    {"Split", "ops.Split", "x", "indices_or_sections axis"},
    {"split", "ops.Split", "x", "num_or_size_splits axis"},
    {"Take", "gather", "x indices", "+axis"},
    {"Take", "ops.Take", "x indices"},
    {"gather", "gather", "params indices", "axis !batch_dims"},
    {"embedding_lookup", "gather", "params ids"},
    {"gather_nd", "gather_nd", "params indices", "!batch_dims"},
    {"TakeAlongAxis", "ops.TakeAlongAxis", "x indices", "+axis"},
    {"Slice", "slice", "x start_indices", "size=shape"},
    {"slice", "slice", "x", "@begin @size"},
    {"GetItem|getitem", "strided_slice", "x"},
    {"OneHot|one_hot", "onehot", "x", "depth=num_classes|depth axis dtype"},

    /* Products. */
    {"Matmul|matmul", "matmul", PAIR, "transpose_a=transpose_a|adjoint_a transpose_b=transpose_b|adjoint_b"},
    {"Tensordot|tensordot", "tensordot", PAIR, "axes"},
    {"Dot", "ops.Dot", PAIR},
    {"DotProductAttention", "ops.DotProductAttention", "query key value"},
    {"Einsum", "einsum", "**operands", "equation=subscripts"},

    /* Images. */
    {"Resize", "ops.Resize", "images", "size data_format"},
    {"resize", "ops.Resize", "images", "@size method:bilinear !preserve_aspect_ratio"},
    {"RGBToGrayscale|rgb_to_grayscale", "ops.RGBToGrayscale", "images", "data_format"},
    {"ExtractPatches", "ops.ExtractPatches", "images", "size strides dilation_rate padding data_format"},
    {"DepthToSpace|depth_to_space", "depth_to_space", "x", "block_size data_format:NHWC"},
    {"SpaceToDepth|space_to_depth", "space_to_depth", "x", "block_size data_format:NHWC"},
    {"MaxPool|AveragePool", "ops.MaxPool", "inputs", "pool_size strides padding data_format"},
    {0},
};
/* clang-format on */
