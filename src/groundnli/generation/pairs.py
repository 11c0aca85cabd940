"""Turning a table of photos or captions into a model-labelled set of pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.generators import Generator
from groundnli.core.labels import Label
from groundnli.formats.tables import read_fields
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Record, Result
from groundnli.jobs.outputs import is_finished, write_job
from groundnli.jobs.runner import Destination, Job
from groundnli.jobs.signatures import input_signatures, job_id
from groundnli.jobs.tables import TableInput
from groundnli.jobs.tasks import LocalEngine


def generate_file(
    generator: Generator, data: Dataset, labels: Sequence[Label], n: int, destination: Destination
) -> Iterator[Result] | None:
    """Each row's `pairs` or its `error`, or None if the job to resume is finished already.

    The output is written after the last row.
    """
    by_photo = "image" in generator.sources
    signatures = input_signatures(data, destination.path, by_photo=by_photo)
    signatures |= {"generator": generator.signature, "request": f"{n} of {', '.join(labels)}"}
    mark = {"job": job_id(signatures)} if destination.path else {}

    def work(rows: Sequence[Example]) -> Iterator[Record]:
        requests = [replace(row, label=label) for row in rows for label in labels]
        outcomes = chunked(generator.generate_many(requests, n), len(labels))
        for row, own in zip(rows, outcomes, strict=True):
            if error := next((o for o in own if isinstance(o, GroundnliError)), None):
                yield {"error": str(error)}
            else:
                sentences = [s for outcome in own if isinstance(outcome, list) for s in outcome]
                pairs = (_pair(row, k, s.to_dict() | mark) for k, s in enumerate(sentences, 1))
                yield {"pairs": list(pairs)}

    def numbered_rows() -> Iterator[Example]:
        rows = enumerate(data.first(data.file.read_sources()), 1)
        return (replace(row, id=row.id or str(number)) for number, row in rows)

    job = Job("Writing", TableInput(numbered_rows, by_photo, data), LocalEngine(work), signatures)
    if is_finished(job, destination, _job_ids):
        return None
    return write_job(job, destination, _job_ids, lambda record: record.get("pairs", ()))


def _job_ids(pairs: Path) -> Iterator[str | None]:
    return (row.text("job") for row in read_fields(pairs, {"job": ("job",)}, []))


def _pair(row: Example, number: int, sentence: Record) -> Record:
    return {
        "id": f"{row.id}-{number}",
        "image": row.photo_name,
        "premise": row.premise,
        "claim": sentence["text"],
        **sentence,
        "label_source": "model-labelled",
        **({"extra": dict(row.extra)} if row.extra else {}),
    }
