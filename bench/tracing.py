"""The Python package beside PyTorch's own ways to check a model, in CPU time."""

import json
import statistics
import time
from collections.abc import Callable, Iterator

import shaped
from client import Client, FirstCalls, median_time
from harness import running

SIDE = 224
MODELS = ("resnet18", "mobilenet_v2", "convnext_tiny", "densenet121")


def cpu_time(work: Callable[[], object], runs: int, repeats: int = 1) -> float:
    """The median, after one run that pays for imports."""
    work()
    times = []
    for _ in range(runs):
        start = time.process_time()
        for _ in range(repeats):
            work()
        times.append((time.process_time() - start) / repeats)
    return statistics.median(times)


def time_model(name: str, port: int, seconds: float) -> Iterator[tuple[str, str, float, float]]:
    import torch
    import torchvision

    with torch.device("meta"):
        model = torchvision.models.get_model(name).eval()
    spec, batch = shaped.Spec(("batch", 3, "h", "w")), torch.empty(2, 3, SIDE, SIDE, device="meta")
    dynamic = (dict.fromkeys((0, 2, 3), torch.export.Dim.AUTO),)
    report = shaped.check(model, (spec,))
    report.raise_for_errors()
    trace = json.dumps(shaped.trace(model, (spec,))).encode()
    posting = median_time(FirstCalls(Client(port), "/infer", trace), seconds)
    with torch.no_grad():
        forward = cpu_time(lambda: model(batch), 3)
    check = cpu_time(lambda: shaped.check(model, (spec,)), 5)
    export = cpu_time(lambda: torch.export.export(model, (batch,), dynamic_shapes=dynamic), 1)
    yield f"`shaped.check` on {name}", "`torch.export` with dynamic shapes", check, export
    yield "its trace, posted to `/infer`", "a forward pass on the meta device", posting, forward
    yield "its `report.check`", "the same", cpu_time(lambda: report.check(batch), 5, 1000), forward


def time_tracing(seconds: float) -> Iterator[tuple[str, str, float, float]]:
    """Gives our work, the peer's, and their times, on the smallest model and the largest."""
    with running() as daemon:
        for name in (MODELS[0], MODELS[-1]):
            yield from time_model(name, daemon.port, seconds)
