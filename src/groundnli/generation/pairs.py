"""Turning a table of photos or captions into a model-labelled set of pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from more_itertools import chunked

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.generators import Generator
from groundnli.core.labels import Label
from groundnli.formats.writing import write_records
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Record
from groundnli.jobs.runner import Destination, Job, in_this_process, results_of


def generate_file(
    generator: Generator, data: Dataset, labels: Sequence[Label], n: int, destination: Destination
) -> Iterator[tuple[str, Record]]:
    """Each row's origin, and its `pairs` or its `error`. The output is written after the last."""

    def work(rows: Sequence[Example]) -> Iterator[Record]:
        requests = [replace(row, label=label) for row in rows for label in labels]
        outcomes = chunked(generator.generate_many(requests, n), len(labels))
        for row, own in zip(rows, outcomes, strict=True):
            if error := next((o for o in own if isinstance(o, GroundnliError)), None):
                yield {"error": str(error)}
            else:
                sentences = [s for outcome in own if isinstance(outcome, list) for s in outcome]
                yield {"pairs": [_pair(row, k, s.to_dict()) for k, s in enumerate(sentences, 1)]}

    rows = data.first(data.file.read_sources())
    numbered = (replace(row, id=row.id or str(number)) for number, row in enumerate(rows, 1))
    signatures = {"generator": generator.signature, "request": f"{n} of {', '.join(labels)}"}
    job = Job(data, destination, signatures, by_photo="image" in generator.sources)
    with job.open(numbered) as journal:
        yield from results_of(journal, in_this_process(work), "Writing")
        if destination.path:
            write_records(
                destination.path,
                lambda: (pair for result in journal.results() for pair in result.get("pairs", ())),
            )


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
