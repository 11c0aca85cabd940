"""Fitting a calibration's heads to scored, labelled pairs."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sklearn.linear_model import LogisticRegression

from groundnli.core.examples import Use
from groundnli.core.labels import LABELS, Gold
from groundnli.pretrained.calibration import Head, score_names
from groundnli.pretrained.scores import Scores

MIN_PAIRS_A_LABEL = 5


class ScoredPair(NamedTuple):
    scores: Scores
    label: Gold | None
    weight: float = 1


def has_enough(labels: Sequence[Gold | None]) -> bool:
    counts = Counter(labels)
    return all(counts[label] >= MIN_PAIRS_A_LABEL for label in LABELS)


def fit_head(use: Use, pairs: Sequence[ScoredPair]) -> Head | None:
    """A head from the pairs that have the scores for `use`, or None if those are too few."""
    names = score_names(use)
    pairs = [pair for pair in pairs if pair.scores.keys() >= set(names)]
    labels = [pair.label for pair in pairs]
    if not has_enough(labels):
        return None
    inputs = [[pair.scores[name] for name in names] for pair in pairs]
    model = LogisticRegression(max_iter=1000).fit(inputs, labels, [pair.weight for pair in pairs])
    rows = dict(zip(model.classes_, model.coef_.round(5).tolist(), strict=True))
    biases = dict(zip(model.classes_, model.intercept_.round(5).tolist(), strict=True))
    return Head(
        weights={label: dict(zip(names, rows[label], strict=True)) for label in LABELS},
        bias={label: biases[label] for label in LABELS},
        pairs=len(pairs),
    )
