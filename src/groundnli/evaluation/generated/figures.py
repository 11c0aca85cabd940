"""The figures of generated sentences, each written for one pair of a test set."""

from collections.abc import Hashable, Sequence
from statistics import StatisticsError, correlation, fmean
from typing import Any, Literal

from more_itertools import map_reduce, sliding_window
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from groundnli.claims.overlap import dice, is_copy, words_in
from groundnli.core.examples import Example
from groundnli.evaluation.generated.overlap_metrics import OverlapMetrics, References

ReferencesBy = Literal["photo", "premise"]

LOW_OVERLAP = 0.3


def references_of(examples: Sequence[Example], by: ReferencesBy) -> References:
    """For each pair, the hypotheses with its label that its photo, or its premise, has."""

    def key(example: Example) -> Hashable:
        photo, premise = example.photo_name, example.premise
        return example.label, (photo or premise) if by == "photo" else (premise or photo)

    claims = map_reduce(examples, key, lambda example: example.claim)
    return [claims[key(example)] for example in examples]


def sentence_figures(
    metrics: OverlapMetrics,
    texts: Sequence[str],
    examples: Sequence[Example],
    references: References,
) -> dict[str, Any]:
    pairs = list(zip(texts, examples, strict=True))
    return {
        "references": fmean(map(len, references)),
        "multi_reference": metrics.scores(texts, references),
        "single_reference": metrics.scores(texts, [[example.claim] for example in examples]),
        "copies": fmean(bool(e.premise) and is_copy(text, e.premise or "") for text, e in pairs),
        "distinct_1": distinct_share(texts, 1),
        "distinct_2": distinct_share(texts, 2),
    }


def distinct_share(texts: Sequence[str], n: int) -> float:
    grams = [gram for text in texts for gram in sliding_window(words_in(text), n)]
    return len(set(grams)) / len(grams) if grams else 0


def dice_analysis(examples: Sequence[Example], ciders: Sequence[float]) -> dict[str, Any]:
    """Whether a model does better where the reference repeats more of its premise."""

    def content(text: str) -> set[str]:
        return set(words_in(text)).difference(ENGLISH_STOP_WORDS)

    points = [
        (dice(content(example.premise), content(example.claim)), cider)
        for example, cider in zip(examples, ciders, strict=True)
        if example.premise
    ]
    halves = map_reduce(points, lambda point: "low" if point[0] <= LOW_OVERLAP else "high")
    return {
        "points": points,
        **{name: _half(halves[name]) for name in ("low", "high") if name in halves},
    }


def _half(points: Sequence[tuple[float, float]]) -> dict[str, Any]:
    overlaps, ciders = zip(*points, strict=True)
    try:
        r = correlation(overlaps, ciders)
    except StatisticsError:
        r = None
    return {"n": len(points), "cider": fmean(ciders), "r": r}
