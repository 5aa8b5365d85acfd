"""Everything else that users call, on a small and a large input, as first calls."""

import json
import tempfile
from collections.abc import Iterator

import onnx
from client import Client, FirstCalls, median_time
from harness import running
from models import Model, weighty_twin


def native_graph(nodes: int) -> bytes:
    layer = [("matmul", ["w"], {}), ("add", ["b"], {}), ("relu", [], {}), ("reshape", [], {"shape": ["batch", -1, 64]})]
    steps = [
        {"name": f"t{i + 1}", "op": op, "inputs": [f"t{i}", *others], "attrs": attrs}
        for i, (op, others, attrs) in enumerate(layer * (nodes // len(layer)))
    ]
    return json.dumps({"inputs": {"t0": ["batch", "seq", 64], "w": [64, 64], "b": [64]}, "nodes": steps}).encode()


def block_tree(nodes: int) -> bytes:
    layer = {
        "type": "residual",
        "children": [{"type": "conv2d", "filters": 8, "kernel": 3, "padding": 1}, {"type": "relu"}],
    }
    tree = {"type": "repeat", "times": nodes // 3, "block": layer}
    return json.dumps({"inputs": [["batch", 8, "h", "w"]], "block": tree}).encode()


def with_mistake(model: Model) -> bytes:
    """The model with a last node whose operands clash, so that the error's origin is traced back through it."""
    proto = onnx.load_from_string(model.binary)
    proto.graph.initializer.append(onnx.helper.make_tensor("odd", onnx.TensorProto.FLOAT, [7, 1], [0] * 7))
    proto.graph.node.append(onnx.helper.make_node("MatMul", [proto.graph.node[-1].output[0], "odd"], ["mistake"]))
    return bytes(proto.SerializeToString())


def with_fixable_mistake(nodes: int) -> bytes:
    """A native graph whose last node's weight is turned, so that fixes are sought and tried."""
    graph = json.loads(native_graph(nodes))
    graph["constants"] = {"head": [10, 64]}
    graph["nodes"].append({"name": "logits", "op": "matmul", "inputs": [graph["nodes"][-1]["name"], "head"]})
    return json.dumps(graph).encode()


def time_variety(model: Model, seconds: float) -> Iterator[tuple[str, float]]:
    weighty = weighty_twin(model)
    cases = [
        ("`.onnx`, default reply", "/infer", model.binary, 200),
        ("`nodes=errors`", "/infer?nodes=errors", model.binary, 200),
        ("`format=text`", "/infer?format=text", model.binary, 200),
        ("`include=values,layout,cost`", "/infer?include=values,layout,cost", model.binary, 200),
        ("`depth=2`", "/infer?depth=2", model.binary, 200),
        ("a proof for `bind=batch=1..64,seq=1..512`", "/infer?bind=batch=1..64,seq=1..512", model.binary, 200),
        ("`include=memory`", "/infer?include=memory", model.binary, 200),
        ("`train=adam&fit=24G`", "/infer?train=adam&fit=24G&bind=seq=128", model.binary, 200),
        ("`format=onnx`", "/infer?format=onnx", model.binary, 200),
        ("one error, traced to its origins", "/infer", with_mistake(model), 422),
        ("JSON, ONNX ops", "/infer", model.text, 200),
        ("JSON, native ops", "/infer", native_graph(model.nodes), 200),
        ("the same with an error, and its fix", "/infer", with_fixable_mistake(model.nodes), 422),
        ("`/block`", "/block", block_tree(model.nodes), 200),
        ("`/block`, `format=text`", "/block?format=text", block_tree(model.nodes), 200),
        ("`/block`, `train=adam`", "/block?train=adam", block_tree(model.nodes), 200),
        ("`.onnx` with 256 KiB of weights for every ten nodes", "/infer", weighty, 200),
        ("`format=weightless` on that file", "/infer?format=weightless", weighty, 200),
    ]
    with tempfile.TemporaryDirectory() as folder, running("--unix", f"{folder}/socket") as daemon:
        client = Client(daemon.port)
        for label, path, body, status in cases:
            yield label, median_time(FirstCalls(client, path, body, status), seconds)
        over_socket = FirstCalls(Client(f"{folder}/socket"), "/infer", weighty)
        yield "that file over a Unix socket", median_time(over_socket, seconds)
