"""What one run of a program leaves behind."""

import re
from dataclasses import dataclass, field

from .engine import Json, infer
from .expressions import describe

OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}


@dataclass(frozen=True)
class Branch:
    """An `assume` node. A pin stands for a use of a size's plain number, as by range()."""

    index: int
    is_pin: bool


@dataclass(eq=False)
class Trace:
    """Its graph holds wherever the program takes the same branches."""

    sizes: dict[str, int]
    graph: Json
    branches: list[Branch]
    error: Exception | None = None  # what ended it early; the graph's last node stands for that
    in_call: bool = False  # PyTorch raised it, and not the program
    guesses: list[dict[str, str]] = field(default_factory=list)  # the places that read made-up contents
    # By node, for how many more nodes its result is held. That depends on later branches, so `graph` does not say it.
    held_for: dict[int, int] = field(default_factory=dict)

    @property
    def nodes(self) -> list[Json]:
        nodes: list[Json] = self.graph["nodes"]
        return nodes

    def nodes_with_lifetimes(self) -> list[Json]:
        nodes = list(self.nodes)
        for index, count in self.held_for.items():
            nodes[index] = nodes[index] | {"attrs": nodes[index]["attrs"] | {"held_for": count}}
        return nodes

    def before_failure(self) -> Json:
        return self.graph | {"nodes": self.nodes[:-1]}

    def other_side(self, branch: Branch) -> Json:
        """The graph up to a branch, which goes the other way."""
        node = self.nodes[branch.index]
        left, relation, right = node["attrs"]["args"]
        opposite = node | {"attrs": {"args": [left, OPPOSITES[relation], right]}}
        return self.graph | {"nodes": [*self.nodes[: branch.index], opposite], "outputs": []}

    def finished_graph(self, url: str | None) -> Json:
        """The graph to hand out. If its last call could work at other sizes, it says that the rest is missing."""
        if not self.error or not self.in_call or not infer(self.graph, url=url, nodes="errors").ok:
            return self.graph | {"nodes": self.nodes_with_lifetimes()}
        *before, last = self.nodes
        where = f"at {describe(self.sizes)}, " if self.sizes else ""
        attrs = {"args": ["$0", f"{where}{last['op']} raised {summary(self.error)}"]}
        name = f"{last['name']}/end"
        end = last | {"name": name, "op": "untraced", "inputs": [last["name"]], "attrs": attrs, "outputs": [name]}
        return self.graph | {"nodes": [*before, end, last]}


def summary(error: Exception) -> str:
    message = re.sub(r"\s+", " ", str(error)).strip()[:500]
    return type(error).__name__ + (f": {message}" if message else "")
