"""The runner behind every long pass over a file: resumable, in order, in bounded memory."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.files import prepare_output
from groundnli.core.judges import WINDOW
from groundnli.core.progress import track
from groundnli.workflows.journal import Journal, Record

log = logging.getLogger(__name__)

Work = Callable[[Sequence[Example]], Iterable[Record]]
"""Gives one record for each example, in order. A record with an `error` key has failed."""


@dataclass(frozen=True)
class Destination:
    """Where a job's results go. With no path they are only streamed, and cannot be resumed."""

    path: Path | None = None
    resume: bool = False
    force: bool = False

    @property
    def journal(self) -> Path | None:
        return self.path and self.path.with_name(f"{self.path.name}.journal")


@contextmanager
def open_job(
    destination: Destination,
    signatures: Mapping[str, str],
    examples: Iterable[Example],
    *,
    by_photo: bool,
) -> Iterator[Journal]:
    """The job's journal: a new one that holds `examples`, or the one that is being resumed."""
    path, journal_path = destination.path, destination.journal
    if path and journal_path:
        resumable = journal_path.exists()
        if path.is_file() and resumable and not (destination.resume or destination.force):
            raise GroundnliError(
                f"{path} already exists. Pass --resume to go on with it, or --force to replace it."
            )
        prepare_output(path, overwrite=destination.force or (destination.resume and resumable))
    with Journal.open(journal_path) as journal:
        done, total = journal.progress()
        if destination.resume and total:
            for name, signature in signatures.items():
                if journal.signatures.get(name) != signature:
                    raise GroundnliError(
                        f"{path} cannot be resumed: the {name} has changed since it was started. "
                        "Pass --force in place of --resume to start again."
                    )
            journal.forget_failures()
            log.info(
                "Resuming: %s of %s rows are done.", f"{journal.progress()[0]:,}", f"{total:,}"
            )
        elif 0 < done < total and not destination.force:
            raise GroundnliError(
                f"{path} was interrupted after {done:,} of {total:,} rows. "
                "Pass --resume to go on, or --force to start again."
            )
        else:
            journal.start(signatures, examples, by_photo=by_photo)
        yield journal


def run_job(journal: Journal, work: Work, title: str) -> Iterator[tuple[str, Record]]:
    """Every row's origin and result, in input order, as soon as those before it are done."""
    done, total = journal.progress()
    steps = track(_work_through(journal, work), title, total, completed=done)
    for number in count(1):
        while (result := journal.result(number)) is None:
            if not next(steps, False):
                return
        yield result


def _work_through(journal: Journal, work: Work) -> Iterator[bool]:
    while rows := journal.waiting(WINDOW):
        numbers, examples = zip(*rows, strict=True)
        for number, record in zip(numbers, work(examples), strict=True):
            journal.finish(number, record)
            yield True
