"""Checking typed claims, or every row of a file."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.spelling import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.usability import refuse_if_unusable
from groundnli.formats.rows import table_format
from groundnli.formats.sources import pointing, source_of
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs import shards
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Journal
from groundnli.jobs.judging import judging_work
from groundnli.jobs.runner import Destination, Job, in_this_process, results_of
from groundnli.judging.signals import CLAIMS_MARK
from groundnli.runtime.files import prepare_output
from groundnli.runtime.progress import track

if TYPE_CHECKING:
    from groundnli.jobs.actors import RayEngine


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
    judge: Judge, data: Dataset, destination: Destination, ray: "RayEngine | None" = None
) -> Iterator[Verdict]:
    """Each row's verdict, in input order. The output is written after the last."""
    if not (destination.resume and destination.journal and destination.journal.exists()):
        refuse_if_unusable(judge, data)
    path, work = destination.path, judging_work(judge)
    by_shard = bool(data.file.shards) or table_format(data.file.path) == ".tar"
    if ray and by_shard and data.limit:
        raise GroundnliError(f"With shards, {option('limit')} does not go with Ray.")
    # `review` reads the layout, to rebuild the rows if the input is gone.
    signatures = {
        "judge": judge.signature,
        "layout": "" if by_shard else json.dumps(data.file.layout()),
    }
    job = Job(data, destination, signatures, "image" in judge.sources, by_shard)
    with job.open(() if by_shard else rows_to_check(judge, data, path)) as journal:
        if by_shard:
            of_shards = shards.ShardJob(
                data, data.required_fields(judge.needs), path, journal.shards
            )
            results = track(
                of_shards.results(ray.tasks if ray else shards.in_this_process(work)), "Checking"
            )
        else:
            results = results_of(journal, ray.rows if ray else in_this_process(work), "Checking")
        for origin, record in results:
            yield Verdict.from_dict(record, origin)
        if path:
            write_records(path, journal.results)


def began_uncut(destination: Destination) -> bool:
    """Whether the job to resume is one whose judge was whole and trusted the premise."""
    if not (destination.resume and destination.journal and destination.journal.is_file()):
        return False
    with Journal.open(destination.journal) as journal:
        return CLAIMS_MARK not in journal.signatures.get("judge", CLAIMS_MARK)


def rows_to_check(judge: Judge, data: Dataset, output: Path | None = None) -> Iterator[Example]:
    """With an `output`, each points at the input from there."""
    whole, required = data.file, data.required_fields(judge.needs)
    if output is None:
        return data.first(whole.read(required=required))
    return data.first(
        example
        for part in whole.parts
        for example in pointing(
            part.read_shard(required=required), source_of(whole, part, output), part
        )
    )
