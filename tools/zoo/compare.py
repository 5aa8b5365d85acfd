"""Export each architecture, run it in ONNX Runtime at several sizes, and hold shaped's answers against every tensor.

exact: every dimension is an expression with the real value, and every size that fails breaks a constraint.
open: nothing false, but a size was left to a generated symbol, is too long to read, or an assumption leaves out an
ordinary size that runs. Outside the assumptions, only the answer under `bind` is judged.
missed: a size that fails was accepted.
wrong: a false shape, dtype or constraint, or two sizes behind one generated symbol.
"""

import collections
import json
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
from architecture import Architecture, Sizes
from architectures import ARCHITECTURES
from exports import exported, parse_arguments

VERDICTS = ["exact", "open", "missed", "wrong"]
DATA_DEPENDENT_OPS = {"NonZero", "NonMaxSuppression", "Unique", "Compress"}
# No expression gives these models' sizes: see docs/accuracy.md.
KNOWN_LIMITS = {"dpt": "missed"} | dict.fromkeys(["retinanet", "fcos", "mask_rcnn", "keypoint_rcnn"], "open")
ORDINARY_SIZES = range(2, 1 << 16)
LONGEST_DIMENSION = 300
Tensors = dict[str, tuple[str, list[int]]]


def real_runs(architecture: Architecture, model: onnx.ModelProto) -> list[tuple[Sizes, Tensors | None]]:
    names = [name for node in model.graph.node for name in node.output if name]
    del model.graph.value_info[:], model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings.log_severity_level = 4
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)

    def run(sizes: Sizes, token: int) -> Tensors | None:
        feed = architecture.inputs_at(sizes, token)
        try:
            values = session.run(names, {port.name: feed[port.name].numpy() for port in session.get_inputs()})
        except Exception:  # the runtime's errors have no common class
            return None
        pairs = zip(names, values, strict=True)
        return {name: (v.dtype.name, list(v.shape)) for name, v in pairs if isinstance(v, np.ndarray)}

    # Some models count positions without the padding, so a length fails only if it fails as all padding too.
    return [(sizes, run(sizes, 1) or run(sizes, 0)) for sizes in architecture.sizes]


def data_dependent(model: onnx.ModelProto, sized_by: str | None) -> set[str]:
    tainted: set[str] = set()
    for node in model.graph.node:
        if node.op_type in (*DATA_DEPENDENT_OPS, sized_by) or tainted.intersection(node.input):
            tainted.update(node.output)
    return tainted


def value_of(expression: int | str, sizes: Sizes) -> int | None:
    """None if it names a generated symbol."""
    if isinstance(expression, int):
        return expression
    if not re.fullmatch(r"[\w\s()+*/%,<>=!-]+", expression):
        raise ValueError(f"outside the grammar: {expression}")
    try:
        return int(eval(expression, {"__builtins__": {}, "min": min, "max": max}, sizes))
    except NameError:
        return None


def judge(reply: dict[str, Any], sizes: Sizes, real: Tensors | None, lenient: set[str]) -> Iterator[tuple[str, str]]:
    broken = [item["expr"] for item in reply.get("assumptions", []) if value_of(item["expr"], sizes) == 0]
    if broken:
        if real is not None and all(size in ORDINARY_SIZES for name, size in sizes.items() if name != "batch"):
            yield "open", f"it runs, but the answer assumes {broken[0]}"
        return
    objections = [error["message"] for error in reply["errors"]]
    objections += [item["expr"] for item in reply["constraints"] if value_of(item["expr"], sizes) == 0]
    if real is None:
        if not objections:
            yield "missed", "it cannot run"
        return
    if objections:
        yield "wrong", f"it runs, but: {objections[0]}"
        return
    found = {tensor["name"]: tensor for node in reply["nodes"] for tensor in node["outputs"]}
    generated: Sizes = {}
    for name, (dtype, shape) in real.items():
        tensor = found[name]
        for size, real_size in zip(tensor["shape"] or [], shape, strict=False):
            if re.fullmatch(r"_\d+", str(size)):
                generated.setdefault(size, real_size)
        values = None if tensor["shape"] is None else [value_of(size, sizes | generated) for size in tensor["shape"]]
        story = f"{name} is {tensor['dtype']} {tensor['shape']}, really {dtype} {shape}"
        if tensor["dtype"] not in (dtype, None) or (
            values is not None
            and (len(values) != len(shape) or any(v not in (None, n) for v, n in zip(values, shape, strict=True)))
        ):
            yield "wrong", story
        elif name not in lenient and (values is None or any(value_of(size, sizes) is None for size in tensor["shape"])):
            yield "open", story


def infer(program: str, path: pathlib.Path, sizes: Sizes) -> dict[str, Any]:
    options = ["--bind", ",".join(f"{name}={size}" for name, size in sizes.items())] if sizes else []
    done = subprocess.run([program, "infer", str(path), "--json", *options], capture_output=True, check=False)
    return dict(json.loads(done.stdout))


def score(program: str, architecture: Architecture, path: pathlib.Path) -> tuple[str, str]:
    model = onnx.load(path)
    lenient = data_dependent(model, architecture.sized_by)
    symbolic = infer(program, path, {})
    findings = []
    runs = real_runs(architecture, model)
    if runs[0][1] is None:
        raise ValueError(f"{path} does not run even at the sizes that it was exported with")
    for sizes, real in runs:
        used = {name: size for name, size in sizes.items() if name in symbolic.get("symbols", {})}
        for reply, label in ((symbolic, "at"), (infer(program, path, used), "bound to")):
            findings += [(verdict, f"{why} {label} {sizes}") for verdict, why in judge(reply, sizes, real, lenient)]
    shapes = [tensor.get("shape") or [] for node in symbolic["nodes"] for tensor in node["outputs"]]
    longest = max(len(str(size)) for shape in shapes for size in shape)
    if longest > LONGEST_DIMENSION:
        findings.append(("open", f"a dimension has {longest} characters"))
    summary = (
        f"{len(symbolic['nodes'])} nodes, runs at {sum(real is not None for _, real in runs)} of {len(runs)} sizes, "
        f"{len(symbolic['constraints'])} constraints, dimensions of up to {longest} characters"
    )
    return max(findings, key=lambda finding: VERDICTS.index(finding[0]), default=("exact", summary))


def main() -> int:
    arguments = parse_arguments(__doc__)
    counts: collections.Counter[str] = collections.Counter()
    failed = False
    for name, path in exported(arguments.folder, arguments.names):
        verdict, why = score(arguments.program, ARCHITECTURES[name], path)
        counts[verdict] += 1
        failed |= verdict not in ("exact", KNOWN_LIMITS.get(name))
        print(f"{verdict:6} {name}: {why}", flush=True)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
