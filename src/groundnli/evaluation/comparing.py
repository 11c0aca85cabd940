"""Comparing two sides, each of runs, judges or files of predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groundnli.core.verdicts import Verdict
from groundnli.evaluation.evaluating import System, signature_of, verdicts_of
from groundnli.evaluation.statistics.comparison import compare_runs, only_right
from groundnli.evaluation.tags import tagged_places
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import HARD_IDS, Skipped, read_ids


@dataclass(frozen=True)
class Comparison:
    figures: dict[str, Any]
    skipped: Skipped
    only_right: dict[str, list[dict[str, list[Verdict]]]]
    """For each side, the rows that only it gets right, with both sides' verdicts."""


def compare(
    a: dict[str, System],
    b: dict[str, System],
    data: Dataset,
    *,
    tags: Sequence[str] = (),
    hard: Path | None = None,
    seed: int = 0,
    passes: Passes | None = None,
) -> Comparison:
    beside = data.file.path.with_name(HARD_IDS)
    hard = hard or (beside if beside.is_file() and not data.subset else None)
    hard_ids = read_ids(hard) if hard else set()
    systems = [*a.values(), *b.values()]
    runs, skipped = verdicts_of(systems, data, passes)
    sides = {"a": runs[: len(a)], "b": runs[len(a) :]}
    tagged = tagged_places([verdict.example for verdict in runs[0]], tags)
    figures = compare_runs(sides["a"], sides["b"], tagged, hard_ids, seed) | skipped.figures()
    figures["a"]["names"], figures["b"]["names"] = list(a), list(b)
    figures["signature"] = "|".join([*map(signature_of, systems), data.signature])
    rows = {
        winner: [{side: [run[place] for run in sides[side]] for side in sides} for place in places]
        for winner, places in only_right(sides["a"], sides["b"]).items()
    }
    return Comparison(figures, skipped, rows)
