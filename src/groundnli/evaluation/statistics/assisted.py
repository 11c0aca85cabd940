"""A true rate from a few human labels and many predictions: PPI++ (Angelopoulos et al. 2023)."""

import numpy as np

from groundnli.evaluation.statistics.bootstrap import Floats, Interval

FEWEST_LABELS = 10
_PRIOR_ERRORS = 1
_Z = 1.96


def assisted_rate(labels: Floats, predicted: Floats, everyone: Floats) -> tuple[float, Interval]:
    """The mean of 0-or-1 labels over `everyone`, of whom a random few have `labels`.

    The paper's normal interval is too narrow for a small sample of a rare fault. So this is
    Wilson's, for the sample size that would be as precise without the predictions.
    """
    n = len(labels)
    spread = float(predicted.var())
    covariance = float(np.mean((labels - labels.mean()) * predicted))
    weight = max(0.0, covariance / spread) if spread > 1e-12 and n > 2 else 0.0
    rate = float(np.clip(labels.mean() + weight * (everyone.mean() - predicted.mean()), 0, 1))
    if n >= len(everyone):
        return rate, (rate, rate)
    # One error is added, since a sample with none does not show that the judge makes none.
    left = (labels - weight * predicted).var() * n + _PRIOR_ERRORS
    gain = max(1.0, labels.var() * n / left)
    worth, z = n * gain / (1 - n / len(everyone)), _Z
    middle = (rate + z**2 / (2 * worth)) / (1 + z**2 / worth)
    half = z / (1 + z**2 / worth) * np.sqrt(rate * (1 - rate) / worth + z**2 / (4 * worth**2))
    return rate, (max(0.0, float(middle - half)), min(1.0, float(middle + half)))
