"""Fitting a calibration's heads to scored, labelled pairs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax
from sklearn.metrics import precision_recall_curve

from groundnli.core.labels import LABELS, Gold
from groundnli.judging.calibration.heads import Head
from groundnli.judging.signals import Scores

MIN_PAIRS_A_LABEL = 5


class ScoredPair(NamedTuple):
    scores: Scores
    label: Gold | None
    weight: float = 1


def has_all_three(labels: Sequence[Gold | None]) -> bool:
    return all(labels.count(label) >= MIN_PAIRS_A_LABEL for label in LABELS)


def has_enough(labels: Sequence[Gold | None]) -> bool:
    if not any(isinstance(label, bool) for label in labels):
        return has_all_three(labels)
    return has_true_and_false(labels)


def has_true_and_false(labels: Sequence[Gold | None]) -> bool:
    truths = Counter(label in (True, "entailment") for label in labels)
    return min(truths[True], truths[False]) >= MIN_PAIRS_A_LABEL


def fit_head(start: Head, pairs: Sequence[ScoredPair]) -> Head:
    """A multinomial logistic regression in which "false" stands for neutral or contradiction.

    scikit-learn has no such partial labels. The penalty pulls towards `start`, which so decides
    what the labels leave open.
    """
    names = list(start.weights["entailment"])
    scores = np.array([[pair.scores[name] for name in names] for pair in pairs])
    mean, spread = scores.mean(axis=0), scores.std(axis=0).clip(min=0.1)
    inputs = np.column_stack([(scores - mean) / spread, np.ones(len(pairs))])
    ruled_out = np.array(
        [[0 if _allows(pair.label, x) else -np.inf for x in LABELS] for pair in pairs]
    )
    weights = np.array([pair.weight for pair in pairs])
    rows = np.array([[start.weights[label][name] for name in names] for label in LABELS])
    prior = np.column_stack([rows * spread, rows @ mean + [start.bias[label] for label in LABELS]])

    def loss(flat: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        table = flat.reshape(prior.shape)
        logs = log_softmax(inputs @ table.T, axis=1)
        surprise = np.exp(logs) - softmax(logs + ruled_out, axis=1)
        value = -weights @ logsumexp(logs + ruled_out, axis=1) + np.square(table - prior).sum() / 2
        return value, ((weights * surprise.T) @ inputs + table - prior).ravel()

    table = minimize(loss, prior.ravel(), jac=True, method="L-BFGS-B").x.reshape(prior.shape)
    rows = table[:, :-1] / spread
    return Head(
        weights={
            label: dict(zip(names, row, strict=True))
            for label, row in zip(LABELS, rows.round(5).tolist(), strict=True)
        },
        bias=dict(zip(LABELS, (table[:, -1] - rows @ mean).round(5).tolist(), strict=True)),
        pairs=len(pairs),
    )


def propose_threshold(support: Sequence[float], labels: Sequence[Gold | None]) -> dict[str, float]:
    """The cut on the entailment probability that has the best F1 at finding false claims."""
    false = np.array([not _allows(label, "entailment") for label in labels])
    precision, recall, cuts = precision_recall_curve(false, -np.array(support))
    best = int(np.argmax((precision * recall / (precision + recall).clip(min=1e-9))[:-1]))
    # Half-way to the next value, since a claim is flagged when it is under the threshold.
    threshold = round(float(-cuts[best] - (cuts[best - 1] if best else -1)) / 2, 4)
    flagged = np.array(support) < threshold
    caught = float((flagged & false).sum())
    return {
        "threshold": threshold,
        "precision": caught / max(1, int(flagged.sum())),
        "recall": caught / int(false.sum()),
    }


def _allows(gold: Gold | None, label: str) -> bool:
    return gold == (label == "entailment") if isinstance(gold, bool) else gold == label
