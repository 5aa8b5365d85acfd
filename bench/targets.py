"""The work that has a target against ONNX's C++ inference, and the chart of its times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from client import Client, FirstCalls, alternating_times
from models import Model
from peers import Pair, in_turns, onnx_inference

LEAST_NODES = 100  # smaller models have a row of their own
HEAVY_BYTES = 10_000_000
WRK = "small requests under wrk"


@dataclass(frozen=True)
class Work:
    label: str
    target: str
    worst_target: str
    takes: Callable[[Model], bool]
    is_whole: bool = False
    is_cold: bool = False

    def time(self, client: Client, model: Model, seconds: float, path: str = "/infer") -> Pair:
        body = model.path.read_bytes() if self.is_whole and model.path else model.binary
        peer, own = partial(onnx_inference, body), FirstCalls(client, path, body)
        return Pair(*(alternating_times(peer, own, seconds) if self.is_cold else in_turns([peer, own], seconds)))


def is_large(model: Model) -> bool:
    return model.nodes >= LEAST_NODES


def is_heavy(model: Model) -> bool:
    return model.weight_bytes >= HEAVY_BYTES


def is_small_and_free(model: Model) -> bool:
    return not is_large(model) and model.has_free_image_size


WHOLE = Work("a whole file, with 10 MB of weights or more", "5x", "3x", is_heavy, is_whole=True, is_cold=True)
COLD = Work("without weights, one call at a time", "5x", "3x", is_large, is_cold=True)
WARM = Work("without weights, back to back", "8x", "4x", is_large)
SMALL = Work("under 100 nodes, with free image sizes", "1.5x", "", is_small_and_free)
WORKS = [WHOLE, COLD, WARM, SMALL]

Timings = dict[Work, list[tuple[Model, Pair]]]


def draw_chart(timings: Timings, path: Path) -> None:
    from matplotlib import pyplot

    figure, (by_size, by_nodes) = pyplot.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    whole = [(model.weight_bytes / 1e6, pair) for model, pair in timings[WHOLE]]
    warm = [(model.nodes, pair) for model, pair in timings[SMALL] + timings[WARM]]
    for axes, points, title, label in (
        (by_size, whole, "whole files", "megabytes of weights"),
        (by_nodes, warm, WARM.label, "nodes"),
    ):
        sizes = [size for size, _ in points]
        axes.scatter(sizes, [pair.peer * 1e3 for _, pair in points], 14, label="ONNX's C++, in process", marker="s")
        axes.scatter(sizes, [pair.own * 1e3 for _, pair in points], 14, label="shaped, over HTTP")
        axes.set(xscale="log", yscale="log", title=title, xlabel=label)
        axes.grid(alpha=0.3)
    by_size.set(ylabel="milliseconds (lower is better)")
    by_nodes.legend()
    figure.savefig(path, dpi=110)
