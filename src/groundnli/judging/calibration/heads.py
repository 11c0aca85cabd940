"""The few fitted numbers that turn signals into three-way probabilities."""

import math
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, FiniteFloat

from groundnli.core.examples import Source, Use
from groundnli.core.labels import LABELS, Label, Probabilities
from groundnli.judging.signals import (
    AS_WRITTEN,
    BY_PREMISE,
    EVIDENCE,
    NEGATED,
    YES_MARGIN,
    Scores,
    Signals,
)


class Head(BaseModel):
    """A multinomial logistic regression over named scores. Its repr is hashed into signatures."""

    weights: dict[Label, dict[str, FiniteFloat]]
    bias: dict[Label, FiniteFloat]
    pairs: int = 0
    """How many labelled pairs it was fitted on."""

    def probabilities(self, scores: Scores) -> Probabilities:
        logits = {
            label: self.bias[label]
            + sum(weight * scores[name] for name, weight in self.weights[label].items())
            for label in LABELS
        }
        if scores.get(NEGATED) and YES_MARGIN in self.weights["neutral"]:
            logits = dict(zip(LABELS, reversed(logits.values()), strict=True))
        top = max(logits.values())
        odds = {label: math.exp(logit - top) for label, logit in logits.items()}
        return {label: odds[label] / sum(odds.values()) for label in LABELS}


def inputs_of(use: Use, signals: Mapping[Source, Signals]) -> Sequence[str]:
    if use != "both":
        return list(signals[use])
    from_photo = AS_WRITTEN if signals["image"] == AS_WRITTEN else EVIDENCE
    return [*from_photo, *signals["premise"]]


def with_evidence(scores: Scores, from_photo: Probabilities) -> Scores:
    logs = (math.log(max(from_photo[label], 1e-12)) for label in LABELS)
    return scores | dict(zip(EVIDENCE, logs, strict=True))


def unfitted_head(use: Use, signals: Mapping[Source, Signals]) -> Head:
    """The models' own beliefs: the text model's softmax, and Yes against No around neutral."""
    weights = {}
    for label, leaning, *own in zip(LABELS, (0.5, 0, -0.5), BY_PREMISE, EVIDENCE, strict=True):
        beliefs = {YES_MARGIN: leaning, **dict.fromkeys(own, 1)}
        weights[label] = {name: beliefs.get(name, 0) for name in inputs_of(use, signals)}
    return Head(weights=weights, bias=dict.fromkeys(LABELS, 0))
