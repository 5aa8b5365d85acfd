"""Write each exported architecture back with `shaped infer -o`, as it is and bound to one size, and use the result.

A written file must come out the same when it is written again, draw no warning of a stale declaration, pass ONNX's full
checker, and give the original's outputs in ONNX Runtime. One is also quantised, with none of that tool's preprocessing.
"""

import json
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from architecture import Architecture, Sizes
from architectures import ARCHITECTURES
from exports import exported, parse_arguments
from onnxruntime import quantization
from onnxruntime.tools.onnx_model_utils import make_dim_param_fixed

QUANTISED = "feature_pyramid"
SIZES_RUN = 3  # later ones may leave a tensor empty, at which the optimised runtime can end the process
Feed = dict[str, Any]


def write(program: str, source: pathlib.Path, target: pathlib.Path, sizes: Sizes) -> dict[str, Any]:
    options = ["--bind", ",".join(f"{name}={size}" for name, size in sizes.items())] if sizes else []
    command = [program, "infer", str(source), "-o", str(target), "--json", "--nodes", "errors", *options]
    return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def session_of(path: pathlib.Path) -> onnxruntime.InferenceSession:
    """With the runtime's optimisations, which fold shapes and share memory on the word of the declarations."""
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 4
    settings.intra_op_num_threads = 1
    onnxruntime.set_seed(0)
    return onnxruntime.InferenceSession(path, settings)


def feed_at(architecture: Architecture, session: onnxruntime.InferenceSession, sizes: Sizes) -> Feed:
    inputs = architecture.inputs_at(sizes)
    return {port.name: inputs[port.name].numpy() for port in session.get_inputs()}


def outputs_of(session: onnxruntime.InferenceSession, feed: Feed) -> list[Any] | None:
    try:
        return list(session.run(None, feed))
    except Exception:  # the runtime's errors have no common class
        return None


def are_alike(first: Any, second: Any) -> bool:
    """Known shapes let the runtime fuse more nodes, which moves the last bits."""
    if isinstance(first, list):
        return isinstance(second, list) and len(first) == len(second) and all(map(are_alike, first, second))
    tolerance = 1e-2 if first.dtype == np.float16 else 1e-3
    scale = float(np.abs(first[np.isfinite(first)].astype(float)).max(initial=1))
    return bool(first.shape == second.shape and np.allclose(first, second, 0, tolerance * scale, equal_nan=True))


def objection_to(path: pathlib.Path) -> str:
    try:
        onnx.checker.check_model(path, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error)
    return ""


def loads_when_static(source: pathlib.Path, sizes: Sizes) -> bool:
    """The runtime's own inference rejects a few valid models once their inputs have fixed sizes, whoever sets them."""
    model = onnx.load(source)
    for name, size in sizes.items():
        make_dim_param_fixed(model.graph, name, size)
    try:
        onnxruntime.InferenceSession(model.SerializeToString())
    except Exception:  # the runtime's errors have no common class
        return False
    return True


def faults(program: str, architecture: Architecture, source: pathlib.Path, folder: pathlib.Path) -> Iterator[str]:
    target, again = folder / "written.onnx", folder / "again.onnx"
    original = session_of(source)
    feeds = [feed_at(architecture, original, sizes) for sizes in architecture.sizes[:SIZES_RUN]]
    runs = [(feed, outputs_of(original, feed)) for feed in feeds]
    symbols = write(program, source, target, {}).get("symbols", {})
    bound = {name: size for name, size in architecture.sizes[0].items() if name in symbols}
    for label, sizes, its_runs in (("as it is", {}, runs), (f"bound to {bound}", bound, runs[:1])):
        write(program, source, target, sizes)
        warnings = write(program, target, again, {}).get("warnings", [])
        yield from (f"{label}: {warning['message']}" for warning in warnings if warning["code"] == "stale_declaration")
        if target.read_bytes() != again.read_bytes():
            yield f"{label}: writing it again changes it"
        if (objection := objection_to(target)) and not objection_to(source):
            yield f"{label}: {objection}"
        try:
            session = session_of(target)
        except Exception as error:  # the runtime's errors have no common class
            if loads_when_static(source, sizes):
                yield f"{label}: {error}"
            continue
        for feed, wanted in its_runs:
            if wanted is not None and not are_alike(wanted, outputs_of(session, feed)):
                yield f"{label}: other outputs for {[value.shape for value in feed.values()]}"


class Samples(quantization.CalibrationDataReader):
    def __init__(self, feeds: list[Feed]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self.feeds, None)


def quantising_faults(program: str, source: pathlib.Path, folder: pathlib.Path) -> Iterator[str]:
    architecture, target, quantised = ARCHITECTURES[QUANTISED], folder / "written.onnx", folder / "quantised.onnx"
    write(program, source, target, {})
    session = session_of(target)
    feed = feed_at(architecture, session, architecture.sizes[0])
    quantization.quantize_static(target, quantised, Samples([feed]))
    nodes = onnx.load(quantised).graph.node
    dequantised = {node.output[0] for node in nodes if node.op_type == "DequantizeLinear"}
    convolutions = [node for node in nodes if node.op_type == "Conv"]
    if not convolutions or not all(dequantised.issuperset(node.input) for node in convolutions):
        yield "quantize_static leaves a convolution in float"
    shapes = [[value.shape for value in each.run(None, feed)] for each in (session, session_of(quantised))]
    if shapes[0] != shapes[1]:
        yield f"once quantised, it gives {shapes[1]} for {shapes[0]}"


def main() -> int:
    arguments = parse_arguments(__doc__)
    right = 0
    for name, source in exported(arguments.folder, arguments.names):
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            fault = next(faults(arguments.program, ARCHITECTURES[name], source, pathlib.Path(folder)), None)
            if name == QUANTISED:
                fault = fault or next(quantising_faults(arguments.program, source, pathlib.Path(folder)), None)
        right += fault is None
        print(f"wrong   {name}: {fault}" if fault else f"written {name}", flush=True)
    print(f"{right} of {len(arguments.names)} are written rightly")
    return int(right < len(arguments.names))


if __name__ == "__main__":
    sys.exit(main())
