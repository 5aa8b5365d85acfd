"""What the zoo knows of a model, and how it becomes an ONNX file."""

import pathlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import onnx
import torch

Shape = tuple[int | str, ...]
Sizes = dict[str, int]


@dataclass(frozen=True)
class Architecture:
    build: Callable[[], torch.nn.Module | onnx.ModelProto]
    inputs: dict[str, Shape]  # names that end in "ids", "mask" or "lengths" are integers
    sizes: list[Sizes]  # the first is traced; some others cannot run
    dynamo: bool = False
    opset: int | None = None
    convert: Callable[[pathlib.Path], None] | None = None  # rewrites the exported file
    sized_by: str | None = None  # an op whose result, from the data, becomes a size

    def inputs_at(self, sizes: Sizes, token: int = 1) -> dict[str, torch.Tensor]:
        made = {}
        for name, shape in self.inputs.items():
            dims = [sizes[size] if isinstance(size, str) else size for size in shape]
            made[name] = torch.full(dims, token) if name.endswith(("ids", "mask", "lengths")) else torch.rand(dims)
        return made

    def export(self, path: pathlib.Path) -> None:
        torch.manual_seed(0)
        model = self.build()
        if isinstance(model, onnx.ModelProto):
            onnx.save(model, path)
        else:
            self._trace(model.eval(), path)
        if self.convert:
            self.convert(path)

    def _trace(self, model: torch.nn.Module, path: pathlib.Path) -> None:
        axes = {
            name: {axis: size for axis, size in enumerate(shape) if isinstance(size, str)}
            for name, shape in self.inputs.items()
        }
        options: dict[str, Any] = {"dynamic_axes": axes, "opset_version": self.opset or 17}
        if self.dynamo:
            shapes = tuple(axes.values())
            options = {
                "dynamic_shapes": (shapes,) if hasattr(model, "names") else shapes,
                "external_data": False,
                "opset_version": self.opset,
                "verbose": False,
            }
        example = tuple(self.inputs_at(self.sizes[0]).values())
        torch.onnx.export(model, example, path, input_names=list(axes), dynamo=self.dynamo, **options)


class Formula(torch.nn.Module):
    """A function of some layers and the inputs: `function(layers, *inputs)`."""

    def __init__(self, names: list[str], function: Callable[..., Any], layers: list[torch.nn.Module]) -> None:
        super().__init__()
        self.names = names
        self.function = function
        self.layers = torch.nn.ModuleList(layers)

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(self.layers, *inputs)


def table(names: str, *rows: tuple[int, ...]) -> list[Sizes]:
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


IMAGE: dict[str, Shape] = {"pixel_values": ("batch", 3, "height", "width")}
AUDIO: dict[str, Shape] = {"input_values": ("batch", "samples")}
TEXT: dict[str, Shape] = {"input_ids": ("batch", "seq"), "attention_mask": ("batch", "seq")}
IMAGE_SIZES = table(
    "batch height width", (2, 128, 160), (1, 97, 131), (3, 64, 64), (1, 96, 66), (1, 33, 47), (1, 9, 14), (1, 1, 3)
)
AUDIO_SIZES = table("batch samples", (2, 4000), (1, 1777), (3, 400), (1, 399), (1, 20))
TEXT_SIZES = table("batch seq", (2, 24), (1, 1), (3, 7), (1, 33), (1, 64), (1, 65), (2, 90))
