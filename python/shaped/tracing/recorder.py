"""Sees each call that a program makes to PyTorch, runs it on the meta device, and adds its node to the graph."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from ..engine import Json
from ..errors import TraceError
from ..spec import Spec, dtype_name
from . import special
from .execution import Contents, Memo, is_small, run_on_meta
from .graph import Graph, Named
from .lifetimes import Lifetimes
from .modes import Modes
from .modules import Modules
from .names import op_name
from .symbolic import Arithmetic, Number, plain
from .values import Call, Value, meta_twin, replace_tensors, substitute, tensors_in

_MOST_LISTED = 128  # the engine follows no more elements
_IN_PLACE = re.compile(r".*[^_]_|Tensor\.__(setitem|i(add|sub|mul|\w*div|mod|pow|and|x?or|[lr]shift))__")


@dataclass
class FailedCall:
    node: Json
    error: Exception
    operands: list[Any]  # its Values and Numbers


class Recorder(TorchFunctionMode):
    def __init__(self, modules: Modules, memo: Memo, overruled: frozenset[int]) -> None:
        super().__init__()
        self.modules = modules
        self.graph = Graph(modules.place)
        self.arithmetic = Arithmetic(self.graph)
        self.contents = Contents()
        self.inputs: list[Value] = []
        self.failed: FailedCall | None = None
        self.results: list[tuple[Json, list[Value]]] = []  # of each call
        self.guesses: list[dict[str, str]] = []  # the places that read contents which the tracer made up
        self.overruled = overruled  # the guesses at a truth that are to go the other way
        self.is_hidden = False  # the call comes from compiled code, whose use of sizes cannot be seen
        self._memo = memo
        self._modes = Modes()
        self._on_cpu: set[Call] = set()  # the calls whose results' sizes may depend on contents
        # By id. Holding the tensor keeps its id from being used again; a handle is dropped from here when it goes.
        self._values: dict[int, tuple[Any, Value]] = {}
        self.lifetimes = Lifetimes(self._values.pop)
        self._writes: dict[int, int] = {}  # by storage
        self._writers: dict[int, Value] = {}  # by storage: the result of the last call that wrote to it

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
            self.note_survival()
            op = op_name(func)
            handler = special.HANDLERS.get(op)
            if handler:
                return handler(self, func, *args, **kwargs or {})
            if op.endswith("__set__"):  # such as .grad, which must stay as it is
                return None
            return self.record(op, func, args, kwargs or {})

    def note_survival(self) -> None:
        """The program caught a call's exception and went on. At other sizes that call might have worked."""
        if self.failed:
            operands, self.failed = self.failed.operands, None
            self.pin(operands)

    def add_input(self, name: str, given: Any, sizes: dict[str, int]) -> Any:
        """Returns the tensor that the program gets for a Spec or a tensor."""
        name = self.graph.new_name(name)
        if isinstance(given, Spec):
            dtype = getattr(torch, str(given.dtype).removeprefix("torch."), None)
            if not isinstance(dtype, torch.dtype):
                raise TypeError(f"{name}: {given.dtype!r} is no dtype of PyTorch's")
            meta = torch.empty(given.shape_at(sizes), dtype=dtype, device="meta")
            value = Value(name, meta, any(isinstance(size, str) for size in given.shape), True, spec=given)
        else:
            value = Value(name, meta_twin(given), from_data=True, real=None if given.is_meta else given)
        self.graph.inputs.append({"name": name, "dtype": dtype_name(given.dtype), "shape": list(given.shape)})
        if getattr(given, "requires_grad", False):
            self.graph.inputs[-1]["trainable"] = True
        self.inputs.append(value)
        self.bind(value.meta, value)
        return value.meta

    def bind(self, tensor: Any, value: Value) -> None:
        self._values[id(tensor)] = None if self.lifetimes.is_handle(tensor) else tensor, value
        if self._writes:
            value.writes = self._writes.get(value.meta.untyped_storage()._cdata, 0)

    def twin_of(self, tensor: Any) -> Any:
        known = self._values.get(id(tensor))
        return known[1].meta if known else tensor

    def value_of(self, tensor: Any) -> Value:
        known = self._values.get(id(tensor))
        if known is None:
            self.bind(tensor, self._constant(tensor))
        elif self._writes and known[1].writes != self._writes.get(known[1].meta.untyped_storage()._cdata, 0):
            # It was changed through a view, so its contents are no longer those of the node that made it.
            old = known[1]
            node = self.graph.add("changed", [old, self._writers[old.meta.untyped_storage()._cdata]])
            self.bind(tensor, Value(node["name"], old.meta, old.varies, True))
        else:
            return known[1]
        return self._values[id(tensor)][1]

    def _constant(self, tensor: Any) -> Value:
        path = self.modules.tensor_names.get(id(tensor))
        real = None if tensor.is_meta else tensor
        value = Value(self.graph.new_name(path or "constant"), meta_twin(tensor), from_data=True, real=real)
        entry = {"name": value.name, "dtype": dtype_name(tensor.dtype), "shape": list(tensor.shape)}
        is_whole = not (tensor.is_floating_point() or tensor.is_complex() or tensor.is_quantized or tensor.is_sparse)
        if real is not None and is_whole and tensor.numel() <= _MOST_LISTED:
            entry["value"] = tensor.flatten().tolist()
        if tensor.requires_grad != (not is_whole and tensor.dim() > 0):
            entry["trainable"] = tensor.requires_grad
        self.graph.constants.append(entry)
        return value

    def add_unused_tensors(self) -> None:
        """Parameters and buffers take memory even if no call reads them."""
        for tensor in self.modules.tensors:
            if id(tensor) not in self._values and not torch.nn.parameter.is_lazy(tensor):
                self.value_of(tensor)

    def shape_of(self, value: Value) -> Any:
        if not value.varies:
            return value.shape
        if value.symbolic_shape is None:
            fixed = [isinstance(size, int) for size in value.spec.shape] if value.spec else [False] * len(value.shape)
            value.symbolic_shape = torch.Size(
                [
                    size if fixed[axis] else self.arithmetic.number(size, "Tensor.size", value, axis)
                    for axis, size in enumerate(value.shape)
                ]
            )
        return value.symbolic_shape

    def pin(self, operands: list[Any]) -> None:
        for operand in operands:
            for size in self.shape_of(operand) if isinstance(operand, Value) else [operand]:
                if isinstance(size, Number):
                    size.pin()

    def record(self, op: str, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        tensors: list[Any] = []
        values: list[Value] = []
        numbers: list[Number] = []

        def follow(leaf: Any) -> Any:
            if isinstance(leaf, torch.Tensor):
                tensors.append(leaf)
                values.append(self.value_of(leaf))
                return values[-1]
            if isinstance(leaf, Number):
                if leaf.arithmetic is not self.arithmetic:
                    return leaf.value
                numbers.append(leaf)
            return leaf

        args, kwargs = substitute(args, follow), substitute(kwargs, follow)
        changes_self = bool(values) and (kwargs.get("inplace") is True or bool(_IN_PLACE.fullmatch(op)))
        call = Call(len(self.graph.nodes), function, args, dict(kwargs), values, changes_self)
        if numbers:
            call.args, call.kwargs = substitute((args, kwargs), plain)
            args, kwargs = substitute((args, kwargs), lambda leaf: leaf.named() if isinstance(leaf, Number) else leaf)
        special.keep_off_devices(op, call)
        if torch._C._is_any_autocast_enabled() and not changes_self and "out" not in kwargs:
            args, kwargs = substitute((args, kwargs), self._under_autocast)
        if op in ("Tensor.__getitem__", "Tensor.__setitem__"):
            args = (args[0], special.index_entries(args[1]), *args[2:])

        try:
            result = self.run_call(op, call)
        except TraceError:
            raise
        except Exception as error:
            self.failed = FailedCall(self.graph.node(op, args, kwargs), error, [*values, *numbers])
            raise
        made = [values[0].meta] if result is None and changes_self else list(tensors_in(result))
        if not made:
            if result is not None:  # such as a stride, which Python now holds as a plain number
                self.pin([*values, *numbers])
            return result

        node = self.graph.add(op, args, kwargs | self._modes.keywords() if values else kwargs, len(made))
        targets = (values[0] if changes_self else None, kwargs.get("out"))
        written = [target.meta.untyped_storage()._cdata for target in targets if isinstance(target, Value)]
        for storage in written:
            self._writes[storage] = self._writes.get(storage, 0) + 1
        varies = bool(numbers) or self.is_hidden or call in self._on_cpu or any(value.varies for value in values)
        from_data = "empty" in op or op == "autograd.grad" or any(value.from_data for value in values)
        owners = {id(value.meta): tensor for tensor, value in zip(tensors, values, strict=True)}
        self.lifetimes.note_call(len(self.graph.nodes) - 1, tensors)
        outputs = []
        for position, (name, meta) in enumerate(zip(node["outputs"], made, strict=True)):
            twin = meta if meta.is_meta else meta_twin(meta)
            outputs.append(Value(name, twin, varies, from_data, call, position))
            if id(meta) not in owners:
                owners[id(meta)] = meta if self.is_hidden else self.lifetimes.handle_for(meta)
            elif changes_self and self.lifetimes.is_handle(tensors[0]) and tensors[0].shape != meta.shape:
                tensors[0].data = meta
            self.bind(owners[id(meta)], outputs[-1])
        self._writers.update(dict.fromkeys(written, outputs[0]))
        self.results.append((node, outputs))
        # A call that returns its argument gives back the user's own tensor, and not the twin.
        return replace_tensors(result, owners)

    def _under_autocast(self, leaf: Any) -> Any:
        """The meta device ignores autocast, so a float operand's real dtype is not known."""
        if isinstance(leaf, Value) and leaf.meta.is_floating_point():
            return Named(self.graph.add("autocast", [leaf], {"autocast": self._modes.keywords()["autocast"]})["name"])
        return leaf

    def run_call(self, op: str, call: Call) -> Any:
        try:
            return run_on_meta(call, self._memo)
        except Exception as error:
            lacks_kernel = isinstance(error, NotImplementedError) or "meta" in str(error).lower()
            if not is_small(call):
                if lacks_kernel:
                    raise TraceError(
                        f"{op} needs real tensors, and these are too large; try a smaller example"
                    ) from error
                raise
        result = self.contents.run_on_cpu(call)
        self._on_cpu.add(call)
        return result


class HiddenCalls(TorchDispatchMode):
    """Hands the recorder the calls that do not pass through Python, such as those of a TorchScript function."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.ops.aten.lift_fresh.default:  # a new constant, as from torch.from_numpy
            return args[0]
        self._recorder.is_hidden = True
        try:
            return self._recorder.__torch_function__(func, types, args, kwargs)
        finally:
            self._recorder.is_hidden = False
