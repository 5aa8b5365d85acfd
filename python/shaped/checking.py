"""The two ways in for a PyTorch program. They import torch only when they are called."""

import functools
import operator
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .engine import Json
from .exploration import Exploration
from .expressions import Sizes
from .report import Report
from .spec import dtype_name

if TYPE_CHECKING:
    from .tracing.program import Program


def trace(
    model: Callable[..., Any],
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    example: Sizes | None = None,
    *,
    url: str | None = None,
) -> Json:
    """Records a run of the model as the body of POST /infer, and leaves the model unchanged.

    The arguments are pytrees of Specs, tensors and plain values. `example` gives symbols the sizes to trace at; for the
    others, sizes that work are searched for.
    """
    program = _program(model, args, kwargs, url)
    guess, fixed = _start(program, example)
    if guess.keys() == fixed.keys():
        return program.trace(guess | fixed).finished_graph(program.url)
    return Exploration(program.trace, program.url).find_example(guess, fixed).trace.finished_graph(program.url)


def check(
    model: Callable[..., Any],
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    example: Sizes | None = None,
    *,
    strict: bool = False,
    train: str | None = None,
    amp: Any = None,
    fit: int | str | None = None,
    include: Iterable[str] = (),
    url: str | None = None,
) -> Report:
    """Says whether the model runs, and for which sizes. It takes what `trace` does, and follows branches both ways.

    With `strict`, a report that has warnings is not `ok`. With `include=["memory"]`, it has the peak `memory` of
    inference. `train` names an optimiser, for that of a training step, and `amp` a dtype for autocast. `fit`, such as
    "24G", allows only the sizes whose peak is within it.
    """
    program = _program(model, args, kwargs, url)
    exploration = Exploration(functools.partial(program.trace, trains=bool(train)), program.url)
    memory = {"train": train, "amp": amp and dtype_name(amp), "fit": fit}
    options = {name: str(value) for name, value in memory.items() if value is not None}
    if include:
        options["include"] = include if isinstance(include, str) else ",".join(include)
    main = exploration.find_example(*_start(program, example))
    if main.works:
        exploration.see_other_sides(main)
    inputs = list(program.inputs.values())
    return Report(exploration, main, inputs, program.positional, program.url, strict=strict, options=options)


def _program(model: Callable[..., Any], args: Any, kwargs: Mapping[str, Any] | None, url: str | None) -> "Program":
    from .tracing.program import Program

    return Program(model, args, kwargs, url or os.environ.get("SHAPED_URL"))


def _start(program: "Program", example: Sizes | None) -> tuple[dict[str, int], dict[str, int]]:
    """A guess for every symbol, and the sizes that the caller has fixed."""
    guess = program.first_guess()
    fixed = {name: operator.index(size) for name, size in (example or {}).items()}
    for name, size in fixed.items():
        if size < 1:
            raise ValueError(f"example: {name} is {size}, but a symbol stands for sizes from 1 up")
    return guess, {name: size for name, size in fixed.items() if name in guess}
