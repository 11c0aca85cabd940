"""What the readers of every table format have in common."""

import gzip
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO
from zlib import error as ZlibError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.limits import MAX_ROW_CHARACTERS

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
"""A spreadsheet would run such a cell, so it is written after an apostrophe, and read without."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """The line that it starts on or, in a JSON list, its place."""
    cells: Mapping[str, Any]
    problem: str | None = None


def table_format(path: Path) -> str:
    """The extension that tells the format: `.csv` for `Claims.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield file
    except FileNotFoundError:
        raise GroundnliError(f"{path}: no such file.") from None
    except UnicodeDecodeError:
        raise GroundnliError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, ZlibError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise GroundnliError(f"{path} cannot be read: {reason}.") from None


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number, its line end kept."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_ROW_CHARACTERS:
                raise GroundnliError(
                    f"{path}, row {number}: longer than the limit of "
                    f"{MAX_ROW_CHARACTERS:,} characters."
                )
            yield number, line
