"""Running a job that writes a file, with its journal beside that file for as long as needed."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from more_itertools import flatten

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs.journal import Journal, Record, Result
from groundnli.jobs.runner import Destination, Job, progress_in_words, run_job
from groundnli.jobs.signatures import check_job_id, check_signatures
from groundnli.runtime.files import prepare_output

log = logging.getLogger(__name__)

JobIds = Callable[[Path], Iterable[str | None]]
"""Reads an output, and gives the job's id that each row holds, if any."""


def write_job(
    job: Job,
    destination: Destination,
    job_ids: JobIds,
    output_rows: Callable[[Record], Iterable[Record]] = lambda record: [record],
) -> Iterator[Result]:
    """Yields each result, and writes the output after the last.

    The journal is deleted unless `--resume` needs it: for unfinished or failed rows, or to know
    an output in which no row names its job.
    """
    _prepare(destination)
    is_needed = True
    try:
        with Journal.open(destination.journal) as journal:
            is_new_start = not (destination.resume or destination.force)
            if is_new_start and journal.was_interrupted and journal.progress()[0]:
                raise GroundnliError(
                    f"{destination.path} was interrupted after {progress_in_words(journal)} rows. "
                    f"Pass {option('resume')} to go on, or {option('force')} to start again."
                )
            try:
                yield from run_job(job, journal, destination)
            except BaseException:
                with suppress(Exception):  # The first error is the one to report.
                    is_needed = journal.progress()[0] > 0
                raise
            if path := destination.path:
                write_records(path, lambda: flatten(map(output_rows, journal.records())))
                journal.mark_written()
                is_needed = journal.has_failures or not _stored_id(path, job_ids)
    finally:
        if destination.journal and not is_needed:
            destination.journal.unlink(missing_ok=True)


def is_finished(job: Job, destination: Destination, job_ids: JobIds) -> bool:
    """Whether `--resume` meets this job's complete output, with no row left to try again."""
    path, journal_path = destination.path, destination.journal
    if not (destination.resume and path and journal_path and path.is_file()):
        return False
    if journal_path.exists():  # Earlier releases kept it, and `review` may still need it.
        with Journal.open(journal_path) as journal:
            if journal.was_interrupted or journal.has_failures or not journal.progress()[0]:
                return False
            check_signatures(journal.signatures, job.signatures, path, journal.is_old)
            job.input.check_unchanged(journal)
    elif stored := _stored_id(path, job_ids):
        check_job_id(stored, job.signatures, path)
    else:
        return False
    log.info("%s is finished already, and stays as it is.", path)
    return True


def _stored_id(output: Path, job_ids: JobIds) -> str | None:
    with suppress(GroundnliError):
        return next(filter(None, job_ids(output)), None)
    return None


def _prepare(destination: Destination) -> None:
    if destination.path is None or destination.journal is None:
        return
    path, can_resume = destination.path, destination.journal.exists()
    check_format(path)
    if path.is_file() and can_resume and not (destination.resume or destination.force):
        raise GroundnliError(
            f"{path} already exists. Pass {option('resume')} to go on with it, "
            f"or {option('force')} to replace it."
        )
    prepare_output(path, overwrite=destination.force or (destination.resume and can_resume))
