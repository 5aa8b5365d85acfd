"""Time the daemon beside its peers, and print the figures as Markdown. `make bench ARGS='...'` runs it."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import load
import peers
from client import Client, median_time
from harness import ROOT, running
from models import Model, layered_model, load_models, model_from
from package import time_package
from profiles import profile_targets
from tables import Row, line, mean_and_worst, ms, note, replace_section, table, times
from targets import WORKS, WRK, Timings, draw_chart, is_large
from tracing import time_tracing
from variety import time_variety
from writing import time_writing

SAMPLE_SIZE = 12  # of the models, for the peers that take seconds
LAYERED_NODES = (30, 5000)


def export_and_load(folder: Path | None) -> list[Model]:
    from exported import export_full_size, export_sample

    return load_models([*(folder.glob("*.onnx") if folder else export_sample()), *export_full_size()])


def prepare_models(folder: Path | None) -> list[Model]:
    """In a process of its own, since the heap that this leaves behind would slow ONNX down by a fifth."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(export_and_load, folder).result()


class Benchmark:
    def __init__(self, folder: Path | None, seconds: float, chart: Path | None) -> None:
        self.models = cache(partial(prepare_models, folder))
        self.seconds, self.chart = seconds, chart

    def sample(self) -> list[Model]:
        """Spread evenly over the sizes."""
        models = list(filter(is_large, self.models()))
        return models[:: -(-len(models) // SAMPLE_SIZE) or 1]

    def targets(self) -> str:
        timings: Timings = {}
        rows: list[Row] = []
        with running() as daemon:
            for work in WORKS:
                note(line([work.label, "nodes", "MB of weights", "ms", "ONNX's", "ratio"]))
                timings[work] = []
                for model in filter(work.takes, self.models()):
                    pair = work.time(Client(daemon.port), model, self.seconds)
                    sizes = [model.nodes, round(model.weight_bytes / 1e6)]
                    note(line([model.name, *sizes, ms(pair.own), ms(pair.peer), times(pair.ratio)]))
                    timings[work].append((model, pair))
                mean, worst = mean_and_worst({model.name: pair.ratio for model, pair in timings[work]})
                rows.append([work.label, len(timings[work]), mean, work.target, worst, work.worst_target])
        if self.chart:
            draw_chart(timings, self.chart)
        own, bare = load.rates_beside_echo(2)
        rows.append([f"{WRK}, against an echo: {own:,.0f} a second", "", f"{own / bare:.0%}", "75%", "", ""])
        return table(["work", "models", "ratio", "target", "worst model", "target"], rows)

    def profile(self) -> str:
        headings = ["work", "a bare server's ratio", "the kernel's and libraries' share of the daemon's time"]
        return table(headings, profile_targets(self.models(), self.seconds))

    def forms(self) -> str:
        ratios: dict[tuple[str, str], dict[str, float]] = {}
        with running() as daemon:
            for model in self.sample():
                for work, peer, pair in peers.time_forms(Client(daemon.port), model, self.seconds):
                    ratios.setdefault((work, peer), {})[model.name] = pair.ratio
        rows = [[*labels, len(each), *mean_and_worst(each)] for labels, each in ratios.items()]
        return table(["work", "against", "models", "ratio", "worst model"], rows, words=2)

    def calls(self) -> str:
        models = [model_from("layers", layered_model(nodes)) for nodes in LAYERED_NODES]
        peer = [median_time(partial(peers.onnx_inference, model.binary), self.seconds) for model in models]
        small, large = ([*time_variety(model, self.seconds), *time_package(model, self.seconds)] for model in models)
        rows = [[label, ms(first), ms(second)] for (label, first), (_, second) in zip(small, large, strict=True)]
        headings = ["first call, in ms", *(f"{model.nodes:,} nodes" for model in models)]
        return table(headings, [["ONNX's C++, in process", *map(ms, peer)], *rows])

    def frameworks(self) -> str:
        with running() as daemon:
            blocks = peers.time_blocks(daemon.port, self.seconds)
        pairs = [(f"`/block` on {name}", "a forward pass on the meta device", *pair) for name, pair in blocks.items()]
        pairs += [*time_tracing(self.seconds), *time_keras(), *time_writing(self.seconds)]
        rows = [[work, against, ms(own), ms(peer), times(peer / own)] for work, against, own, peer in pairs]
        return table(["work", "against", "ms", "its ms", "ratio"], rows, words=2)

    def load(self) -> str:
        models = self.models()
        middling, largest = models[len(models) // 2], models[-1]
        rows = [
            [
                f"a small request's p99 while another client posts {largest.nodes:,} nodes as {form}",
                f"{ms(load.p99_beside(body, 3))} ms",
            ]
            for form, body in (("`.onnx`", largest.binary), ("JSON", largest.text))
        ]
        one, two = (load.rate_with_workers(middling, workers, 2) for workers in (1, 2))
        rows.append(
            [f"two clients post {middling.nodes:,} nodes", f"{one:,.0f} a second with one worker, {two:,.0f} with two"]
        )
        return table(["under load", "result"], rows, words=2)

    def scale(self) -> str:
        small, large = (load.cost_at_scale(nodes, self.seconds) for nodes in (20_000, 200_000))
        rows = []
        for form, (time, memory) in small.items():
            costs = [f"{ms(t)} ms, {m / 2**20:.0f} MiB" for t, m in (small[form], large[form])]
            rows.append([form, *costs, times(large[form][0] / time), times(large[form][1] / memory)])
        return table(["form", "20,000 nodes", "200,000 nodes", "time", "memory"], rows)


# Each part's name on the command line, its heading in docs/performance.md, and what measures it.
PARTS: dict[str, tuple[str, Callable[[Benchmark], str]]] = {
    "targets": ("Against ONNX's C++", Benchmark.targets),
    "profile": ("What is left", Benchmark.profile),
    "forms": ("JSON, and the same model again", Benchmark.forms),
    "calls": ("Options and other calls", Benchmark.calls),
    "frameworks": ("Against PyTorch, Keras and ONNX's tools", Benchmark.frameworks),
    "load": ("Under load", Benchmark.load),
    "scale": ("At scale", Benchmark.scale),
}


def time_keras() -> list[tuple[str, str, float, float]]:
    """In a process of its own, since Keras may be in another Python."""
    command = [os.environ.get("KERAS_PYTHON") or sys.executable, str(ROOT / "bench/keras_models.py")]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return [(work, peer, float(own), float(theirs)) for work, peer, own, theirs in (each.split("\t") for each in lines)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of .onnx models, in place of the sample of the zoo")
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each measurement")
    parser.add_argument("--chart", type=Path, help="write a chart of the models' times here")
    parser.add_argument("--page", type=Path, help="put each table in its section of this page")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.folder, arguments.seconds, arguments.chart)
    for name in arguments.only or PARTS:
        heading, measure = PARTS[name]
        text = measure(benchmark)
        print(f"### {heading}\n\n{text}", flush=True)
        if arguments.page:
            replace_section(arguments.page, heading, text)


if __name__ == "__main__":
    main()
