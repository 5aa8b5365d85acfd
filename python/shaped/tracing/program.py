"""A callable with its arguments, which can be traced at any sizes."""

import contextlib
import random
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.utils import _pytree as pytree

from ..batches import Input
from ..engine import infer
from ..errors import Error, TraceError
from ..expressions import parse
from ..spec import Spec, dtype_name
from ..traces import Trace, summary
from .execution import Memo
from .modules import Modules, parameter_names
from .recorder import HiddenCalls, Recorder

# The version of the stored form. Raise it, with the domain's newest_opset, when an older engine would misread a trace.
FORMAT = 2
_MOST_OVERRULED = 4

# A run sets flags that the whole process shares.
_one_at_a_time = threading.RLock()
_known_ops: dict[tuple[str | None, str], bool] = {}


class Program:
    def __init__(
        self, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any] | None, url: str | None
    ) -> None:
        if not callable(function):
            raise TypeError(f"the model must be a module or another callable, not {type(function).__name__}")
        self.function, self.url = function, url
        args = tuple(args) if isinstance(args, tuple | list) else (args,)
        keyed, self._structure = pytree.tree_flatten_with_path((args, dict(kwargs or {})))
        self._leaves = [leaf for _, leaf in keyed]
        self.positional = parameter_names(function)
        self.inputs = {
            index: self._input(path, leaf)
            for index, (path, leaf) in enumerate(keyed)
            if isinstance(leaf, Spec | torch.Tensor)
        }
        self._memo: Memo = {}

    def _input(self, path: Sequence[Any], leaf: Any) -> Input:
        keys = tuple(getattr(key, "key", getattr(key, "idx", getattr(key, "name", key))) for key in path[1:])
        first = keys[0]
        if isinstance(first, int):
            first = self.positional[first] if first < len(self.positional) else f"arg{first}"
        return Input(".".join(map(str, (first, *keys[1:]))), keys, tuple(leaf.shape), dtype_name(leaf.dtype))

    def first_guess(self) -> dict[str, int]:
        """A size for each symbol that most models take: a small batch, a common image, a short sequence."""
        sizes: dict[str, int] = {}
        for leaf in self.inputs.values():
            for axis, size in enumerate(leaf.shape):
                guess = 2 if axis == 0 else 224 if len(leaf.shape) == 4 and axis > 1 else 16
                for symbol in sorted(parse(size).symbols) if isinstance(size, str) else ():
                    sizes.setdefault(symbol, guess)
        return sizes

    def trace(self, sizes: dict[str, int], trains: bool = False) -> Trace:
        with torch.set_grad_enabled(trains or torch.is_grad_enabled()):
            return self._trace_with_guesses(sizes)

    def _trace_with_guesses(self, sizes: dict[str, int]) -> Trace:
        """A run that raises after a guess at data, as in `assert x.any()`, is tried again with the opposite guess."""
        overruled: frozenset[int] = frozenset()
        first = trace = self._run(sizes, overruled)
        while trace.error and not trace.in_call and trace.guesses:
            last = len(trace.guesses) - 1
            if last in overruled or len(overruled) >= _MOST_OVERRULED:
                is_either_way = trace.graph != first.graph and trace.graph["nodes"][-1] == first.graph["nodes"][-1]
                if is_either_way or not infer(first.before_failure(), url=self.url, nodes="errors").ok:
                    return first
                place = trace.guesses[-1].get("source", "the model")
                advice = "pass a real tensor in place of its Spec, if that is valid"
                message = f"{place} reads data that the tracer made up, and the model then raises {trace.error!r}"
                raise TraceError(f"{message}; {advice}") from trace.error
            overruled |= {last}
            trace = self._run(sizes, overruled)
        return trace

    def _run(self, sizes: dict[str, int], overruled: frozenset[int]) -> Trace:
        error, outputs, held_for = None, [], {}
        with _one_at_a_time, _side_effects_undone(), Modules(self.function, self._leaves) as modules:
            recorder = Recorder(modules, self._memo, overruled)
            leaves = list(self._leaves)
            for index, given in self.inputs.items():
                leaves[index] = recorder.add_input(given.name, leaves[index], sizes)
            args, kwargs = pytree.tree_unflatten(leaves, self._structure)
            try:
                with recorder, HiddenCalls(recorder):
                    result = self.function(*args, **kwargs)
                recorder.note_survival()
                tensors = [leaf for leaf in pytree.tree_leaves(result) if isinstance(leaf, torch.Tensor)]
                outputs = [recorder.value_of(tensor).name for tensor in tensors]
                recorder.add_unused_tensors()
                held_for = recorder.lifetimes.finish(len(recorder.graph.nodes), tensors)
            except Error:
                raise
            except Exception as raised:
                error = raised
            in_call = error is not None and _record_failure(recorder, error)
            recorder.arithmetic.is_over = True
        self._declare_unknown(recorder)
        graph = recorder.graph
        body = {"inputs": graph.inputs, "constants": graph.constants, "nodes": graph.nodes, "outputs": outputs}
        branches = recorder.arithmetic.branches
        return Trace(sizes, {"opset": {"torch": FORMAT}, **body}, branches, error, in_call, recorder.guesses, held_for)

    def _declare_unknown(self, recorder: Recorder) -> None:
        """Gives the results of each function that the engine does not know the dtypes and ranks that they had."""
        failed = [recorder.failed.node] if recorder.failed else []
        ops = sorted({node["op"] for node in (*failed, *(node for node, _ in recorder.results))})
        if new := [op for op in ops if (self.url, op) not in _known_ops]:
            reply = infer({"nodes": [{"name": op, "op": op, "domain": "torch"} for op in new]}, url=self.url)
            unknown = {error["node"] for error in reply.errors if error["code"] == "unknown_op"}
            _known_ops.update({(self.url, op): op not in unknown for op in new})
        for node, values in recorder.results:
            if not _known_ops[self.url, node["op"]]:
                node["outputs"] = [
                    {
                        "name": value.name,
                        "dtype": dtype_name(value.meta.dtype),
                        "shape": [None if value.varies else size for size in value.shape],
                    }
                    for value in values
                ]
        for node in failed:
            if not _known_ops[self.url, node["op"]]:
                node["outputs"] = [{"name": node["name"]}]


def _record_failure(recorder: Recorder, error: Exception) -> bool:
    """Adds the last node, and says whether it is a call. If not, the program itself raised."""
    cause: BaseException | None = error
    while recorder.failed and cause:
        if cause is recorder.failed.error:
            recorder.graph.nodes.append(recorder.failed.node)
            return True
        cause = cause.__cause__ or cause.__context__
    recorder.note_survival()
    frames = [*reversed(list(traceback.walk_tb(error.__traceback__))), *traceback.walk_stack(sys._getframe())]
    recorder.graph.place = lambda: recorder.modules.place_in(frames)
    if _is_caused_by_tracing(error):
        place = recorder.graph.place().get("source", "the model")
        raise TraceError(f"{place} does something that the tracer cannot follow: {summary(error)}") from error
    recorder.graph.add("raise", [summary(error)])
    return False


def _is_caused_by_tracing(error: Exception) -> bool:
    """Whether it comes from the recorder itself, or from tensors that have no data or no one shape."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    codes, modules = {frame.f_code for frame in frames}, [frame.f_globals.get("__name__", "") for frame in frames]
    if Recorder.run_call.__code__ in codes:  # the program caught it, went on, and raised it again
        return False
    lacks_data = modules[-1].startswith("torch.") and re.search(r"\bmeta\b", str(error)) is not None
    return lacks_data or Recorder.record.__code__ in codes or any(name.startswith("torch.nested") for name in modules)


@contextlib.contextmanager
def _side_effects_undone() -> Iterator[None]:
    """Keeps the generators of Python, NumPy and PyTorch as they are, and PyTorch's mode of gradients."""
    numpy_random = sys.modules.get("numpy.random")
    numpy_state = numpy_random.get_state() if numpy_random else None
    python_state, was_compiling = random.getstate(), getattr(torch.compiler, "_is_compiling_flag", False)
    # Libraries such as transformers then leave out the shortcuts that read a mask's contents.
    torch.compiler._is_compiling_flag = True
    try:
        with torch.random.fork_rng(devices=()), torch.set_grad_enabled(torch.is_grad_enabled()):
            yield
    finally:
        torch.compiler._is_compiling_flag = was_compiling
        random.setstate(python_state)
        if numpy_random:
            numpy_random.set_state(numpy_state)
