"""Comparing two sides, each of runs, judges or files of predictions."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.verdicts import Verdict
from groundnli.data.corpus import HARD_IDS
from groundnli.data.selection import Skipped, read_ids
from groundnli.evaluation.comparison import compare_runs, only_right
from groundnli.evaluation.tags import tagged_places
from groundnli.workflows.datasets import Dataset
from groundnli.workflows.evaluating import System, signature_of, verdicts_of
from groundnli.workflows.loading import DEFAULT_JUDGE, JudgeSpec


@dataclass(frozen=True)
class Comparison:
    figures: dict[str, Any]
    skipped: Skipped
    only_right: dict[str, list[dict[str, list[Verdict]]]]
    """For each side, the rows that only it gets right, with both sides' verdicts."""


def load_side(side: str, spec: JudgeSpec) -> dict[str, System]:
    """The systems that a list with commas, or a pattern with a star, names."""
    names = []
    for part in [side] if Path(side).exists() else filter(None, map(str.strip, side.split(","))):
        is_pattern = glob.has_magic(part) and not Path(part).exists()
        names += sorted(glob.glob(part)) if is_pattern else [part]  # noqa: PTH207 (it may be absolute)
    if not names:
        raise GroundnliError(f'"{side}" matches no run and no file.')
    return {name: _system(name, spec) for name in names}


def compare(
    a: dict[str, System],
    b: dict[str, System],
    data: Dataset,
    *,
    tags: Sequence[str] = (),
    hard: Path | None = None,
    seed: int = 0,
) -> Comparison:
    beside = data.file.path.with_name(HARD_IDS)
    hard = hard or (beside if beside.is_file() and not data.subset else None)
    hard_ids = read_ids(hard) if hard else set()
    systems = [*a.values(), *b.values()]
    runs, skipped = verdicts_of(systems, data)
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


def _system(name: str, spec: JudgeSpec) -> System:
    if Path(name).is_file():
        return Path(name)
    if name == DEFAULT_JUDGE:
        return spec.load()
    if Path(name).suffix in (".csv", ".tsv", ".jsonl", ".json", ".txt") and not Path(name).exists():
        raise GroundnliError(f"{name}: no such file.")
    return replace(JudgeSpec(name, spec.use), device=spec.device).load()
