"""What passes between the runner, an input and an engine: tasks, and their results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW
from groundnli.jobs.journal import Journal, Record, Result, Row

PHOTO_BYTES_PER_BATCH = 200_000_000

Work = Callable[[Sequence[Example]], Iterable[Record]]
"""Gives one record for each example, in order. A record with an `error` key has failed."""


class ShardEnd(NamedTuple):
    shard: int
    size: int


Event = Result | ShardEnd


@dataclass(eq=False)
class Task:
    """Rows for one worker. It can be pickled, and its rows are read where it runs."""

    shard: int
    batches: Callable[[], Iterable[Sequence[Row]]]
    done: set[int] = field(default_factory=set)
    """The rows to skip."""
    is_whole_shard: bool = False

    def run(self, work: Work) -> Iterator[Event]:
        size = 0
        for batch in self.batches():
            size += len(batch)
            if rows := [(row, example) for row, example in batch if row not in self.done]:
                records = work([example for _, example in rows])
                for (row, example), record in zip(rows, records, strict=True):
                    yield Result(self.shard, row, example.origin, record)
        if self.is_whole_shard:
            yield ShardEnd(self.shard, size)


class Input(Protocol):
    """A job's rows: a `TableInput` or a `ShardedInput`."""

    def read(self, shard: int) -> Iterable[Row]: ...

    def check_unchanged(self, journal: Journal) -> None:
        """Refuses to resume after a change that the job's signatures do not cover."""

    def tasks(self, journal: Journal, batch_rows: int) -> Iterator[Task]:
        """Tasks for the rows that the journal lacks."""


class Engine(Protocol):
    """Where tasks run: a `LocalEngine` or a `RayEngine`."""

    batch_rows: int
    """The size of task that suits it, where the input has the choice."""

    def run(self, tasks: Iterator[Task]) -> Iterator[Event]:
        """The events of different tasks may come in any order."""


@dataclass
class LocalEngine:
    work: Work
    batch_rows: int = WINDOW

    def run(self, tasks: Iterator[Task]) -> Iterator[Event]:
        for task in tasks:
            yield from task.run(self.work)


def photo_bytes(row: Row) -> int:
    return len(row[1].image) if isinstance(row[1].image, bytes) else 0
