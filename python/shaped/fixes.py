"""Applies the `fix` of an error."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any


def _locate(model: Any, pointer: str) -> tuple[Any, Any]:
    """The list or the object that holds the place, and its index or key."""
    *way, last = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
    for step in way:
        model = model[int(step) if isinstance(model, list) else step]
    return model, int(last) if isinstance(model, list) else last


def _add(model: Any, pointer: str, value: Any) -> None:
    holder, key = _locate(model, pointer)
    if isinstance(holder, list):
        holder.insert(key, value)
    else:
        holder[key] = value


def _remove(model: Any, pointer: str) -> Any:
    holder, key = _locate(model, pointer)
    return holder.pop(key)


def apply_fix(model: Mapping[str, Any], fix: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """A copy of a JSON model with an error's `fix` made. Ask again before applying another: they may overlap."""
    fixed = copy.deepcopy(dict(model))
    for edit in fix:
        if edit["op"] == "add":
            _add(fixed, edit["path"], copy.deepcopy(edit["value"]))
        elif edit["op"] == "remove":
            _remove(fixed, edit["path"])
        elif edit["op"] == "move":
            _add(fixed, edit["path"], _remove(fixed, edit["from"]))
        elif edit["op"] == "replace":
            holder, key = _locate(fixed, edit["path"])
            holder[key]  # noqa: B018  # it must be there
            holder[key] = copy.deepcopy(edit["value"])
        else:
            raise ValueError(f"no fix has the operation {edit['op']!r}")
    return fixed
