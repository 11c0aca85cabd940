"""Two sides, each with one or more runs, on the same examples."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from more_itertools import map_reduce

from groundnli.core.verdicts import Verdict
from groundnli.evaluation.statistics.bootstrap import Floats, clusters_of
from groundnli.evaluation.statistics.metrics import classes_of, correctness, gold_class, measure
from groundnli.evaluation.statistics.significance import ALPHA, holm, paired_test

Runs = Sequence[Sequence[Verdict]]


def share_right(runs: Runs) -> Floats:
    shares: Floats = np.mean([correctness(run) for run in runs], axis=0)
    return shares


def only_right(a: Runs, b: Runs) -> dict[str, list[int]]:
    """The places of the examples that most runs of one side get right, and of the other wrong."""
    of_a, of_b = share_right(a), share_right(b)
    return {
        "a": np.flatnonzero((of_a > 0.5) & (of_b < 0.5)).tolist(),
        "b": np.flatnonzero((of_b > 0.5) & (of_a < 0.5)).tolist(),
    }


def compare_runs(
    a: Runs,
    b: Runs,
    tagged: Mapping[str, Sequence[int]],
    hard_ids: Collection[str] = (),
    seed: int = 0,
) -> dict[str, Any]:
    examples = [verdict.example for verdict in a[0]]
    of_a, of_b, clusters = share_right(a), share_right(b), clusters_of(examples)

    def test(places: Sequence[int]) -> dict[str, Any]:
        chosen = list(places)
        return paired_test(of_a[chosen], of_b[chosen], clusters[chosen], seed)

    by_class = map_reduce(range(len(examples)), lambda place: gold_class(examples[place]))
    hard = [place for place, example in enumerate(examples) if example.id in hard_ids]
    tags = {tag: test(places) for tag, places in tagged.items()}
    for of, p in zip(tags.values(), holm([of["p"] for of in tags.values()]), strict=True):
        of.update(holm_p=p, significant=p < ALPHA)
    overall = test(range(len(examples)))
    return {
        "summary": _summary(overall),
        "n": len(examples),
        "a": _side(a, seed),
        "b": _side(b, seed),
        "significant": overall["significant"],
        "overall": overall,
        "hard": test(hard) if hard else None,
        "per_class": {
            name: test(by_class[name]) for name in classes_of(examples) if name in by_class
        },
        "tags": tags,
        "only_right": {
            side: [examples[place].id or examples[place].origin for place in places]
            for side, places in only_right(a, b).items()
        },
    }


def _side(runs: Runs, seed: int) -> dict[str, Any]:
    measured = [measure(run, seed) for run in runs]
    side = {
        "accuracy": float(np.mean([run["accuracy"] for run in measured])),
        "runs": [run["accuracy"] for run in measured],
        "confusion": {
            gold: {
                said: float(np.mean([run["confusion"][gold][said] for run in measured]))
                for said in row
            }
            for gold, row in measured[0]["confusion"].items()
        },
    }
    return side | {key: measured[0][key] for key in measured[0].keys() & {"reliability"}}


def _summary(overall: Mapping[str, Any]) -> str:
    scores = f"A scores {overall['a']:.2%} and B {overall['b']:.2%} on {overall['n']:,} rows"
    if overall["significant"]:
        better = "B" if overall["change"] > 0 else "A"
        return f"{better} is more accurate: {scores} (p = {overall['p']:.3f})."
    return f"No evidence of a difference: {scores} (p = {overall['p']:.3f})."
