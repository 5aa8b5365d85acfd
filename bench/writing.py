"""Time `shaped infer -o` beside ONNX's own inference from a file to a file, on models that hold their weights."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx
from client import median_time
from harness import PROGRAM
from models import layered_model

LAYERED = [(300, 512), (5000, 256)]  # nodes, and the side of each layer's weight


def write_with_shaped(source: Path, target: Path) -> None:
    """The start of the process is timed too, which the peer is spared."""
    subprocess.run([PROGRAM, "infer", source, "-o", target, "--nodes", "errors"], stdout=subprocess.DEVNULL, check=True)
    target.unlink()


def write_with_onnx(source: Path, target: Path) -> None:
    onnx.shape_inference.infer_shapes_path(source, target)
    target.unlink()


def time_writing(seconds: float) -> Iterator[tuple[str, str, float, float]]:
    """Gives our work, the peer's, and their times."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "model.onnx"), Path(folder, "written.onnx")
        for nodes, side in LAYERED:
            onnx.save(layered_model(nodes, side), source)
            own, peer = (
                median_time(partial(write, source, target), seconds, 3)
                for write in (write_with_shaped, write_with_onnx)
            )
            work = f"`shaped infer -o` on {nodes:,} nodes and {source.stat().st_size / 2**20:.0f} MiB"
            yield work, "`infer_shapes_path`", own, peer
