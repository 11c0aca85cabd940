"""What the readers of every table format have in common."""

import codecs
import gzip
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO
from zlib import error as ZlibError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.core.messages import option

_DEEPEST = 50
_OTHER_NAMES = {"answer", "response", "output", "prediction", "completion", "filename", "filepath"}
"""Names that mark a header, though they are no field's usual name."""
LINES_SEARCHED_FOR_HEADER = 30
JSON_FORMATS = (".json", ".jsonl", ".ndjson")
FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""Matches the start of a cell that a spreadsheet would run. In results such a cell gets one more
apostrophe before it, which reading them takes off."""


@dataclass(slots=True)
class Row:
    """A record as its file has it."""

    number: int
    """The line that it starts on or, in a JSON list, its place."""
    cells: Mapping[str, Any]
    problem: str | None = None
    more_lines: int = 0
    """How many lines it runs on for."""
    members: Mapping[str, str] = field(default_factory=dict)
    """In a tar or a folder: the file that each cell was read from."""


@dataclass(frozen=True)
class Naming:
    """How a reader knows a header."""

    keys: Set[str]
    by_position: bool = False
    """Columns were chosen by number, so there may be none."""

    def is_known(self, name: str) -> bool:
        return column_key(name) in self.keys


def header_score(names: Iterable[str], is_known: Callable[[str], bool]) -> int:
    """How many of a line's cells are names of columns."""
    return sum(is_known(name) or column_key(name) in _OTHER_NAMES for name in names)


def column_key(name: str) -> str:
    """Equal for `pair_id`, `pairID` and `Pair ID`."""
    return re.sub(r"[\s_-]", "", name.lower())


def column_names(header: Iterable[str]) -> list[str]:
    """A blank or repeated name is numbered, so that its column is not lost."""
    names: list[str] = []
    seen: Counter[str] = Counter()
    for place, cell in enumerate(header, 1):
        name = cell.strip() or f"column {place}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def table_format(path: Path) -> str:
    """The extension that tells the format: `.csv` for `Claims.CSV.gz`."""
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    return ".tar" if extension == ".tgz" else extension


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """With no `encoding` it is UTF-8, and no option could say otherwise."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        is_utf8 = codecs.lookup(encoding or "utf-8").name == "utf-8"
        opened = opener(path, "rt", encoding="utf-8-sig" if is_utf8 else encoding, newline="")
    except LookupError:
        raise GroundnliError(
            f"{option('encoding', encoding)} is unknown. Try cp1252 or utf-16."
        ) from None
    except FileNotFoundError:
        raise GroundnliError(f"{path}: no such file.") from None
    except OSError as error:
        raise GroundnliError(f"{path} cannot be read: {error.strerror}.") from None
    try:
        with opened as file:
            yield file
    except UnicodeError:
        other = f", or name its own with {option('encoding')}, such as cp1252 or utf-16"
        expected = "UTF-8" if is_utf8 else encoding
        raise GroundnliError(
            f"{path} is not {expected} text. Save it as UTF-8{other if encoding else ''}."
        ) from None
    except (OSError, EOFError, ZlibError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise GroundnliError(f"{path} cannot be read: {reason}.") from None


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its number, its line end kept."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS + 1), ""), 1):
            if number == 1 and "\0" in line:
                raise UnicodeError  # UTF-16 with no mark, or no text at all.
            if len(line) > MAX_ROW_CHARACTERS:
                raise GroundnliError(
                    f"{path}, row {number}: longer than the limit of "
                    f"{MAX_ROW_CHARACTERS:,} characters."
                )
            yield number, line


def as_json_value(cell: Any, depth: int = 0) -> Any:
    """A cell of any format, as JSON can hold it."""
    if isinstance(cell, str | int | None):
        return cell
    if depth > _DEEPEST:
        return "..."
    if isinstance(cell, Mapping):
        return {str(key): as_json_value(value, depth + 1) for key, value in cell.items()}
    if isinstance(cell, list | tuple):
        return [as_json_value(value, depth + 1) for value in cell]
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    if isinstance(cell, bytes):
        return f"{len(cell):,} bytes"
    return cell if isinstance(cell, float) else str(cell)
