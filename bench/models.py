"""The models to time, each as a .onnx body without its weights and as the same graph in JSON."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import onnx

LARGEST_KEPT = 64  # elements; shape arithmetic reads tensors up to this size


@dataclass
class Model:
    name: str
    nodes: int
    binary: bytes
    has_free_image_size: bool
    path: Path | None = None  # of the whole file

    @property
    def weight_bytes(self) -> int:
        return self.path.stat().st_size - len(self.binary) if self.path else 0

    @cached_property
    def text(self) -> bytes:
        proto = onnx.load_from_string(self.binary)
        body = {"opset": {opset.domain: opset.version for opset in proto.opset_import}} | as_json(proto.graph)
        return json.dumps(body, separators=(",", ":")).encode()


def drop_weights(graph: onnx.GraphProto) -> None:
    """So that neither side is timed on copying them."""
    for tensor in graph.initializer:
        if tensor.raw_data and math.prod(tensor.dims) > LARGEST_KEPT:
            onnx.external_data_helper.set_external_data(tensor, "weights")
            tensor.ClearField("raw_data")


def dtype_of(code: int) -> str:
    return "string" if code == onnx.TensorProto.STRING else str(onnx.helper.tensor_dtype_to_np_dtype(code).name)


def as_json(item: Any) -> Any:
    match item:
        case onnx.TensorProto():
            fields = {"dtype": dtype_of(item.data_type), "shape": list(item.dims)}
            if item.external_data or math.prod(item.dims) > LARGEST_KEPT:
                return fields
            return fields | {"value": as_json(onnx.numpy_helper.to_array(item).ravel().tolist())}
        case onnx.ValueInfoProto():
            tensor = item.type.tensor_type
            dims = [
                size.dim_value if size.HasField("dim_value") else size.dim_param or None for size in tensor.shape.dim
            ]
            typed = {"dtype": dtype_of(tensor.elem_type)} if tensor.elem_type else {}
            return {"name": item.name, **typed, "shape": dims if tensor.HasField("shape") else None}
        case onnx.NodeProto():
            attrs = {attr.name: as_json(onnx.helper.get_attribute_value(attr)) for attr in item.attribute}
            node = {"name": item.name, "op": item.op_type, "domain": item.domain, "attrs": attrs}
            return {"inputs": list(item.input), "outputs": list(item.output)} | {k: v for k, v in node.items() if v}
        case onnx.GraphProto():
            constants = {tensor.name: {"name": tensor.name} | as_json(tensor) for tensor in item.initializer}
            return {
                "inputs": [as_json(value) for value in item.input if value.name not in constants],
                "constants": list(constants.values()),
                "nodes": as_json(list(item.node)),
                "outputs": [value.name for value in item.output],
            }
        case list():
            return [as_json(each) for each in item]
        case bytes():
            return item.decode()
    return str(item) if isinstance(item, float) and not math.isfinite(item) else item


def is_free_image(value: onnx.ValueInfoProto) -> bool:
    sizes = value.type.tensor_type.shape.dim
    return len(sizes) == 4 and not sizes[2].HasField("dim_value")


def model_from(name: str, proto: onnx.ModelProto, path: Path | None = None) -> Model:
    drop_weights(proto.graph)
    graph = proto.graph
    return Model(name, len(graph.node), proto.SerializeToString(), any(map(is_free_image, graph.input)), path)


def load_models(paths: list[Path]) -> list[Model]:
    models = [model_from(path.stem, onnx.load(path, load_external_data=False), path) for path in paths]
    return sorted(models, key=lambda model: model.nodes)


def layered_model(nodes: int, weight_side: int = 0) -> onnx.ModelProto:
    """Layers of ten nodes that reshape by a computed shape, as exports do. With `weight_side`, it holds weights."""
    make, float32, int64 = onnx.helper, onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
    side = weight_side or 64
    graph = make.make_graph([], "layers", [make.make_tensor_value_info("/0/in", float32, ["batch", "seq", side])], [])
    graph.initializer.extend(make.make_tensor(name, int64, [1], [n]) for name, n in [("zero", 0), ("rest", -1)])
    for layer in range(nodes // 10):
        steps: list[tuple[str, list[str], str, dict[str, Any]]] = [
            ("MatMul", ["in", "weight"], "product", {}),
            ("Shape", ["in"], "shape", {}),
            ("Gather", ["shape", "zero"], "batch", {}),
            ("Concat", ["batch", "rest"], "target", {"axis": 0}),
            ("Reshape", ["product", "target"], "flat", {}),
            ("Softmax", ["flat"], "weighed", {"axis": -1}),
            ("Reshape", ["weighed", "shape"], "restored", {}),
            ("Transpose", ["restored"], "turned", {"perm": [0, 2, 1]}),
            ("Transpose", ["turned"], "back", {"perm": [0, 2, 1]}),
            ("Add", ["in", "back"], "out", {}),
        ]
        weight = onnx.TensorProto(name=f"/{layer}/weight", data_type=float32, dims=[side, side])
        weight.raw_data = bytes(4 * side * side)
        graph.initializer.append(weight)
        for op, inputs, output, attrs in steps:
            names = [name if name in ("zero", "rest") else f"/{layer}/{name}" for name in inputs]
            made = f"/{layer + 1}/in" if output == "out" else f"/{layer}/{output}"
            graph.node.append(make.make_node(op, names, [made], f"/{layer}/{op}_{output}", **attrs))
    return make.make_model(graph, opset_imports=[make.make_opsetid("", 17)])


def weighty_twin(model: Model) -> bytes:
    """A layered model of as many nodes, with 256 KiB of weights for every ten."""
    return bytes(layered_model(model.nodes, 256).SerializeToString())
