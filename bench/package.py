"""The Python package and the command line, on files that hold their weights."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import shaped
from client import median_time
from harness import PROGRAM, running
from models import Model, weighty_twin


def time_package(model: Model, seconds: float) -> Iterator[tuple[str, float]]:
    """The package's times include Python's parsing of the reply, and the command's the start of its process."""
    whole, graph = weighty_twin(model), json.loads(model.text)
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    with tempfile.TemporaryDirectory() as folder, running("--cache", "0") as daemon:
        path = Path(folder, "model.onnx")
        path.write_bytes(whole)
        for label, action in (
            ("`shaped.infer` on that file's path", partial(shaped.infer, path)),
            ("`shaped.infer` on its bytes", partial(shaped.infer, whole)),
            ("`shaped.infer` on its path, through the daemon", partial(shaped.infer, path, url=daemon.url)),
            ("`shaped.infer` on the graph as a dict", partial(shaped.infer, graph)),
            ("`shaped infer` on that file", partial(run, [PROGRAM, "infer", path])),
            ("`shaped infer -` on a pipe of it", partial(run, [PROGRAM, "infer", "-"], input=whole)),
        ):
            yield label, median_time(action, seconds)
