"""Shards as a job's input. Each is one task, and is read by the worker that runs it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from more_itertools import constrained_batches

from groundnli.core.examples import Example, Pointer
from groundnli.core.judges import WINDOW
from groundnli.formats.sources import pointing, source_of
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Journal, Row
from groundnli.jobs.signatures import cannot_resume
from groundnli.jobs.tasks import PHOTO_BYTES_PER_BATCH, Task, photo_bytes


@dataclass(frozen=True)
class ShardedInput:
    """A single file counts as one shard."""

    data: Dataset
    required: Sequence[str]
    """The fields that each shard must have a column for."""
    output: Path | None = None
    """With an output, each example points at its row from there."""
    job_id: str | None = None

    def examples(self) -> Iterator[Example]:
        """All the rows, as one table."""
        return self.data.first(
            example
            for shard, file in enumerate(self.data.file.parts)
            for example in _examples(Dataset(file), self.required, self._source(shard))
        )

    def read(self, shard: int) -> Iterator[Row]:
        data = replace(self.data, file=self.data.file.parts[shard])
        return enumerate(_examples(data, self.required, self._source(shard)), 1)

    def check_unchanged(self, journal: Journal) -> None:
        """Compares only size and time, so that a finished shard is not read again."""
        for shard, state in journal.states().items():
            if _state(path := self.data.file.parts[shard].path) != state:
                raise cannot_resume(self.output, f"{path} has changed since it was read")

    def tasks(self, journal: Journal, batch_rows: int) -> Iterator[Task]:
        left = self.data.limit
        for shard, file in enumerate(self.data.file.parts):
            if len(done := journal.rows_done(shard)) != journal.size(shard):
                journal.begin_shard(shard, _state(file.path))
                data = replace(self.data, file=file, limit=left)
                batches = partial(_batches, data, self.required, self._source(shard))
                yield Task(shard, batches, done, is_whole_shard=True)
            # A limit needs an engine that ends each task before it asks for the next.
            if left and not (left := left - (journal.size(shard) or 0)):
                return

    def _source(self, shard: int) -> Pointer | None:
        if self.output is None:
            return None
        source = source_of(self.data.file, self.data.file.parts[shard], self.output)
        return source | {"job": self.job_id} if self.job_id else source


def _examples(shard: Dataset, required: Sequence[str], source: Pointer | None) -> Iterator[Example]:
    examples = shard.file.read_shard(required=required)
    return shard.first(pointing(examples, source, shard.file) if source else examples)


def _batches(
    shard: Dataset, required: Sequence[str], source: Pointer | None
) -> Iterator[Sequence[Row]]:
    rows = enumerate(_examples(shard, required, source), 1)
    return constrained_batches(rows, PHOTO_BYTES_PER_BATCH, WINDOW, photo_bytes, strict=False)


def _state(path: Path) -> str:
    stat = path.stat()
    return json.dumps([stat.st_size, int(stat.st_mtime)])
