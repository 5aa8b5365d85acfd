"""The figures for choosing a tool: how many shapes each can state, and how long each takes to check a PyTorch model."""

import argparse
import contextlib
import copy
import io
import logging
import pathlib
import re
import statistics
import tempfile
from collections.abc import Callable, Sequence
from functools import partial

import onnx
import shaped
from tracing import MODELS, SIDE, cpu_time

Shapes = dict[str, Sequence[object] | None]
FUNCTIONS = {"min", "max", "Min", "Max", "Mod", "floor", "ceiling"}


def declared_shapes(model: onnx.ModelProto) -> Shapes:
    types = {value.name: value.type.tensor_type for value in (*model.graph.value_info, *model.graph.output)}
    return {
        name: [size.dim_value if size.HasField("dim_value") else size.dim_param or "unknown" for size in kind.shape.dim]
        for name, kind in types.items()
        if kind.HasField("shape")
    }


def by_shaped(model: onnx.ModelProto) -> Shapes:
    nodes = shaped.infer(model.SerializeToString())["nodes"]
    return {output["name"]: output.get("shape") for node in nodes for output in node.get("outputs", [])}


def by_onnx(model: onnx.ModelProto) -> Shapes:
    return declared_shapes(onnx.shape_inference.infer_shapes(model, data_prop=True))


def by_runtime_tool(model: onnx.ModelProto) -> Shapes:
    """Nothing, where the tool gives up."""
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    logging.disable(logging.WARNING)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(Exception),
    ):
        return declared_shapes(SymbolicShapeInference.infer_shapes(model, auto_merge=True))
    return {}


def share_stated(model: onnx.ModelProto, shapes: Shapes) -> float:
    """The share of the nodes' results whose every size is a number, or an expression of the inputs' symbols."""
    words = partial(re.findall, r"[A-Za-z_]\w*")
    spelt = [size.dim_param for value in model.graph.input for size in value.type.tensor_type.shape.dim]
    known = FUNCTIONS.union(*map(words, spelt))
    results = [shapes.get(name) for node in model.graph.node for name in node.output if name]
    return statistics.mean(shape is not None and known.issuperset(words(str(list(shape)))) for shape in results)


def compare_inference(folder: pathlib.Path) -> None:
    tools: dict[str, Callable[[onnx.ModelProto], Shapes]] = {
        "shaped": by_shaped,
        "onnx.shape_inference": by_onnx,
        "symbolic_shape_infer": by_runtime_tool,
    }
    models = [onnx.load(path, load_external_data=False) for path in sorted(folder.glob("*.onnx"))]
    for model in models:
        del model.graph.value_info[:]
    print(f"| on {len(models)} models | tensors with a whole shape | models with all of them | models with none |")
    print("| --- | ---: | ---: | ---: |")
    for name, tool in tools.items():
        shares = [share_stated(model, tool(copy.deepcopy(model))) for model in models]
        print(f"| {name} | {statistics.mean(shares):.1%} | {shares.count(1)} | {shares.count(0)} |")


def compare_checking() -> None:
    import torch
    import torchinfo
    import torchvision

    torch.set_num_threads(1)
    print("\n| CPU time, in ms | shaped.check | report.check | a meta forward | torchinfo |")
    print("| --- | ---: | ---: | ---: | ---: |")
    spec, batch = shaped.Spec(("batch", 3, "h", "w")), torch.empty(2, 3, SIDE, SIDE)
    for name in MODELS:
        model = torchvision.models.get_model(name).eval()
        with torch.no_grad():
            times = [
                cpu_time(partial(shaped.check, model, (spec,)), 5),
                cpu_time(partial(shaped.check(model, (spec,)).check, batch), 5, 1000),
                cpu_time(partial(copy.deepcopy(model).to("meta"), batch.to("meta")), 5),
                cpu_time(partial(torchinfo.summary, model, input_data=batch, verbose=0), 5),
            ]
        print(f"| {name} | " + " | ".join(f"{time * 1000:.3g}" for time in times) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, help="holds .onnx files whose inputs have free sizes")
    compare_inference(parser.parse_args().folder)
    compare_checking()
