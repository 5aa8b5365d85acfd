#!/usr/bin/env python3
"""Hold `include=cost` against PyTorch's FlopCounterMode, through /block and through /infer on an ONNX export.

Needs torch, torchvision, transformers and onnx. Prints the table of docs/cost.md; exits 1 if a count differs.
"""

import argparse
import json
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import torch
import torchvision
from example_models import Bert, unet
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

ROOT = pathlib.Path(__file__).resolve().parent.parent


class Subject(NamedTuple):
    title: str
    example: str
    bind: str
    model: nn.Module
    input: torch.Tensor


def subjects() -> Iterator[Subject]:
    images = torch.zeros(2, 3, 224, 224)
    yield Subject("ResNet-50", "resnet50", "batch=2", torchvision.models.resnet50(), images)
    yield Subject("U-Net", "unet", "batch=1,height=64,width=96", unet(), torch.zeros(1, 3, 64, 96))
    # Eager attention is made of plain products, which FlopCounterMode counts on every device.
    yield Subject("BERT-base", "bert_base", "batch=2,seq=128", Bert("eager"), torch.zeros(2, 128, dtype=torch.int64))


def shaped_flops(program: pathlib.Path, *arguments: str) -> int:
    command = [str(program.resolve()), *arguments, "--json", "--include", "cost"]
    flops: int = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["totals"]["flops"]
    return flops


def counts(program: pathlib.Path, subject: Subject) -> list[int]:
    model = subject.model.eval()
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        model(subject.input)
    tree = shaped_flops(program, "block", str(ROOT / f"examples/blocks/{subject.example}.json"), "--bind", subject.bind)
    with tempfile.TemporaryDirectory() as folder:
        export = f"{folder}/model.onnx"
        torch.onnx.export(model, (subject.input,), export, dynamo=False)
        return [counter.get_total_flops(), tree, shaped_flops(program, "infer", export)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", type=pathlib.Path, default=ROOT / "build/shaped")
    program = parser.parse_args().program

    print("| model | input | `FlopCounterMode` | `/block` | `/infer` |\n| --- | --- | --: | --: | --: |")
    agree = True
    for subject in subjects():
        figures = counts(program, subject)
        agree &= len(set(figures)) == 1
        print(f"| {subject.title} | `{list(subject.input.shape)}` | " + " | ".join(f"{n:,}" for n in figures) + " |")
    return int(not agree)


if __name__ == "__main__":
    sys.exit(main())
