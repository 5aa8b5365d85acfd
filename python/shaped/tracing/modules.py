"""The modules of a program: what they and their tensors are called, and how to put back what a run changes in them."""

import collections
import contextlib
import functools
import inspect
import itertools
import os
import sys
import threading
from collections.abc import Iterable
from types import CodeType, FrameType
from typing import Any

import torch

_LIBRARY_FOLDERS = tuple(os.path.dirname(path) + os.sep for path in (torch.__file__, os.path.dirname(__file__)))
_CALL_OF_MODULE = torch.nn.Module._call_impl.__code__
_CONTAINERS = frozenset((dict, list, set, collections.OrderedDict, collections.defaultdict, collections.deque))


class Modules:
    """A context for one run. On leaving it, each module's attributes are as they were."""

    def __init__(self, program: Any, arguments: Iterable[Any]) -> None:
        self.tensor_names: dict[int, str] = {}
        self.tensors: list[Any] = []  # the parameters and buffers
        self.device: Any = None  # of the first tensor that is not on the meta device
        self._roots = _modules_named_by(program, arguments)
        self._paths: dict[int, str] = {}
        self._classes: list[tuple[Any, type]] = []
        self._saved: dict[int, tuple[Any, Any]] = {}
        self._thread = threading.get_ident()

    def __enter__(self) -> "Modules":
        # The one model of a function such as `lambda x, y: loss(model(x), y)` keeps its own paths.
        models = [module for module in self._roots.values() if module._modules]
        for name, module in sorted(self._roots.items(), key=lambda item: not item[1]._modules):
            self._adopt(module, "" if models == [module] else name)
        self._hook = torch.nn.modules.module.register_module_forward_pre_hook(self._before_forward)
        return self

    def __exit__(self, *exception: object) -> None:
        self._hook.remove()
        for module, kind in self._classes:
            if type(module) is not kind:
                module.__class__ = kind
        for container, contents in self._saved.values():
            if isinstance(container, dict):
                # Never empty, since another thread may be using the model.
                for key in container.keys() - contents.keys() if container else ():
                    del container[key]
                container.update(contents)
            else:
                container.clear()
                (container.update if isinstance(container, set) else container.extend)(contents)

    def _before_forward(self, module: Any, args: Any) -> None:
        if id(module) not in self._paths and threading.get_ident() == self._thread:
            with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
                self._adopt(module, type(module).__name__ if self._paths or not module._modules else "")

    def _adopt(self, root: Any, prefix: str) -> None:
        for path, module in root.named_modules(prefix=prefix):
            if id(module) in self._paths:
                continue
            self._paths[id(module)] = path
            self._classes.append((module, type(module)))
            self._save(vars(module))
            for table in (module._parameters, module._buffers):
                for name, tensor in table.items():
                    if torch.nn.parameter.is_lazy(tensor):  # the run will give it a shape, so it gets a copy
                        table[name] = type(tensor)(tensor.requires_grad, device="meta", dtype=tensor.dtype)
            for name, tensor in itertools.chain(module._parameters.items(), module._buffers.items()):
                if tensor is not None:
                    self.tensor_names.setdefault(id(tensor), f"{path}.{name}" if path else name)
                    self.tensors.append(tensor)
                    if self.device is None and not tensor.is_meta:
                        self.device = tensor.device

    def _save(self, container: Any) -> None:
        self._saved[id(container)] = container, container.copy()
        for item in container.values() if isinstance(container, dict) else container:
            if type(item) in _CONTAINERS and id(item) not in self._saved:
                if item:
                    self._save(item)
                else:
                    self._saved[id(item)] = item, _NOTHING

    def place(self) -> dict[str, str]:
        """The `source` and `scope` of what is running now."""
        return self.place_in(_callers(sys._getframe(2)))

    def place_in(self, frames: Iterable[tuple[FrameType, int]]) -> dict[str, str]:
        """`frames` starts with the innermost, and has each one's line."""
        place: dict[str, str] = {}
        scope = None
        for frame, line in frames:
            code = frame.f_code
            if code is _CALL_OF_MODULE:
                if scope is None:
                    scope = self._paths.get(id(frame.f_locals["self"]), "")
            elif not place and (file := _users_file(code.co_filename)):
                place["source"] = f"{file}:{line}"
            if place and scope is not None:
                break
        if scope:
            place["scope"] = scope
        return place


_NOTHING: dict[Any, Any] = {}


def _callers(frame: FrameType | None) -> Iterable[tuple[FrameType, int]]:
    while frame:
        yield frame, frame.f_lineno
        frame = frame.f_back


@functools.cache
def _users_file(path: str) -> str | None:
    """A short name for the file, or None if it is PyTorch's or ours."""
    if path.startswith(_LIBRARY_FOLDERS):
        return None
    return path.rpartition("site-packages" + os.sep)[2].removeprefix(os.getcwd() + os.sep)


def _modules_named_by(program: Any, arguments: Iterable[Any]) -> dict[str, Any]:
    """The program itself, or the modules that a function is seen to use. Others are found when they are called."""
    if isinstance(program, torch.nn.Module):
        return {"": program}
    if isinstance(program, functools.partial):
        return _modules_named_by(program.func, [*program.args, *program.keywords.values(), *arguments])
    if isinstance(getattr(program, "__self__", None), torch.nn.Module):
        return {"": program.__self__}
    found = {type(argument).__name__: argument for argument in arguments}
    found |= getattr(getattr(program, "__self__", program), "__dict__", {})
    code = getattr(program, "__code__", None)
    if isinstance(code, CodeType):
        found |= {name: program.__globals__.get(name) for name in code.co_names if name not in found}
        for name, cell in zip(code.co_freevars, program.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # the variable has no value yet
                found[name] = cell.cell_contents
    return {name: value for name, value in found.items() if isinstance(value, torch.nn.Module)}


def parameter_names(program: Any) -> list[str]:
    try:
        parameters = inspect.signature(program.forward if isinstance(program, torch.nn.Module) else program).parameters
    except (TypeError, ValueError):
        return []
    return [name for name, item in parameters.items() if item.kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD]
