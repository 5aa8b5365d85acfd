"""Traces a program at several sizes: to find some that work, and to see the other side of its branches."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .engine import Json, Reply, describe_finding, infer
from .errors import TraceError
from .expressions import Sizes
from .region import Region
from .traces import Branch, Trace, summary

_MOST_SEARCHED = 24  # runs, in search of an example
_MOST_OTHER_SIDES = 8


@dataclass(eq=False)
class Path:
    """A trace, and what the engine says of it."""

    trace: Trace
    reply: Reply
    region: Region
    branches: list[Branch]  # those that leave out some sizes

    @property
    def works(self) -> bool:
        return self.reply.ok and not self.trace.error

    @property
    def never_works(self) -> bool:
        """At any sizes that take its branches. A function that the engine does not know is never the cause."""
        return any(error["code"] != "untraced" for error in self.reply.errors)

    @property
    def failure(self) -> str:
        if self.trace.error and not self.trace.in_call:
            return summary(self.trace.error)
        return " ".join(describe_finding(self.reply.errors[0]).split())


class Exploration:
    def __init__(self, run: Callable[[dict[str, int]], Trace], url: str | None) -> None:
        self.paths: list[Path] = []
        self._run, self._url = run, url
        self._turned: set[tuple[Path, Branch]] = set()

    def visit(self, sizes: dict[str, int]) -> Path:
        trace = self._run(sizes)
        reply = infer(trace.graph, include=["values"], url=self._url)
        results = [reply["nodes"][branch.index].get("outputs") or [{}] for branch in trace.branches]
        branches = [
            item for item, (result,) in zip(trace.branches, results, strict=True) if any(result.get("value", ()))
        ]
        self.paths.append(Path(trace, reply, Region(reply), branches))
        return self.paths[-1]

    def find_example(self, guess: dict[str, int], fixed: Sizes) -> Path:
        """The first path that works, or else the one that got furthest. Only symbols that are not `fixed` change."""
        path = self.visit(guess | dict(fixed))
        while not path.works and guess.keys() - fixed.keys() and len(self.paths) < _MOST_SEARCHED:
            sizes = next((s for s in self._ways_round(path) if s and s.items() >= fixed.items()), None)
            if sizes is None:
                break
            path = self.visit(sizes)
        return path if path.works else max(self.paths, key=lambda path: (len(path.trace.nodes), path.never_works))

    def _ways_round(self, failed: Path) -> Iterator[dict[str, int] | None]:
        if failed.reply.ok and failed.trace.sizes not in failed.region:
            yield failed.region.example(failed.trace.sizes, self._is_new)
        for path in reversed(self.paths):
            for branch in reversed(path.branches):
                yield self._turn(path, branch)

    def _is_new(self, sizes: Sizes) -> bool:
        return not any(
            path.trace.sizes == sizes or ((path.works or path.never_works) and path.region.is_assumed(sizes))
            for path in self.paths
        )

    def _turn(self, path: Path, branch: Branch) -> dict[str, int] | None:
        """Sizes at which the branch goes the other way, unless that has been seen."""
        if (path, branch) in self._turned or (not branch.is_pin and self._other_sides(path, branch)):
            return None
        self._turned.add((path, branch))
        reply = infer(path.trace.other_side(branch), url=self._url, nodes="errors")
        return Region(reply).example(path.trace.sizes, self._is_new) if reply.ok else None

    def _other_sides(self, path: Path, branch: Branch) -> list[Path]:
        """The paths that are the same up to the branch, and then go the other way."""
        at, nodes = branch.index, path.trace.nodes
        opposite = path.trace.other_side(branch)["nodes"][at]

        def turns_there(theirs: list[Json]) -> bool:
            if len(theirs) <= at or theirs[at]["op"] != "assume" or theirs[at]["inputs"] != opposite["inputs"]:
                return False
            return theirs[at]["attrs"]["args"] == opposite["attrs"]["args"] and theirs[:at] == nodes[:at]

        return [other for other in self.paths if turns_there(other.trace.nodes)]

    def see_other_sides(self, main: Path) -> None:
        """Pins are left alone, since each has no end of other sides."""
        last, pending = len(self.paths) + _MOST_OTHER_SIDES, [main]
        for path in pending:
            for branch in path.branches:
                if len(self.paths) < last and not branch.is_pin and (sizes := self._turn(path, branch)):
                    with contextlib.suppress(TraceError):
                        pending.append(self.visit(sizes))

    def settled_graph(self, path: Path) -> Json:
        """Its graph, in which a branch is required, and not just assumed, if its other side always fails."""
        if not path.works:
            return path.trace.finished_graph(self._url)
        nodes = path.trace.nodes_with_lifetimes()
        for branch in path.branches:
            if failed := self._dead_end(self._other_sides(path, branch), branch):
                attrs = {"args": nodes[branch.index]["attrs"]["args"], "message": failed.failure}
                nodes[branch.index] = nodes[branch.index] | {"op": "require", "attrs": attrs}
        return path.trace.graph | {"nodes": nodes}

    def _dead_end(self, side: list[Path], start: Branch) -> Path | None:
        """One of the paths on this side of a branch, if they all fail and there can be no other."""
        for path in side:
            later = [branch for branch in path.branches if branch.index > start.index]
            is_sure = path.never_works and not path.trace.guesses and not self._is_limited(path, start)
            if is_sure and all(self._dead_end(self._other_sides(path, branch), branch) for branch in later):
                return path
        return None

    @staticmethod
    def _is_limited(path: Path, start: Branch) -> bool:
        """Whether a call after the branch, such as unbind, made an assumption of its own."""
        calls = {node["name"] for node in path.trace.nodes[start.index :] if node["op"] != "assume"}
        return any(assumption["node"] in calls for assumption in path.reply.assumptions)
