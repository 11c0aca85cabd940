"""Scoring a judge, or another system's predictions, on a labelled file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.validation import ANY_PAIR, Requirements
from groundnli.core.verdicts import Verdict
from groundnli.evaluation.predictions import predicted_verdicts
from groundnli.evaluation.spans import measure_spans
from groundnli.evaluation.statistics.bootstrap import clusters_of, mean_interval
from groundnli.evaluation.statistics.metrics import classes_of, correctness, measure
from groundnli.evaluation.tags import tagged_places
from groundnli.evaluation.versus import versus
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all, without_failures
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.runtime.files import file_hash

System = Judge | Path
"""A judge, or a file of predictions."""


@dataclass(frozen=True)
class Evaluation:
    verdicts: list[Verdict]
    skipped: Skipped
    figures: dict[str, Any]

    @property
    def errors(self) -> list[Verdict]:
        return [
            v
            for v, right in zip(self.verdicts, correctness(self.verdicts), strict=True)
            if not right
        ]


def evaluate(
    system: System,
    data: Dataset,
    seed: int = 0,
    tags: Sequence[str] = (),
    passes: Passes | None = None,
    against: System | None = None,
) -> Evaluation:
    (verdicts, *rivals), skipped = verdicts_of([system, *filter(None, [against])], data, passes)
    figures = measure(verdicts, seed) | skipped.figures()
    if against:
        figures["against"] = versus(verdicts, rivals[0], seed) | {
            "signature": signature_of(against)
        }
    claim_model = system.claim_model if isinstance(system, Judge) else Judge.claim_model
    if within := measure_spans(verdicts, claim_model, seed):
        figures["spans"] = within
    if tags:
        examples = [verdict.example for verdict in verdicts]
        figures["tags"] = _by_tag(verdicts, tagged_places(examples, tags), seed)
    figures["signature"] = f"{signature_of(system)}|{data.signature}"
    return Evaluation(verdicts, skipped, figures)


def verdicts_of(
    systems: Sequence[System], data: Dataset, passes: Passes | None = None
) -> tuple[list[list[Verdict]], Skipped]:
    """Each system's verdicts, on the rows that all of them can judge."""
    requirements = ANY_PAIR
    for judge in (system for system in systems if isinstance(system, Judge)):
        requirements |= Requirements.of(judge)
    examples, skipped = data.usable(requirements)
    classes_of(examples)  # Mixed kinds of label are refused before the long part.
    files = [system for system in systems if isinstance(system, Path)]
    rows: list[Example] = list(data.file.read()) if files else []
    predicted = {file: predicted_verdicts(file, rows, examples, data.file.labels) for file in files}
    runs = [
        predicted[s] if isinstance(s, Path) else judge_all(s, examples, passes=passes)
        for s in systems
    ]
    runs = without_failures(runs, skipped)
    data.refuse_if_empty(len(runs[0]), skipped)
    return runs, skipped


def signature_of(system: System) -> str:
    return f"predictions:{file_hash(system)}" if isinstance(system, Path) else system.signature


def _by_tag(
    verdicts: Sequence[Verdict], tagged: Mapping[str, list[int]], seed: int
) -> dict[str, Any]:
    right, clusters = correctness(verdicts), clusters_of([v.example for v in verdicts])
    return {
        tag: {
            "n": len(places),
            "accuracy": float(right[places].mean()),
            "interval": mean_interval(right[places], clusters[places], seed),
        }
        for tag, places in tagged.items()
    }
