"""Scoring a judge on a labelled file."""

from dataclasses import dataclass
from typing import Any

from groundnli.core.judges import Judge
from groundnli.core.screening import Demands
from groundnli.core.verdicts import Verdict
from groundnli.data.selection import Skipped
from groundnli.evaluation.judging import judge_all
from groundnli.evaluation.metrics import classes_of, measure
from groundnli.workflows.datasets import Dataset


@dataclass(frozen=True)
class Evaluation:
    verdicts: list[Verdict]
    skipped: Skipped
    figures: dict[str, Any]


def evaluate(judge: Judge, data: Dataset, seed: int = 0) -> Evaluation:
    examples, skipped = data.usable(Demands(judge.sources, judge.needs))
    classes_of(examples)  # Mixed kinds of label are refused before the long part.
    verdicts = []
    for verdict in judge_all(judge, examples):
        if verdict.error is None:
            verdicts.append(verdict)
        else:
            skipped.add("failed", verdict.example, verdict.error)
    data.refuse_if_empty(len(verdicts), skipped)
    figures = measure(verdicts, seed) | {
        "skipped": skipped.counts.total(),
        "skipped_by_reason": dict(skipped.counts),
        "signature": f"{judge.signature}|{data.signature}",
    }
    return Evaluation(verdicts, skipped, figures)
