"""The runner behind every long pass over a file: resumable, in order, in bounded memory."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW
from groundnli.core.spelling import option
from groundnli.formats.sources import seen_from, shard_name
from groundnli.formats.writing import check_format
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import UNWRITTEN, Journal, Record
from groundnli.jobs.signatures import drift, firm
from groundnli.runtime.files import prepare_output, text_hash
from groundnli.runtime.progress import track

log = logging.getLogger(__name__)

_FOLDER = "folder of photos"

Work = Callable[[Sequence[Example]], Iterable[Record]]
"""Gives one record for each example, in order. A record with an `error` key has failed."""
Engine = Callable[[Journal], Iterator[tuple[int, Record]]]
"""Gives the number and the record of each waiting row, in any order."""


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
    data: Dataset
    destination: Destination
    signatures: Mapping[str, str]
    """What else decides the results. A job is resumed only under the same ones."""
    by_photo: bool
    by_shard: bool = False
    """The journal then holds no rows to begin with."""

    @contextmanager
    def open(self, examples: Iterable[Example]) -> Iterator[Journal]:
        """The journal: a new one that holds `examples`, or the one that is being resumed."""
        self._prepare()
        path, file = self.destination.path, self.data.file
        signatures = {"input": self._input_signature(), **self.signatures}
        if self.by_photo and path:
            signatures[_FOLDER] = seen_from(path, file.photo_folder)
        resume, force = option("resume"), option("force")
        with Journal.open(self.destination.journal) as journal:
            done, total = journal.progress()
            if self.destination.resume and total:
                # The first release kept the folder's whole path.
                if journal.signatures.get(_FOLDER) == str(file.photo_folder.resolve()):
                    signatures[_FOLDER] = journal.signatures[_FOLDER]
                for name, signature in signatures.items():
                    if firm(journal.signatures.get(name, "")) != firm(signature):
                        raise GroundnliError(
                            f"{path} cannot be resumed: the {name} has changed since it was "
                            f"started. Pass {force} in place of {resume} to start again."
                        )
                go_on(journal, signatures)
            elif (
                done
                and (done < total or UNWRITTEN in journal.signatures)
                and not self.destination.force
            ):
                of_total = "" if self.by_shard else f" of {total:,}"
                raise GroundnliError(
                    f"{path} was interrupted after {done:,}{of_total} rows. "
                    f"Pass {resume} to go on, or {force} to start again."
                )
            else:
                journal.start(signatures | {UNWRITTEN: ""}, examples, by_photo=self.by_photo)
                self.data.report_repeats(journal.repeated_ids())
            self.data.refuse_if_empty(self.by_shard or journal.progress()[1])
            journal.locate = None if file.shards else file.photos.locate
            yield journal
            journal.sign_off()

    def _input_signature(self) -> str:
        if not self.by_shard:
            return self.data.signature
        file = self.data.file
        names = text_hash(ascii([shard_name(file, shard) for shard in file.shards]))
        return "|".join([f"shards:{names}", *file.settings, *self.data.settings])

    def _prepare(self) -> None:
        destination = self.destination
        if destination.path is None or destination.journal is None:
            return
        path, resumable = destination.path, destination.journal.exists()
        check_format(path)
        if path.resolve() in {part.path.resolve() for part in self.data.file.parts}:
            raise GroundnliError(f"{option('output', path)} is the input. Name another file.")
        if path.is_file() and resumable and not (destination.resume or destination.force):
            raise GroundnliError(
                f"{path} already exists. Pass {option('resume')} to go on with it, "
                f"or {option('force')} to replace it."
            )
        prepare_output(path, overwrite=destination.force or (destination.resume and resumable))


def go_on(journal: Journal, signatures: Mapping[str, str]) -> None:
    for name, signature in signatures.items():
        if warning := drift(journal.signatures[name], signature):
            log.warning("%s", warning)
    journal.forget_failures()
    done, total = journal.progress()
    of_total = "" if journal.shards.states() else f" of {total:,}"
    log.info("Resuming: %s%s rows are done.", f"{done:,}", of_total)


def results_of(journal: Journal, engine: Engine, title: str) -> Iterator[tuple[str, Record]]:
    """Every row's origin and result, in input order, as soon as those before it are done."""
    done, total = journal.progress()
    finished = track(engine(journal), title, total, completed=done)
    for number in count(1):
        while (result := journal.result(number)) is None:
            if (row := next(finished, None)) is None:
                return
            journal.finish(*row)
        yield result


def in_this_process(work: Work) -> Engine:
    def engine(journal: Journal) -> Iterator[tuple[int, Record]]:
        while rows := journal.waiting(WINDOW):
            numbers, examples = zip(*rows, strict=True)
            yield from zip(numbers, work(examples), strict=True)

    return engine
