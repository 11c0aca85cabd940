"""What becomes of each record of an input."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from more_itertools import peekable

from groundnli.formats.rows import Row

SCORE_COLUMNS = ("groundnli_label", "groundnli_support", "groundnli_failed_words")


@dataclass(frozen=True)
class Change:
    record: Row
    is_dropped: bool = False
    cells: Mapping[str, Any] = field(default_factory=dict)
    """Those that get new content."""
    scores: Mapping[str, Any] = field(default_factory=dict)


class Changes:
    """One for each record, to be asked for in order."""

    def __init__(self, changes: Iterable[Change], *, has_scores: bool) -> None:
        self._waiting, self.has_scores = peekable(changes), has_scores

    def __iter__(self) -> "peekable[Change]":
        return self._waiting

    def at(self, number: int) -> Change | None:
        """None where no record begins, as at a header or a blank line."""
        is_next = self._waiting and self._waiting.peek().record.number == number
        return next(self._waiting) if is_next else None
