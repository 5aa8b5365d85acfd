"""The daemon's round trip beside ONNX's C++ inference, ONNX Runtime's symbolic tool and a PyTorch meta forward."""

import contextlib
import io
import itertools
import json
import logging
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import onnx
from client import Client, FirstCalls, median_time, request
from harness import ROOT
from models import Model

TURNS = 3  # the sides take turns, so that a slow moment of the machine does not fall on one alone
LIKELY_SIZES = [224, 64, 96, 100, 32, 16000, 8]


@dataclass
class Timing:
    model: Model
    onnx_cpp: float
    binary: float
    text: float
    again: float
    runtime_tool: float | None


def onnx_inference(body: bytes) -> bytes:
    return bytes(onnx.shape_inference.C.infer_shapes(body, False, False, True))


def time_runtime_tool(model: Model) -> float | None:
    """One run, since it takes seconds. None where it fails."""
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    logging.disable(logging.WARNING)
    proto = onnx.load_from_string(model.binary)
    with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()), contextlib.chdir(ROOT / "build"):
        start = time.perf_counter()
        SymbolicShapeInference.infer_shapes(proto, auto_merge=True)
        return time.perf_counter() - start
    return None


def rebinder(client: Client, model: Model) -> Callable[[], None]:
    """Posts the same JSON again and again, with sizes that run and a batch size that changes."""

    def post(sizes: dict[str, int]) -> bytearray:
        query = ",".join(f"{name}={size}" for name, size in sizes.items())
        message = request(f"/infer?bind={query}" if sizes else "/infer", model.text)
        client.exchange(message)
        return message

    post({})
    sizes: dict[str, int] = {}
    for name, limits in json.loads(client.body()).get("symbols", {}).items():
        for size in [] if name.startswith("_") else [*LIKELY_SIZES, limits["min"]]:
            post(sizes | {name: size})
            if client.status == 200:
                sizes[name] = size
                break
    varied = "batch" if "batch" in sizes else next(iter(sizes), None)
    variants = [sizes | {varied: sizes[varied] + step} if varied else {} for step in range(4)]
    messages = itertools.cycle([message for variant in variants if (message := post(variant)) and client.status == 200])
    return lambda: client.exchange(next(messages))


def time_model(client: Client, model: Model, seconds: float, with_runtime_tool: bool) -> Timing:
    actions: list[Callable[[], object]] = [
        partial(onnx_inference, model.binary),
        FirstCalls(client, "/infer", model.binary),
        FirstCalls(client, "/infer", model.text),
        rebinder(client, model),
    ]
    turns = [[median_time(action, seconds / TURNS) for action in actions] for _ in range(TURNS)]
    peer, binary, text, again = (statistics.median(times) for times in zip(*turns, strict=True))
    return Timing(model, peer, binary, text, again, time_runtime_tool(model) if with_runtime_tool else None)


def time_blocks(client: Client, seconds: float) -> dict[str, tuple[float, float]]:
    """For each architecture: the daemon's time and PyTorch's, on a model that is already built."""
    import torch
    import torchvision
    import transformers

    with torch.device("meta"):
        resnet, image = torchvision.models.resnet50().eval(), torch.empty(8, 3, 224, 224)
        config = transformers.BertConfig(attn_implementation="eager")
        bert, tokens = transformers.BertModel(config).eval(), torch.empty(8, 128, dtype=torch.int64)
    forwards = {"resnet50": partial(resnet, image), "bert_base": partial(bert, tokens)}
    times = {}
    with torch.no_grad():
        for name, forward in forwards.items():
            call = FirstCalls(client, "/block", (ROOT / f"examples/blocks/{name}.json").read_bytes())
            times[name] = median_time(call, seconds), median_time(forward, seconds)
    return times
