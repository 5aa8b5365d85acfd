#!/usr/bin/env python3
"""Hold the peak memory of the examples' trees, and of their ONNX exports, against that of their PyTorch traces.

Needs torch, torchvision, transformers, onnx and the shaped package. Prints the table of docs/cost.md; exits 1 if a
tree's peak is more than 10% from its trace's, other than in the inference of a model with skip connections.
"""

import argparse
import contextlib
import fnmatch
import json
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import example_models
import shaped
import torch
import torchvision
from torch import nn

ROOT = pathlib.Path(__file__).resolve().parent.parent
TOLERANCE = 0.1
STEPS = [None, "sgd", "momentum", "adam", "adamw"]  # None is inference
PRECISIONS = [None, "bfloat16"]

Sizes = dict[str, int]


class Input(NamedTuple):
    shape: tuple[str | int, ...]
    dtype: torch.dtype = torch.int64


class Subject(NamedTuple):
    title: str
    tree: str
    make: Callable[[], nn.Module]
    inputs: list[Input]
    small: Sizes
    large: Sizes
    tree_options: tuple[str, ...] = ()
    needs_dynamo: bool = False  # the other exporter bakes its sizes in
    # A `graph` frees a skip connection after its last reader, where the module's variable goes on holding it.
    has_skips: bool = False


class Peaks(NamedTuple):
    trace: int
    tree: int
    export: int


def images(height: str | int, width: str | int) -> list[Input]:
    return [Input(("batch", 3, height, width), torch.float32)]


TOKENS = Input(("batch", "seq"))
SUBJECTS = [
    Subject(
        "ResNet-50", "blocks/resnet50", torchvision.models.resnet50, images(224, 224), {"batch": 2}, {"batch": 256}
    ),
    Subject(
        "BERT-base",
        "blocks/bert_base",
        lambda: example_models.Bert("sdpa"),
        [TOKENS] * 3,
        {"batch": 2, "seq": 16},
        {"batch": 32, "seq": 512},
    ),
    Subject(
        "U-Net",
        "blocks/unet",
        example_models.unet,
        images("height", "width"),
        {"batch": 2, "height": 32, "width": 48},
        {"batch": 16, "height": 512, "width": 512},
        has_skips=True,
    ),
    Subject(
        "Transformer",
        "blocks/transformer",
        example_models.Transformer,
        [Input(("batch", "source_len")), Input(("batch", "target_len")), Input(("target_len",) * 2, torch.bool)],
        {"batch": 2, "source_len": 16, "target_len": 12},
        {"batch": 32, "source_len": 512, "target_len": 256},
        needs_dynamo=True,
    ),
    Subject(
        "LSTM tagger",
        "blocks/tagger",
        example_models.Tagger,
        [TOKENS],
        {"batch": 2, "seq": 16},
        {"batch": 128, "seq": 512},
    ),
    Subject(
        "Keras U-Net",
        "keras/unet",
        example_models.KerasUNet,
        images("height", "width"),
        {"batch": 2, "height": 32, "width": 48},
        {"batch": 16, "height": 512, "width": 512},
        ("--input", "image:batch,height,width,3"),
    ),
]


def write_trace(subject: Subject, model: nn.Module, path: pathlib.Path) -> None:
    specs = tuple(shaped.Spec(given.shape, given.dtype) for given in subject.inputs)
    report = shaped.check(model, specs, example=subject.small, train="sgd" if model.training else None)
    path.write_text(json.dumps(report.graph))


def write_export(subject: Subject, model: nn.Module, path: pathlib.Path) -> None:
    shapes = {f"input{i}": given.shape for i, given in enumerate(subject.inputs)}
    tensors = tuple(
        torch.zeros([subject.small[size] if isinstance(size, str) else size for size in given.shape], dtype=given.dtype)
        for given in subject.inputs
    )
    axes = {
        name: {axis: size for axis, size in enumerate(shape) if isinstance(size, str)} for name, shape in shapes.items()
    }
    settings: dict[str, Any]
    if subject.needs_dynamo:
        settings = {"dynamic_shapes": tuple(axes.values()), "optimize": not model.training, "verbose": False}
    else:
        mode = torch.onnx.TrainingMode.PRESERVE
        settings = {"dynamic_axes": axes, "do_constant_folding": not model.training, "training": mode}
    torch.onnx.export(
        model, tensors, path, input_names=list(shapes), opset_version=20, dynamo=subject.needs_dynamo, **settings
    )


def peak(program: pathlib.Path, *arguments: str | pathlib.Path) -> int:
    command = [program.resolve(), *arguments, "--json", "--include", "memory"]
    memory = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["memory"]
    if not isinstance(memory["peak"], int):
        raise SystemExit(f"{arguments}: {memory}")
    return memory["peak"]


def measure(program: pathlib.Path, subject: Subject, folder: pathlib.Path) -> dict[tuple[str, ...], Peaks]:
    """By the options of each size, step and precision."""
    model, trace, export = subject.make(), folder / "trace.json", folder / "export.onnx"
    figures = {}
    for step in STEPS:
        if step in STEPS[:2]:
            write_trace(subject, model.train(step is not None), trace)
            write_export(subject, model, export)
        for options in (
            options_for(sizes, step, amp) for sizes in (subject.small, subject.large) for amp in PRECISIONS
        ):
            figures[options] = Peaks(
                peak(program, "infer", trace, *options),
                peak(program, "block", ROOT / f"examples/{subject.tree}.json", *subject.tree_options, *options),
                peak(program, "infer", export, *options),
            )
    return figures


def options_for(sizes: Sizes, step: str | None, amp: str | None = None) -> tuple[str, ...]:
    bind = ",".join(f"{name}={size}" for name, size in sizes.items())
    return ("--bind", bind, *(("--train", step) if step else ()), *(("--amp", amp) if amp else ()))


def spread(differences: list[float]) -> str:
    ends = sorted({round(100 * min(differences)), round(100 * max(differences))})
    return " to ".join(f"{end:+d}%" if end else "0%" for end in ends)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", type=pathlib.Path, default=ROOT / "build/shaped")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the models whose title matches")
    parser.add_argument("--all", action="store_true", help="print every figure on stderr")
    arguments = parser.parse_args()
    torch.backends.mha.set_fastpath_enabled(False)  # which cannot be exported

    print("| model | large size | inference | Adam | Adam with `amp` | `/block` | ONNX export |")
    print("| --- | --- | --: | --: | --: | --- | --- |")
    agree = True
    for subject in (subject for subject in SUBJECTS if fnmatch.fnmatch(subject.title, arguments.only)):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):  # the exporter prints
            figures = measure(arguments.program, subject, pathlib.Path(folder))
        if arguments.all:
            print(*(f"{' '.join(options)}: {peaks}" for options, peaks in figures.items()), sep="\n", file=sys.stderr)
        trees = [peaks.tree / peaks.trace - 1 for peaks in figures.values()]
        exports = [peaks.export / peaks.trace - 1 for peaks in figures.values()]
        agree &= all(
            abs(difference) <= TOLERANCE
            for options, difference in zip(figures, trees, strict=True)
            if "--train" in options or not subject.has_skips
        )
        shown = [options_for(subject.large, *mode) for mode in ((None, None), ("adam", None), ("adam", "bfloat16"))]
        cells = [subject.title, "×".join(map(str, subject.large.values()))]
        cells += [f"{figures[options].trace / 2**30:.2f}" for options in shown]
        print("| " + " | ".join([*cells, spread(trees), spread(exports)]) + " |", flush=True)
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())
