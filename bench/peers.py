"""The daemon's round trip beside ONNX's C++ inference, ONNX Runtime's symbolic tool and a PyTorch meta forward."""

import contextlib
import io
import itertools
import json
import logging
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import onnx
from client import Client, FirstCalls, median_time, request
from harness import ROOT
from models import Model

TURNS = 3  # the sides take turns, so that a slow moment of the machine does not fall on one alone
LIKELY_SIZES = [224, 64, 96, 100, 32, 16000, 8]
MOST_NODES_FOR_TOOL = 1000  # it takes minutes on larger models


class Pair(NamedTuple):
    """Seconds for the same work."""

    peer: float
    own: float

    @property
    def ratio(self) -> float:
        return self.peer / self.own


def onnx_inference(body: bytes) -> bytes:
    return bytes(onnx.shape_inference.C.infer_shapes(body, False, False, True))


def onnx_inference_from_json(text: bytes) -> bytes:
    return onnx_inference(onnx.load_model_from_string(text, format="json").SerializeToString())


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


def rebinder(client: Client, body: bytes) -> Callable[[], None]:
    """Posts the same body again and again, with sizes that run and a batch size that changes."""

    def post(sizes: dict[str, int]) -> bytearray:
        query = ",".join(f"{name}={size}" for name, size in sizes.items())
        message = request(f"/infer?bind={query}" if sizes else "/infer", body)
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


def in_turns(actions: list[Callable[[], object]], seconds: float) -> list[float]:
    """Each action's time when it is repeated back to back."""
    turns = [[median_time(action, seconds / TURNS / len(actions), 3) for action in actions] for _ in range(TURNS)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def time_forms(client: Client, model: Model, seconds: float) -> Iterator[tuple[str, str, Pair]]:
    """Gives our work, the peer's, and their times."""
    actions: list[Callable[[], object]] = [
        FirstCalls(client, "/infer", model.text),
        rebinder(client, model.text),
        rebinder(client, model.binary),
    ]
    peer, text, text_again, binary_again = in_turns([partial(onnx_inference, model.binary), *actions], 2 * seconds)
    own_json = onnx.serialization.registry.get("json").serialize_proto(onnx.load_from_string(model.binary))
    reading = median_time(partial(onnx_inference_from_json, own_json), seconds, 1)
    yield "the same `.onnx` with another `bind`", "ONNX's C++", Pair(peer, binary_again)
    yield "the same JSON with another `bind`", "ONNX's C++", Pair(peer, text_again)
    yield "JSON, first call", "ONNX's C++ on the `.onnx` file", Pair(peer, text)
    yield "JSON, first call", "ONNX reading its own JSON form, and inferring", Pair(reading, text)
    if model.nodes <= MOST_NODES_FOR_TOOL and (tool := time_runtime_tool(model)):
        yield "JSON, first call", "ONNX Runtime's `symbolic_shape_infer`, where it finishes", Pair(tool, text)


def time_blocks(port: int, seconds: float) -> dict[str, tuple[float, float]]:
    """For each architecture: the daemon's time and PyTorch's, on a model that is already built."""
    import torch
    import torchvision
    import transformers

    with torch.device("meta"):
        resnet, image = torchvision.models.resnet50().eval(), torch.empty(8, 3, 224, 224)
        config = transformers.BertConfig(attn_implementation="eager")
        bert, tokens = transformers.BertModel(config).eval(), torch.empty(8, 128, dtype=torch.int64)
    forwards = {("ResNet-50", "resnet50"): partial(resnet, image), ("BERT-base", "bert_base"): partial(bert, tokens)}
    times = {}
    with torch.no_grad():
        for (name, example), forward in forwards.items():
            call = FirstCalls(Client(port), "/block", (ROOT / f"examples/blocks/{example}.json").read_bytes())
            times[name] = median_time(call, seconds), median_time(forward, seconds)
    return times
