"""The sizes that a reply allows, and the search for an example among them."""

import itertools
from collections.abc import Callable, Iterator

from .engine import Reply
from .expressions import Expression, Sizes, parse

_MOST_CANDIDATES = 4096  # for one symbol
_MOST_TRIES = 50_000


class Region:
    def __init__(self, reply: Reply) -> None:
        self._bounds = {name: bounds for name, bounds in reply.symbols.items() if not name.startswith("_")}
        self.assumptions = self._read([item["expr"] for item in reply.assumptions])
        self.conditions = self.assumptions + self._read([item["expr"] for item in reply.constraints])
        self._fits = all(error["code"] != "out_of_memory" for error in reply.errors)

    def _read(self, texts: list[str]) -> list[Expression]:
        """Leaves out what is about sizes that data decides."""
        return [condition for condition in map(parse, texts) if condition.symbols <= self._bounds.keys()]

    def is_assumed(self, sizes: Sizes) -> bool:
        return all(condition.holds(sizes) for condition in self.assumptions)

    def __contains__(self, sizes: Sizes) -> bool:
        return self._fits and all(condition.holds(sizes) for condition in self.conditions)

    def example(self, near: Sizes, is_wanted: Callable[[Sizes], bool] = lambda sizes: True) -> dict[str, int] | None:
        """Sizes in the region that are close to `near`, or None if a bounded search finds none."""
        groups = [list(itertools.islice(self._solutions(group, near), 1)) for group in self._groups()]
        if not all(groups):
            return None
        sizes = dict(near)
        for (solution,) in groups:
            sizes |= solution
        others = (
            sizes | other for group in self._groups() for other in itertools.islice(self._solutions(group, near), 32)
        )
        return next(filter(is_wanted, itertools.chain([sizes], others)), None)

    def _groups(self) -> list[list[str]]:
        """The symbols that conditions tie to each other."""
        groups: list[set[str]] = []
        for condition in self.conditions:
            tied = condition.symbols.union(*(group for group in groups if group & condition.symbols))
            groups = [group for group in groups if not group & tied] + [tied]
        return [sorted(group) for group in groups]

    def _solutions(self, group: list[str], near: Sizes) -> Iterator[dict[str, int]]:
        conditions = [condition for condition in self.conditions if condition.symbols <= set(group)]
        candidates = [self._candidates(name, near[name]) for name in group]
        sizes = {name: near[name] for name in group}
        if all(condition.holds(sizes) for condition in conditions):
            yield sizes
        # Equal sizes come first: images are mostly square, and two lengths mostly have to agree.
        for size in candidates[0] if len(group) > 1 else ():
            sizes = dict.fromkeys(group, size)
            if all(condition.holds(sizes) for condition in conditions):
                yield sizes
        tries = iter(range(_MOST_TRIES))

        def extend(sizes: dict[str, int]) -> Iterator[dict[str, int]]:
            if len(sizes) == len(group):
                yield sizes
                return
            name = group[len(sizes)]
            ready = [item for item in conditions if name in item.symbols and item.symbols <= {*sizes, name}]
            for size, _ in zip(candidates[len(sizes)], tries, strict=False):
                more = sizes | {name: size}
                if all(condition.holds(more) for condition in ready):
                    yield from extend(more)

        yield from extend({})

    def _candidates(self, name: str, near: int) -> list[int]:
        """Nearest first. A size of 1 comes late, since it squeezes and broadcasts as no other does."""
        bounds = self._bounds[name]
        step, low, high = bounds.get("multiple_of", 1), bounds.get("min", 1), bounds.get("max", 1 << 62)
        middle = min(max(near // step * step, low), high)
        below = range(middle - step, max(low, 2) - 1, -step)[:_MOST_CANDIDATES]
        above = range(max(middle, step * 2 if middle == 1 else 0), high + 1, step)[:_MOST_CANDIDATES]
        sizes = [size for pair in itertools.zip_longest(above, below) for size in pair if size]
        sizes.insert(min(len(sizes), 64), low)
        return sizes[:_MOST_CANDIDATES]
