"""A graph as tf2onnx writes them: channels last, SAME padding, and sizes computed in int32."""

import onnx
import onnx.parser
from architecture import Architecture
from idioms import PICTURE_SIZES

TEXT = """
<ir_version: 8, opset_import: ["": 15]>
segmenter (float[batch, height, width, 3] image) => (float[] y)
<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] three = {3}, int32[1] rest = {-1},
 int32[1] depth = {3}, int32[2] twos = {2, 2}, int64[4] kernel = {3, 3, 3, 3}, int32[2] none = {0, 0},
 int32 first = {0}, int32 unit = {1}, int32[2] inner = {1, 2}>
{
    w = ConstantOfShape(kernel)
    planar = Transpose<perm = [0, 3, 1, 2]>(image)
    half = Conv<auto_pad = "SAME_UPPER", strides = [2, 2]>(planar, w)
    quarter = MaxPool<auto_pad = "SAME_UPPER", kernel_shape = [3, 3], strides = [2, 2]>(half)
    small = Transpose<perm = [0, 2, 3, 1]>(quarter)
    wide_shape = Shape(small)
    shape = Cast<to = 6>(wide_shape)
    size = Slice(shape, one, three, zero)

    odd = Mod(size, twos)
    missing = Sub(twos, odd)
    extra = Mod(missing, twos)
    before = Unsqueeze(none, one)
    after = Unsqueeze(extra, one)
    pairs = Concat<axis = 1>(before, after)
    edge = Unsqueeze(none, zero)
    paddings = Concat<axis = 0>(edge, pairs, edge)
    sides = Transpose(paddings)
    flat = Cast<to = 7>(rest)
    narrow_pads = Reshape(sides, flat)
    pads = Cast<to = 7>(narrow_pads)
    padded = Pad(small, pads)
    leading = Transpose<perm = [3, 0, 1, 2]>(padded)
    blocks = SpaceToDepth<blocksize = 2>(leading)

    free = Gather(shape, inner)
    area = ReduceProd<keepdims = 1>(free)
    narrow_rows = Concat<axis = 0>(rest, area, depth)
    rows = Cast<to = 7>(narrow_rows)
    tokens = Reshape(small, rows)
    float_size = Cast<to = 1>(size)
    float_twos = Cast<to = 1>(twos)
    float_double = Mul(float_size, float_twos)
    double = Cast<to = 6>(float_double)
    wide_double = Cast<to = 7>(double)
    planar_shape = Shape(quarter)
    kept = Slice(planar_shape, zero, two)
    sizes = Concat<axis = 0>(kept, wide_double)
    up = Resize<mode = "nearest">(quarter, , , sizes)
    merged = Add(up, half)
    count = Squeeze(area, zero)
    positions = Range(first, count, unit)
    ordered = Gather<axis = 1>(tokens, positions)
    y = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2, 2]>(merged, w)
}
"""

CHANNELS_LAST = Architecture(
    lambda: onnx.parser.parse_model(TEXT), {"image": ("batch", "height", "width", 3)}, PICTURE_SIZES
)
