"""Printing. Whatever came from a user's data is shown as text, never as markup or escapes."""

import json
import logging
import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from groundnli.runtime.progress import stderr

stdout = Console(highlight=False, markup=False, emoji=False)

# Control characters, those that reverse the direction of text, and halves of characters.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    one_line = re.sub(r"[\t\r\n]+", " ", text)
    return Text(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], one_line), style)


def say(message: str, style: str = "") -> None:
    """One line on standard error."""
    stderr.print(plain(message, style), soft_wrap=True)


def print_line(text: str, style: str = "") -> None:
    stdout.print(plain(text, style), soft_wrap=True)


def print_json(content: object) -> None:
    print(json.dumps(content))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1
) -> None:
    """The first columns hold text, and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0), pad_edge=False, show_edge=False)
    for place, name in enumerate(header):
        table.add_column(
            plain(name), justify="left" if place < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(plain, row))
    stdout.print(table)
    stdout.print()


class LineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else "")
