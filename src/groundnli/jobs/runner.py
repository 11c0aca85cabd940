"""The one function that runs every kind of job: resumable, in input order, in bounded memory."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from groundnli.jobs.journal import Journal, Result
from groundnli.jobs.signatures import Signatures, check_signatures, warn_of_changes
from groundnli.jobs.tasks import Engine, Event, Input, ShardEnd
from groundnli.runtime.progress import track

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destination:
    """Where a job's results go. With no path they are only streamed, and cannot be resumed."""

    path: Path | None = None
    resume: bool = False
    force: bool = False

    @property
    def journal(self) -> Path | None:
        return self.path and self.path.with_name(f"{self.path.name}.journal")


@dataclass(frozen=True)
class Job:
    title: str
    """For the progress bar."""
    input: Input
    engine: Engine
    signatures: Signatures


def run_job(job: Job, journal: Journal, destination: Destination) -> Iterator[Result]:
    """Yields every row's result in input order, as soon as the rows before it are done."""
    if destination.resume and journal.progress()[0]:
        check_signatures(journal.signatures, job.signatures, destination.path, journal.is_old)
        job.input.check_unchanged(journal)
        warn_of_changes(journal.signatures, job.signatures, journal.is_old)
        if journal.is_old:
            journal.migrate(job.signatures, job.input.read)
        journal.forget_failures()
        log.info("Resuming: %s rows are done.", progress_in_words(journal))
    else:
        journal.start(job.signatures)
    tasks = job.input.tasks(journal, job.engine.batch_rows)
    done, total = journal.progress()
    results = track(_recorded(job.engine.run(tasks), journal), job.title, total, completed=done)
    yield from _in_input_order(results, journal)


def progress_in_words(journal: Journal) -> str:
    done, total = journal.progress()
    return f"{done:,}" if total is None else f"{done:,} of {total:,}"


def _recorded(events: Iterator[Event], journal: Journal) -> Iterator[Result]:
    for event in events:
        if isinstance(event, ShardEnd):
            journal.set_size(*event)
        else:
            journal.add(event)
            yield event


def _in_input_order(results: Iterator[Result], journal: Journal) -> Iterator[Result]:
    """Results that come before their turn wait in the journal, not in memory."""
    shard, row, waiting = 0, 1, journal.progress()[0]
    # The first turn gives what an earlier run left, and the last what the final ShardEnd freed.
    for newest in chain([None], results, [None]):
        waiting += newest is not None
        while waiting:
            is_next = newest and (newest.shard, newest.row) == (shard, row)
            if result := newest if is_next else journal.result(shard, row):
                yield result
                row, waiting = row + 1, waiting - 1
            elif journal.size(shard) == row - 1:
                shard, row = shard + 1, 1
            else:
                break
