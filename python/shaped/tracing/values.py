"""What the tracer knows of each tensor that it has seen."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch

from ..spec import Spec
from .graph import Named


@dataclass(eq=False)
class Call:
    """A recorded call, with a Value for each tensor and a plain number for each size, so that it can be run again."""

    order: int
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    operands: list["Value"]
    changes_self: bool = False


@dataclass(eq=False)
class Value(Named):
    """One state of a tensor. A call that works in place gives the tensor a new Value."""

    meta: Any  # its twin on the meta device, on which calls are run
    varies: bool = False  # its sizes or contents may be others at other input sizes
    from_data: bool = False  # its contents depend on an input, a parameter or a buffer
    made_by: Call | None = None
    position: int = 0  # among that call's results
    real: Any = None  # the user's own tensor, if it has contents
    spec: Spec | None = None
    writes: int = 0  # how often its storage had been written to when it was made
    shape: Any = field(init=False)  # at the example sizes
    symbolic_shape: Any = None

    def __post_init__(self) -> None:
        self.shape = self.meta.shape


def substitute(value: Any, convert: Callable[[Any], Any]) -> Any:
    """A copy of an argument, with each leaf converted. It is several times as fast as PyTorch's tree_map."""
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is dict:
        return {key: substitute(item, convert) for key, item in value.items()}
    if kind is slice:
        return slice(*(substitute(part, convert) for part in (value.start, value.stop, value.step)))
    if issubclass(kind, list | tuple):
        items = [substitute(item, convert) for item in value]
        return items if issubclass(kind, list) else tuple(items)
    return convert(value)


_SCALARS = frozenset((int, float, bool, str, type(None)))


def tensors_in(result: Any) -> Iterator[Any]:
    if isinstance(result, torch.Tensor):
        yield result
    elif isinstance(result, list | tuple):
        for item in result:
            yield from tensors_in(item)


def replace_tensors(result: Any, by_id: dict[int, Any]) -> Any:
    """A call's result with other tensors in it. Its tuples keep their types."""
    if not isinstance(result, list | tuple):
        return by_id.get(id(result), result)
    items = [replace_tensors(item, by_id) for item in result]
    return result._make(items) if hasattr(result, "_make") else type(result)(items)


def meta_twin(tensor: Any) -> Any:
    if tensor.layout != torch.strided:
        return torch.empty(tensor.shape, dtype=tensor.dtype, device="meta")
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
