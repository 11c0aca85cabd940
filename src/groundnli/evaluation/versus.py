"""Whether one judge beats another on the same rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from groundnli.core.verdicts import Verdict
from groundnli.evaluation.statistics.bootstrap import clusters_of, mean_interval
from groundnli.evaluation.statistics.metrics import auroc_interval, correctness


def versus(ours: Sequence[Verdict], theirs: Sequence[Verdict], seed: int = 0) -> dict[str, Any]:
    """By AUROC where there is one, since accuracy would punish a judge that has no calibration."""
    examples = [verdict.example for verdict in ours]
    clusters, true = clusters_of(examples), np.array([e.label is True for e in examples])
    if all(v.probabilities for v in (*ours, *theirs)) and 0 < true.sum() < len(true):
        supports = [np.array([verdict.support for verdict in run]) for run in (ours, theirs)]
        figure, values = "auroc", [float(roc_auc_score(true, own)) for own in supports]
        interval = auroc_interval(true, supports[0], clusters, seed, less=supports[1])
    else:
        right = [correctness(run) for run in (ours, theirs)]
        figure, values = "accuracy", [float(own.mean()) for own in right]
        interval = mean_interval(right[0] - right[1], clusters, seed)
    return {
        "figure": figure,
        "ours": values[0],
        "theirs": values[1],
        "difference": values[0] - values[1],
        "interval": interval,
    }


def in_words(figures: dict[str, Any], ours: str, theirs: str) -> str:
    low, high = figures["interval"] or (0, 0)
    outcome = "beats" if low > 0 else "is worse than" if high < 0 else "cannot be told from"
    within = f" (95% interval {low:+.3f} to {high:+.3f})" if figures["interval"] else ""
    return (
        f"On these rows, {ours} {outcome} {theirs}: "
        f"{figures['figure'].replace('auroc', 'AUROC')} {figures['ours']:.3f} against "
        f"{figures['theirs']:.3f}, a difference of {figures['difference']:+.3f}{within}."
    )
