"""Checking typed claims, or every row of a file."""

import json
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.core.files import prepare_output
from groundnli.core.judges import Judge
from groundnli.core.labels import LABELS
from groundnli.data.examples import ExampleFile
from groundnli.data.writing import check_format, write_records
from groundnli.workflows.datasets import Dataset
from groundnli.workflows.jobs import Destination, Engine, Job, in_this_process
from groundnli.workflows.journal import Record

FailOn = Literal["contradiction", "unsupported"]

_WORST_KEPT = 50


@dataclass(frozen=True)
class Gate:
    fail_on: FailOn | None = None
    threshold: float | None = None

    def matches(self, record: Record) -> bool:
        if self.fail_on is None or "error" in record:
            return False
        if "sentences" in record:
            return any(map(self.matches, record["sentences"]))
        if self.fail_on == "contradiction":
            return bool(record["label"] == "contradiction")
        if self.threshold is None:
            return bool(record["label"] != "entailment")
        if "probabilities" not in record:
            raise GroundnliError("--threshold needs probabilities, and this judge gives none.")
        return bool(record["probabilities"]["entailment"] < self.threshold)


@dataclass
class Tally:
    """What the closing summary and the exit status are made from."""

    gate: Gate
    labels: Counter[str] = field(default_factory=Counter)
    errors: int = 0
    first_error: str | None = None
    matched: int = 0
    worst: list[tuple[str | None, Record]] = field(default_factory=list)
    """Origins and verdicts, the least supported first."""

    def count(self, results: Iterable[tuple[str | None, Record]]) -> Iterator[Record]:
        for origin, record in results:
            if "error" in record:
                self.errors += 1
                where = f"{origin}: " if origin else ""
                self.first_error = self.first_error or where + record["error"]
            else:
                self.labels[record["label"]] += 1
                self.matched += self.gate.matches(record)
                insort(self.worst, (origin, record), key=lambda row: _support(row[1]))
                del self.worst[_WORST_KEPT:]
            yield record

    @property
    def summary(self) -> str:
        counts = [f"{self.labels[label]:,} {label}" for label in LABELS]
        counts += [f"{self.errors:,} failed"] if self.errors else []
        rows = self.labels.total() + self.errors
        return f"Checked {rows:,} {'row' if rows == 1 else 'rows'}: {', '.join(counts)}."

    def worst_with_photos(self, file: ExampleFile | None) -> list[tuple[Record, Photo | None]]:
        folder = file.photo_folder if file else Path()
        embedded = file.embedded_photos({origin for origin, _ in self.worst}) if file else {}

        def photo(origin: str | None, name: str | None) -> Photo | None:
            return embedded.get(origin) or (folder / name.replace("\\", "/") if name else None)

        return [(record, photo(origin, record["image"])) for origin, record in self.worst]


def _support(record: Record) -> float:
    by_label = 1 - LABELS.index(record["label"]) / 2
    return float(record.get("probabilities", {}).get("entailment", by_label))


def check_claims(
    judge: Judge, examples: Sequence[Example], destination: Destination
) -> list[tuple[str | None, Record]]:
    """Claims that were typed, not read from a file."""
    if destination.path:
        check_format(destination.path)
        prepare_output(destination.path, overwrite=destination.force)
    records = [verdict.to_dict() for verdict in judge.check_many(examples)]
    if destination.path:
        write_records(destination.path, lambda: records)
    numbered = len({record.get("error") for record in records}) > 1
    return [(f"claim {n}" if numbered else None, record) for n, record in enumerate(records, 1)]


def check_file(
    judge: Judge, data: Dataset, destination: Destination, engine: Engine | None = None
) -> Iterator[tuple[str, Record]]:
    """Each row's origin and verdict, in input order. The output is written after the last."""
    rows = rows_to_check(judge, data)
    # `review` reads the layout, to export in the input's own columns.
    signatures = {"judge": judge.signature, "layout": json.dumps(data.file.layout())}
    job = Job(data, destination, signatures, by_photo="image" in judge.sources)
    engine = engine or in_this_process(lambda rows: (v.to_dict() for v in judge.check_many(rows)))
    with job.open(rows) as journal:
        yield from job.run(journal, engine, "Checking")
        if destination.path:
            write_records(destination.path, journal.results)


def rows_to_check(judge: Judge, data: Dataset) -> Iterator[Example]:
    examples = data.file.read(required=data.required_fields(judge.needs))
    return islice(data.with_photos_if_required(examples), data.limit)
