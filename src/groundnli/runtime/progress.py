"""Progress bars, on standard error and only on a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Item = TypeVar("Item")

stderr = Console(stderr=True, highlight=False, markup=False, emoji=False)


def track(
    items: Iterable[Item], description: str, total: int | None = None, completed: int = 0
) -> Iterator[Item]:
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
        # Results that are piped must stay on standard output.
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        yield from progress.track(items, total, completed=completed, description=description)
