"""Checking typed claims, or every row of a file."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.verdicts import Verdict
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Journal
from groundnli.jobs.judging import judging_work
from groundnli.jobs.runner import Destination, Engine, Job, in_this_process, results_of
from groundnli.judging.signals import CLAIMS_MARK
from groundnli.runtime.files import prepare_output


def check_claims(
    judge: Judge, examples: Sequence[Example], destination: Destination
) -> list[Verdict]:
    """Claims that were typed, not read from a file."""
    if destination.path:
        check_format(destination.path)
        prepare_output(destination.path, overwrite=destination.force)
    verdicts = list(judge.check_many(examples))
    if destination.path:
        write_records(destination.path, lambda: map(Verdict.to_dict, verdicts))
    if len({verdict.error for verdict in verdicts}) == 1:
        return verdicts
    return [
        replace(verdict, example=replace(verdict.example, origin=f"claim {number}"))
        for number, verdict in enumerate(verdicts, 1)
    ]


def check_file(
    judge: Judge, data: Dataset, destination: Destination, engine: Engine | None = None
) -> Iterator[Verdict]:
    """Each row's verdict, in input order. The output is written after the last."""
    rows = rows_to_check(judge, data)
    # `review` reads the layout, to export in the input's own columns.
    signatures = {"judge": judge.signature, "layout": json.dumps(data.file.layout())}
    job = Job(data, destination, signatures, by_photo="image" in judge.sources)
    engine = engine or in_this_process(judging_work(judge))
    with job.open(rows) as journal:
        for origin, record in results_of(journal, engine, "Checking"):
            yield Verdict.from_dict(record, origin)
        if destination.path:
            write_records(destination.path, journal.results)


def began_uncut(destination: Destination) -> bool:
    """Whether the job to resume is one whose judge was whole and trusted the premise."""
    if not (destination.resume and destination.journal and destination.journal.is_file()):
        return False
    with Journal.open(destination.journal) as journal:
        return CLAIMS_MARK not in journal.signatures.get("judge", CLAIMS_MARK)


def rows_to_check(judge: Judge, data: Dataset) -> Iterator[Example]:
    examples = data.file.read(required=data.required_fields(judge.needs))
    return islice(data.with_photos_if_required(examples), data.limit)
