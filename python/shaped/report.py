"""The verdict on a model, against which real batches can be checked."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from .batches import Input, arguments_of, read_sizes
from .engine import Json, Reply, describe_finding, infer
from .errors import ShapeError
from .exploration import Exploration, Path
from .expressions import Sizes, describe
from .region import Region

_MOST_KEPT = 256  # paths; a model that loops over a size has one for each length


class Report(Reply):
    """The engine's reply for `graph`, the trace of the model at `example`."""

    def __init__(
        self,
        exploration: Exploration,
        main: Path,
        inputs: Sequence[Input],
        names: Sequence[str],
        url: str | None,
        *,
        strict: bool = False,
        options: Mapping[str, str] | None = None,
    ) -> None:
        self.graph = exploration.settled_graph(main)
        self.example = main.trace.sizes
        # Where the example itself is at fault, the reply for it has the cause and the nearest sizes.
        explained = main.trace.error and main.reply.ok and self.example not in main.region
        pairs = [("bind", describe(self.example).replace(" ", ""))] if explained else []
        if strict:
            pairs.append(("strict", "true"))
        super().__init__(json.dumps(self.graph).encode(), [*pairs, *(options or {}).items()], url)
        # A batch is held to `fit` too, which is about the peak that the other options describe.
        self._limits: dict[str, Any] = dict(options) if options and "fit" in options else {}
        self._exploration, self._inputs, self._names = exploration, inputs, names
        self._sides = [(self.graph, Region(self))] if main.works else []
        self._others: list[Reply] = []
        for path in exploration.paths:
            if path is not main and path.works and main.works:
                self._others.append(self._add_side(path))

    def _add_side(self, path: Path) -> Reply:
        graph = self._exploration.settled_graph(path)
        reply = self._ask(graph, {})
        self._sides.append((graph, Region(reply)))
        return reply

    @property
    def graphs(self) -> list[Json]:
        """A graph for each way through the model that is known to work, starting with `graph`."""
        return [graph for graph, _ in self._sides]

    def check(self, *args: Any, **kwargs: Any) -> dict[str, int]:
        """Takes what the model would be called with, and returns the symbols' sizes or raises ShapeError.

        One tuple, list or dict, as a DataLoader gives it, may stand for all the arguments.
        """
        sizes = read_sizes(self._inputs, self._tensors(args, kwargs))
        if not (all(sizes.values()) and any(sizes in region for _, region in self._sides)):
            self._check_slowly(sizes)
        return sizes

    def _tensors(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        readings = [(args, kwargs)]
        if len(args) == 1 and not kwargs and isinstance(args[0], tuple | list | Mapping):
            readings.append(((), args[0]) if isinstance(args[0], Mapping) else (args[0], {}))
        missing = []
        for reading in readings:
            arguments = arguments_of(*reading, self._names)
            try:
                return [given.find(arguments) for given in self._inputs]
            except ShapeError as error:
                missing.append(error)
        raise missing[-1]

    def _check_slowly(self, sizes: dict[str, int]) -> None:
        """Runs the model at sizes that no graph accepts. It may go another way there, or catch the exception."""
        replies = (self._ask(graph, sizes) for graph, region in self._sides if region.is_assumed(sizes))
        known = next((reply for reply in replies if all(e["code"] != "untraced" for e in reply.errors)), None)
        if known is not None and known.ok:
            return
        if known is not None and known.errors[0]["code"] == "out_of_memory":
            raise _failure(sizes, known)
        path = self._exploration.visit(sizes)
        fresh = self._ask(path.trace.finished_graph(self._url), sizes)
        if fresh.ok and len(self._sides) < _MOST_KEPT:
            self._add_side(path)
        self._exploration.paths.pop()
        if not fresh.ok:
            raise _failure(sizes, fresh if known is None else known)

    def _ask(self, graph: Json, sizes: Sizes) -> Reply:
        return infer(graph, sizes, url=self._url, nodes="errors", **self._limits)

    def __str__(self) -> str:
        lines = [f"It also runs where {_conditions(reply)}.\n" for reply in self._others if reply.ok]
        return super().__str__() + ("\n" if lines else "") + "".join(lines)


def _failure(sizes: Sizes, reply: Reply) -> ShapeError:
    verb = "fit" if reply.errors[0]["code"] == "out_of_memory" else "run"
    where = f" at {describe(sizes)}" if sizes else ""
    return ShapeError(f"the model does not {verb}{where}: " + "\n".join(map(describe_finding, reply.errors)))


def _conditions(reply: Reply) -> str:
    texts = [item["expr"] for item in (*reply.assumptions, *reply.constraints)]
    return " and ".join(f"({text})" if " or " in text and len(texts) > 1 else text for text in texts)
