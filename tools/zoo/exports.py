"""The command line that the zoo's checks share, and the exported models that it names."""

import argparse
import pathlib
from collections.abc import Iterator

import torch
from architectures import ARCHITECTURES


def parse_arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=pathlib.Path, help="where the exported models are kept between runs")
    parser.add_argument("names", nargs="*", default=list(ARCHITECTURES))
    parser.add_argument("--program", default="build/shaped")
    return parser.parse_args()


def exported(folder: pathlib.Path, names: list[str]) -> Iterator[tuple[str, pathlib.Path]]:
    """Each name with its file, which is exported first if the folder does not have it."""
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for name in names:
        path = folder / f"{name}.onnx"
        if not path.exists():
            ARCHITECTURES[name].export(path)
        yield name, path
