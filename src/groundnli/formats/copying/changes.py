"""The change to each record of an input, and the check that a copy holds exactly the result."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from more_itertools import consume, peekable

from groundnli.core.errors import GroundnliError
from groundnli.formats.rows import Row

SCORE_COLUMNS = ("groundnli_label", "groundnli_support", "groundnli_failed_words")

_UNREADABLE = 0
"""The checksum of a record that could not be read. Its bytes are copied, and not compared."""


class CopyError(GroundnliError):
    """The output's format cannot keep something of the input."""

    def __init__(self, where: object, what: str, remedy: str) -> None:
        super().__init__(f"{where}: {what}, so nothing was written. {remedy}.")


@dataclass(slots=True)
class Change:
    record: Row
    is_dropped: bool = False
    cells: Mapping[str, Any] = field(default_factory=dict)
    """The cells that get new content."""
    scores: Mapping[str, Any] = field(default_factory=dict)


class Changes:
    """A change for each record of one file, in order. It keeps a checksum of each kept record."""

    def __init__(self, path: Path, changes: Iterable[Change], *, has_scores: bool) -> None:
        self.path, self.has_scores = path, has_scores
        self._waiting = peekable(map(self._noted, changes))
        self._numbers, self._checksums = array("q"), array("q")

    def __iter__(self) -> Iterator[Change]:
        return self._waiting

    def at(self, number: int) -> Change | None:
        """The change that starts at a line. None at a header or a blank line."""
        is_next = self._waiting and self._waiting.peek().record.number == number
        return next(self._waiting) if is_next else None

    def verify(self, copied: Iterable[Row], *, skipped: Set[int] = frozenset()) -> None:
        """Refuse a copy whose records, as they are read back, are not the ones to keep."""
        rows = iter(copied)
        self.verify_next(rows, skipped)
        if next(rows, None):
            raise CopyError(self.path, "its copy reads as more rows", "Name another format")

    def verify_next(self, copied: Iterator[Row], skipped: Set[int] = frozenset()) -> None:
        """Like `verify`, where the records of other files may follow."""
        consume(self._waiting)
        for number, expected in zip(self._numbers, self._checksums, strict=True):
            if number in skipped:
                continue
            row = next(copied, None)
            if row is None or expected not in (_UNREADABLE, _record_checksum(row.cells)):
                raise self.error(number, "the copy would not read back as this row should")

    def error(self, number: int, what: str) -> CopyError:
        remedy = "Edit or drop the row in `groundnli review`, or name an output in another format"
        return CopyError(f"{self.path}, row {number}", what, remedy)

    def _noted(self, change: Change) -> Change:
        if not change.is_dropped:
            record = change.record
            cells = {**record.cells, **change.cells} if change.cells else record.cells
            self._numbers.append(record.number)
            self._checksums.append(_UNREADABLE if record.problem else _record_checksum(cells))
        return change


def _record_checksum(cells: Mapping[str, Any]) -> int:
    """An empty cell counts as an absent one, and the scores do not count."""
    filled = [(k, _checksum(v)) for k, v in cells.items() if v not in (None, "")]
    return hash(frozenset([pair for pair in filled if pair[0] not in SCORE_COLUMNS]))


def _checksum(value: Any) -> int:
    """Within one process, equal for equal values. NaN equals NaN, and 1 is not True."""
    if type(value) in (str, bytes, int) or (type(value) is float and value.is_integer()):
        return hash(value)
    if isinstance(value, dict):
        return _record_checksum(value)
    if isinstance(value, list | tuple):
        return hash(tuple(map(_checksum, value)))
    return hash(repr(value))
