"""Tests of whether two systems, or two conditions, differ on the same examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from groundnli.evaluation.statistics.bootstrap import Floats, Ints, interval_of, resampled_means

ALPHA = 0.05


def paired_test(a: Floats, b: Floats, clusters: Ints, seed: int) -> dict[str, Any]:
    """a, b: for each example, the share of a side's runs that get it right.

    McNemar's test takes pairs of one photo as independent, and the bootstrap is too bold on few
    photos. So `p` is the larger of theirs.
    """
    gains, losses = int((b > a).sum()), int((b < a).sum())
    mcnemar_p = float(stats.binomtest(gains, gains + losses).pvalue) if gains + losses else 1.0
    interval, bootstrap_p = None, 1.0
    if len(np.unique(clusters)) > 1:
        draws = resampled_means(b - a, clusters, seed).round(12)
        interval = interval_of(draws)
        rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
        bootstrap_p = min(1.0, float(2 * (rarer_side + 1) / (len(draws) + 1)))
    p = max(mcnemar_p, bootstrap_p)
    return {
        "n": len(a),
        "a": float(a.mean()),
        "b": float(b.mean()),
        "change": float(b.mean() - a.mean()),
        "interval": interval,
        "mcnemar_p": mcnemar_p,
        "bootstrap_p": bootstrap_p,
        "p": p,
        "significant": p < ALPHA,
    }


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [float(p) for p in adjusted.clip(max=1)]


def cross_validated_t(a: Sequence[float], b: Sequence[float]) -> dict[str, float | None]:
    """Dietterich's paired t of a less b, and Nadeau and Bengio's correction of it."""
    differences, k = np.subtract(a, b), len(a)
    variance = differences.var(ddof=1)
    # Of k parts, one tests, one stops the training and the rest train.
    widths = {"": 1 / k, "corrected_": 1 / k + 1 / (k - 2)}
    test: dict[str, float | None] = {}
    for name, width in widths.items():
        t = float(differences.mean() / np.sqrt(width * variance)) if variance > 1e-20 else None
        test[f"{name}t"] = t
        test[f"{name}p"] = None if t is None else float(2 * stats.t.sf(abs(t), k - 1))
    return test
