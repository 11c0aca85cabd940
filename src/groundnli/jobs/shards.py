"""A job over shards. Whoever judges a shard reads it, and the journal holds only results."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from more_itertools import constrained_batches, consume

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW
from groundnli.core.spelling import option
from groundnli.formats.sources import pointing, source_of
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import PHOTO_BYTES_HELD, Record
from groundnli.jobs.runner import Work
from groundnli.jobs.shard_book import ShardBook


class Judged(NamedTuple):
    row: int
    origin: str | None
    record: Record


@dataclass(frozen=True)
class ShardTask:
    """All that another process needs to judge what is left of a shard."""

    number: int
    data: Dataset
    required: Sequence[str]
    source: Record | None
    """What the rows' results point at, but for the fingerprint and the row."""
    done: set[int]

    def run(self, work: Work) -> Iterator[Judged]:
        examples = self.data.file.read_shard(required=self.required)
        if self.source:
            examples = pointing(examples, self.source, self.data.file)
        rows = enumerate(self.data.first(examples), 1)
        left = ((row, example) for row, example in rows if row not in self.done)
        for window in constrained_batches(left, PHOTO_BYTES_HELD, WINDOW, _size, strict=False):
            records = work([example for _, example in window])
            for (row, example), record in zip(window, records, strict=True):
                yield Judged(row, example.origin, record)


ShardEngine = Callable[[Iterator[ShardTask]], Iterator[tuple[int, Judged | None]]]
"""Gives each shard's number with each of its rows, and at its end with None."""


def in_this_process(work: Work) -> ShardEngine:
    def engine(tasks: Iterator[ShardTask]) -> Iterator[tuple[int, Judged | None]]:
        for task in tasks:
            yield from ((task.number, judged) for judged in task.run(work))
            yield task.number, None

    return engine


@dataclass(frozen=True)
class ShardJob:
    data: Dataset
    required: Sequence[str]
    output: Path | None
    book: ShardBook

    def results(self, engine: ShardEngine) -> Iterator[tuple[str, Record]]:
        """Every row's origin and result, in input order, as soon as those before it are done."""
        self._refuse_if_changed()
        finished, running = self.book.finished(), engine(self._tasks())
        for shard in range(len(self.data.file.parts)):
            for row in count(1):
                while not (result := self.book.result(shard, row)) and shard not in finished:
                    if (said := next(running, None)) is None:
                        return
                    if said[1]:
                        self.book.add(said[0], *said[1])
                    else:
                        self.book.finish(said[0])
                        finished.add(said[0])
                if not result:
                    break
                yield result
        consume(running)

    def _tasks(self) -> Iterator[ShardTask]:
        whole, finished = self.data.file, self.book.finished()
        for number, shard in enumerate(whole.parts):
            if number in finished:
                continue
            left = self.data.limit and self.data.limit - self.book.rows_before(number)
            if left == 0:
                return
            self.book.begin(number, _state(shard.path))
            source = source_of(whole, shard, self.output) if self.output else None
            data = replace(self.data, file=shard, limit=left)
            yield ShardTask(number, data, self.required, source, self.book.rows_done(number))

    def _refuse_if_changed(self) -> None:
        """By size and time alone, so that a finished shard is not read again. `filter` compares
        the content."""
        for number, state in self.book.states().items():
            if _state(path := self.data.file.parts[number].path) != state:
                raise GroundnliError(
                    f"{self.output} cannot be resumed: {path} has changed since it was read. "
                    f"Pass {option('force')} in place of {option('resume')} to start again."
                )


def _state(path: Path) -> str:
    stat = path.stat()
    return json.dumps([stat.st_size, int(stat.st_mtime)])


def _size(row: tuple[int, Example]) -> int:
    return len(row[1].image) if isinstance(row[1].image, bytes) else 0
