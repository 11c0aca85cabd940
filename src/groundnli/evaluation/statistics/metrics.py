"""Accuracy, F1, calibration error and, for true/false labels, ranking quality."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from more_itertools import map_reduce
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, roc_auc_score

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import LABELS, gold_name
from groundnli.core.verdicts import Verdict
from groundnli.evaluation.statistics.bootstrap import (
    Floats,
    Interval,
    Ints,
    cluster_weights,
    clusters_of,
    interval_of,
    mean_interval,
)

_CONFIDENCE_BINS = 10
_AUROC_RESAMPLES = 500


def classes_of(examples: Sequence[Example]) -> Sequence[str]:
    """The three labels, or true and false. One file cannot have both kinds."""
    two_way = isinstance(examples[0].label, bool)
    for example in examples:
        if isinstance(example.label, bool) != two_way:
            raise GroundnliError(
                example.locate("true/false labels are mixed with three-way ones. Use one kind.")
            )
    return ("true", "false") if two_way else LABELS


def gold_class(example: Example) -> str:
    assert example.label is not None
    return gold_name(example.label)


def predicted_class(verdict: Verdict) -> str:
    """Against true/false labels, only entailment counts as saying true."""
    assert verdict.label is not None
    if isinstance(verdict.example.label, bool):
        return gold_name(verdict.label == "entailment")
    return verdict.label


def correctness(verdicts: Sequence[Verdict]) -> Floats:
    return np.array([predicted_class(v) == gold_class(v.example) for v in verdicts], dtype=float)


def measure(verdicts: Sequence[Verdict], seed: int = 0) -> dict[str, Any]:
    """The figures of `evaluate --json`, for verdicts whose examples have gold labels."""
    examples = [verdict.example for verdict in verdicts]
    classes = list(classes_of(examples))
    gold = np.array([classes.index(gold_class(example)) for example in examples])
    predicted = np.array([classes.index(predicted_class(verdict)) for verdict in verdicts])
    clusters = clusters_of(examples)
    labels = list(range(len(classes)))
    precision, recall, f1, support = precision_recall_fscore_support(
        gold, predicted, labels=labels, zero_division=0
    )
    confusion = confusion_matrix(gold, predicted, labels=labels).tolist()
    figures: dict[str, Any] = {
        "n": len(verdicts),
        "accuracy": float((gold == predicted).mean()),
        "macro_f1": float(f1[np.union1d(gold, predicted)].mean()),
        "per_class": {
            name: {"precision": float(p), "recall": float(r), "f1": float(f), "n": int(n)}
            for name, p, r, f, n in zip(classes, precision, recall, f1, support, strict=True)
        },
        "confusion": {
            name: dict(zip(classes, row, strict=True))
            for name, row in zip(classes, confusion, strict=True)
        },
        "intervals": {"accuracy": mean_interval(gold == predicted, clusters, seed)},
    }
    if all(verdict.probabilities for verdict in verdicts):
        table = np.array([[(v.probabilities or {})[label] for label in LABELS] for v in verdicts])
        if len(classes) == 2:
            table = np.stack([table[:, 0], 1 - table[:, 0]], axis=1)
            add_auroc(figures, gold == 0, table[:, 0], clusters, seed)
            _add_pairwise(figures, examples, table[:, 0], clusters, seed)
        bins = reliability(table[np.arange(len(table)), predicted], gold == predicted)
        gaps = sum(b["n"] * abs(b["accuracy"] - b["confidence"]) for b in bins)
        figures["ece"] = gaps / len(gold)
        figures["reliability"] = bins
    return figures


def reliability(confidence: Floats, correct: Floats) -> list[dict[str, float]]:
    """How often verdicts are right, in each tenth of the confidence scale that has any."""
    bins = np.minimum((confidence * _CONFIDENCE_BINS).astype(int), _CONFIDENCE_BINS - 1)
    return [
        {
            "confidence": float(confidence[bins == index].mean()),
            "accuracy": float(correct[bins == index].mean()),
            "n": int((bins == index).sum()),
        }
        for index in np.unique(bins)
    ]


def add_auroc(
    figures: dict[str, Any], true: Floats, support: Floats, clusters: Ints, seed: int
) -> None:
    if true.all() or not true.any():
        return
    figures["auroc"] = float(roc_auc_score(true, support))
    if interval := auroc_interval(true, support, clusters, seed):
        figures["intervals"]["auroc"] = interval


def auroc_interval(
    true: Floats, support: Floats, clusters: Ints, seed: int, less: Floats | None = None
) -> Interval | None:
    """With `less`, it is that of the lead over those other scores."""
    if clusters.max() == 0:
        return None
    draws = cluster_weights(int(clusters.max()) + 1, seed, _AUROC_RESAMPLES)
    auroc = _weighted_auroc(true, support)
    other = None if less is None else _weighted_auroc(true, less)
    return interval_of(
        [
            auroc(weights) - (other(weights) if other else 0)
            for weights in (draw[clusters] for draw in draws)
            if 0 < weights @ true < weights.sum()
        ]
    )


def _weighted_auroc(true: Floats, support: Floats) -> Callable[[Ints], float]:
    """It sorts once. scikit-learn would sort, and check its input, for every resample."""
    _, ranks = np.unique(support, return_inverse=True)

    def auroc(weights: Ints) -> float:
        trues, falses = np.bincount(ranks, weights * true), np.bincount(ranks, weights * (1 - true))
        return float(trues @ (falses.cumsum() - falses / 2) / (trues.sum() * falses.sum()))

    return auroc


def _add_pairwise(
    figures: dict[str, Any], examples: Sequence[Example], support: Floats, clusters: Ints, seed: int
) -> None:
    """How often a true claim outscores a false one of its group. A tie counts half."""
    grouped = (place for place, example in enumerate(examples) if example.group is not None)
    pairs = [
        (true, false)
        for group in map_reduce(grouped, lambda place: examples[place].group).values()
        for true in group
        if examples[true].label
        for false in group
        if not examples[false].label
    ]
    if pairs:
        true, false = np.array(pairs).T
        wins = (1 + np.sign(support[true] - support[false])) / 2
        figures["pairwise"] = float(wins.mean())
        figures["intervals"]["pairwise"] = mean_interval(wins, clusters[true], seed)
