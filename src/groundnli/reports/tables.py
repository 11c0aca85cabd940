"""A table of text that the terminal, Markdown and HTML can all show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    text_columns: int = 1
    """The first columns hold text, and the rest figures."""

    def markdown(self) -> str:
        rules = ["---" if n < self.text_columns else "--:" for n in range(len(self.header))]
        lines = [map(as_markdown, self.header), rules, *(map(as_markdown, r) for r in self.rows)]
        grid = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return "\n\n".join([f"**{as_markdown(self.title)}**", grid, *map(as_markdown, self.notes)])


def as_markdown(text: str) -> str:
    return re.sub(
        r"[\\|<>*`\[\]&]|\b_|_\b", r"\\\g<0>", re.sub(r"[\x00-\x20\x7f-\x9f]+", " ", text)
    )


def percent(rate: float | None, digits: int = 1) -> str:
    return "" if rate is None else f"{100 * rate:.{digits}f}"


def decimal(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def points(change: float) -> str:
    return f"{100 * change:+z.1f}"


def points_interval(bounds: Sequence[float] | None) -> str:
    return f"{points(bounds[0])} to {points(bounds[1])}" if bounds else ""


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"
