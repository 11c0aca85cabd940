"""Checking typed claims, or every row of a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.messages import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.usability import refuse_if_unusable
from groundnli.formats.results import read_results
from groundnli.formats.rows import table_format
from groundnli.formats.sources import shard_name
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judging_work
from groundnli.jobs.outputs import is_finished, write_job
from groundnli.jobs.runner import Destination, Job
from groundnli.jobs.shards import ShardedInput
from groundnli.jobs.signatures import cannot_resume, input_signatures, job_id
from groundnli.jobs.tables import TableInput
from groundnli.jobs.tasks import Engine, LocalEngine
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
    judge: Judge, data: Dataset, destination: Destination, ray: Engine | None = None
) -> Iterator[Verdict]:
    """Each row's verdict, in input order. The output is written after the last."""
    path, by_photo = destination.path, "image" in judge.sources
    is_begun = any(file and file.exists() for file in (path, destination.journal))
    if not (destination.resume and is_begun):
        refuse_if_unusable(judge, data)
    by_shard = bool(data.file.shards) or table_format(data.file.path) == ".tar"
    if ray and by_shard and data.limit:
        raise GroundnliError(f"With shards, {option('limit')} does not go with Ray.")
    signatures = input_signatures(data, path, by_photo=by_photo, by_shard=by_shard)
    signatures["judge"] = judge.signature
    shards = ShardedInput(data, data.required_fields(judge.needs), path, job_id(signatures))
    rows = shards if by_shard else TableInput(shards.examples, by_photo, data)
    job = Job("Checking", rows, ray or LocalEngine(judging_work(judge)), signatures)
    if path and is_finished(job, destination, _job_ids):
        yield from _finished_verdicts(path, data)
    else:
        for result in write_job(job, destination, _job_ids):
            yield Verdict.from_dict(result.record, result.origin)


def _job_ids(results: Path) -> Iterator[str | None]:
    return ((verdict.example.source or {}).get("job") for verdict in read_results(results))


def _finished_verdicts(results: Path, data: Dataset) -> Iterator[Verdict]:
    """A finished job's verdicts, read back so that a gate or a report comes out the same."""
    shards = {shard_name(data.file, shard): shard for shard in data.file.parts}
    for verdict in read_results(results):
        # The signature of shards covers their names, and not their content.
        source = verdict.example.source or {}
        shard = shards.get(source.get("shard", "")) if source else None
        if shard and shard.fingerprint != source["fingerprint"]:
            raise cannot_resume(results, f"{shard.path} has changed since it was read")
        yield verdict
