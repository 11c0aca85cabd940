"""Intervals that resample photos, since the pairs of one photo are not independent."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from groundnli.core.examples import Example

RESAMPLES = 2000

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Interval = tuple[float, float]


def clusters_of(examples: Sequence[Example]) -> Ints:
    """A number for each example, shared by those of one photo or, with none, of one premise."""
    numbers: dict[Hashable, int] = {}
    keys = (e.photo_key or e.premise or e.group or (place,) for place, e in enumerate(examples))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def cluster_weights(clusters: int, seed: int, resamples: int = RESAMPLES) -> Iterator[Ints]:
    """How often each cluster is drawn, in each resample."""
    random = np.random.default_rng(seed)
    for _ in range(resamples):
        yield np.bincount(random.integers(clusters, size=clusters), minlength=clusters)


def resampled_means(values: ArrayLike, clusters: Ints, seed: int) -> Floats:
    _, clusters = np.unique(clusters, return_inverse=True)
    sums = np.bincount(clusters, np.asarray(values, dtype=float))
    totals = np.stack([sums, np.bincount(clusters)])
    draws = np.array([totals @ weights for weights in cluster_weights(len(sums), seed)])
    return draws[:, 0] / draws[:, 1]


def interval_of(resampled: ArrayLike) -> Interval:
    low, high = np.percentile(np.asarray(resampled), [2.5, 97.5])
    return float(low), float(high)


def mean_interval(values: ArrayLike, clusters: Ints, seed: int) -> Interval | None:
    """The 95% interval of a mean. One photo cannot be resampled, and has none."""
    if len(np.unique(clusters)) < 2:
        return None
    return interval_of(resampled_means(values, clusters, seed))


def interval_over_seeds(values: Floats, clusters: Ints, seed: int) -> Interval | None:
    """values: (runs, examples). It allows for both the choice of photos and the luck of a run."""
    from scipy.stats import sem, t

    if not (by_photos := mean_interval(values.mean(0), clusters, seed)):
        return None
    by_runs = t.ppf(0.975, len(values) - 1) * sem(values.mean(1)) if len(values) > 1 else 0
    mean = float(values.mean())
    below, above = (float(np.hypot(end - mean, by_runs)) for end in by_photos)
    return mean - below, mean + above
