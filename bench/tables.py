"""The Markdown that the benchmark prints, which is the Figures section of docs/performance.md."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

Row = Sequence[object]


def line(cells: Iterable[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |\n"


def table(headings: Row, rows: Iterable[Row], words: int = 1) -> str:
    """The first `words` columns are text, and the rest are figures."""
    rule = ["---" if column < words else "---:" for column in range(len(headings))]
    return line(headings) + line(rule) + "".join(map(line, rows))


def ms(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:,.0f}"


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 1 else f"{ratio:.1f}x" if ratio < 20 else f"{ratio:,.0f}x"


def mean_and_worst(ratios: dict[str, float]) -> tuple[str, str]:
    if not ratios:
        return "-", "-"
    worst = min(ratios, key=ratios.__getitem__)
    return times(geometric_mean(ratios.values())), f"{times(ratios[worst])} ({worst})"


def note(text: str) -> None:
    """For what is no part of the page."""
    print(text.rstrip(), file=sys.stderr, flush=True)


def replace_section(page: Path, heading: str, text: str) -> None:
    """A section ends at the next heading of the second or third level."""
    section = re.compile(rf"^### {re.escape(heading)}\n.*?(?=^###? |\Z)", re.MULTILINE | re.DOTALL)
    updated, count = section.subn(lambda _: f"### {heading}\n\n{text}\n", page.read_text())
    if count != 1:
        raise ValueError(f"{page} has {count} sections named {heading!r}")
    page.write_text(updated)
