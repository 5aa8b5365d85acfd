"""Writes unet.onnx beside this file: a narrow U-Net of four levels, with zero weights and a free image size."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTHS = [2, 4, 6, 8]
CLASSES = 2


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def node(self, op: str, name: str, inputs: list[str], **attributes: int | list[int]) -> str:
        node = helper.make_node(op, inputs, [name], name)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return name

    def weight(self, layer: str, *shape: int) -> str:
        name = f"{layer}.weight"
        self.weights.append(numpy_helper.from_array(np.zeros(shape, np.float32), name))
        return name

    def conv_relu(self, level: str, x: str, channels: int, filters: int) -> str:
        weight = self.weight(f"{level}/conv", filters, channels, 3, 3)
        x = self.node("Conv", f"{level}/conv", [x, weight], pads=[1, 1, 1, 1])
        return self.node("Relu", f"{level}/relu", [x])


def unet() -> onnx.ModelProto:
    net = Builder()
    x, channels = "image", 3
    skips = []
    for level, width in enumerate(WIDTHS, 1):
        skip = net.conv_relu(f"down{level}", x, channels, width)
        skips.append((level, skip, width))
        x, channels = net.node("MaxPool", f"down{level}/pool", [skip], kernel_shape=[2, 2], strides=[2, 2]), width
    x = net.conv_relu("bottom", x, channels, channels)
    for level, skip, width in reversed(skips):
        weight = net.weight(f"up{level}/grow", channels, width, 2, 2)
        x = net.node("ConvTranspose", f"up{level}/grow", [x, weight], strides=[2, 2])
        x = net.node("Concat", f"up{level}/concat", [skip, x], axis=1)
        x, channels = net.conv_relu(f"up{level}", x, 2 * width, width), width
    x = net.node("Conv", "mask", [x, net.weight("mask", CLASSES, channels, 1, 1)])

    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, "height", "width"])
    mask = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["batch", CLASSES, "height", "width"])
    graph = helper.make_graph(net.nodes, "unet", [image], [mask], net.weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


if __name__ == "__main__":
    model = unet()
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, Path(__file__).with_name("unet.onnx"))
