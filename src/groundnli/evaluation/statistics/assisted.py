"""A true rate from a few human labels and many predictions: PPI++ (Angelopoulos et al. 2023)."""

import numpy as np

from groundnli.evaluation.statistics.bootstrap import Floats, Interval

FEWEST_LABELS = 10
_PRIOR_ERRORS = 1


def assisted_rate(labels: Floats, predicted: Floats, everyone: Floats) -> tuple[float, Interval]:
    """The mean of 0-or-1 labels over `everyone`, of whom a random few have `labels`.

    As in ppi_py, the predictions' weight is their covariance with the labels over their variance
    on all rows, clipped to [0, 1]. The paper's normal interval is too narrow for a small sample of
    a rare fault. So this is Wilson's, for the sample size that would be as precise alone.
    """
    n, variance = len(labels), float(everyone.var())
    covariance = float(np.mean((labels - labels.mean()) * predicted))
    weight = float(np.clip(covariance / variance, 0, 1)) if variance > 1e-12 and n > 2 else 0.0
    rate = float(np.clip(labels.mean() + weight * (everyone.mean() - predicted.mean()), 0, 1))
    if n >= len(everyone):
        return rate, (rate, rate)
    alone, assisted = labels.var() * n, (labels - weight * predicted).var() * n
    # One error is added, since a sample with none does not show that the judge makes none.
    gain = alone / assisted if assisted > alone else max(1.0, alone / (assisted + _PRIOR_ERRORS))
    return rate, _wilson_interval(rate, n * gain / (1 - n / len(everyone)))


def _wilson_interval(rate: float, size: float, z: float = 1.96) -> Interval:
    """Wilson's score interval of a share, for a sample size that need not be an integer."""
    middle = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z / (1 + z**2 / size) * np.sqrt(rate * (1 - rate) / size + z**2 / (4 * size**2))
    return max(0.0, float(middle - half)), min(1.0, float(middle + half))
