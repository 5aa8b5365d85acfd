"""How long the program holds each tensor. A variable keeps one allocated after the last call has read it."""

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch


@dataclass
class _Handle:
    reference: weakref.ref[Any]
    made_at: int  # these two are indices of nodes
    read_at: int


class Lifetimes:
    """The recorder keeps every twin, so the program gets a handle on it: an alias whose end can be seen."""

    def __init__(self, forget: Callable[[int], object]) -> None:
        self._forget = forget  # is told the id of each handle that has gone
        self._handles: dict[int, _Handle] = {}  # by id
        self._held_for: dict[int, int] = {}
        self._now = 0

    def note_call(self, index: int, operands: list[Any]) -> None:
        self._now = index
        for tensor in operands:
            if handle := self._handles.get(id(tensor)):
                handle.read_at = index

    def handle_for(self, twin: Any) -> Any:
        """For a result of the latest call."""
        if type(twin) is not torch.Tensor or not twin.is_meta or twin.requires_grad or twin.layout != torch.strided:
            return twin
        handle = twin.detach()
        reference = weakref.ref(handle, functools.partial(self._drop, id(handle)))
        self._handles[id(handle)] = _Handle(reference, self._now, self._now)
        return handle

    def is_handle(self, tensor: Any) -> bool:
        return id(tensor) in self._handles

    def _drop(self, key: int, reference: object = None) -> None:
        handle = self._handles.pop(key)
        self._forget(key)
        if self._now > handle.read_at:
            self._held_for[handle.made_at] = self._now - handle.made_at

    def finish(self, node_count: int, outputs: list[Any]) -> dict[int, int]:
        """By node, for how many more nodes a result is held, if that is longer than it is read."""
        self._now = node_count
        for key in self._handles.keys() - map(id, outputs):
            if key in self._handles:  # the collector may have got to it meanwhile
                self._drop(key)
        self._handles.clear()
        return self._held_for
