"""Aggregating a claim's facts into the claim's own probabilities and verdict."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from groundnli.core.examples import Example
from groundnli.core.labels import LABELS, Label, Probabilities, certain
from groundnli.core.parts import Part
from groundnli.core.verdicts import Verdict

_EPSILON = 1e-12


@dataclass(frozen=True)
class ClaimModel:
    """A logistic regression from the supports of a claim's facts to the support of the claim.

    The weights are never negative, and the result is capped at the weakest fact's support. So a
    worse fact, or one more, never helps. With the default weights, the weakest fact decides.
    """

    min_logit: float = 1
    sum_log: float = 0
    bias: float = 0

    def __post_init__(self) -> None:
        if not (self.min_logit >= 0 and self.sum_log >= 0):
            raise ValueError("the claim model has a negative weight")

    def probabilities(self, facts: Sequence[Probabilities]) -> Probabilities:
        """A claim is as likely to be contradicted as its most contradicted fact."""
        if len(facts) < 2:
            return facts[0] if facts else certain("neutral")
        supports = [fact["entailment"] for fact in facts]
        min_logit, sum_log = claim_inputs(supports)
        logit = self.min_logit * min_logit + self.sum_log * sum_log + self.bias
        support = min(_sigmoid(logit), *supports)
        contradiction = max(fact["contradiction"] for fact in facts)
        neutral = max(0.0, 1 - support - contradiction)
        return {"entailment": support, "neutral": neutral, "contradiction": contradiction}

    def verdict(self, example: Example, parts: Sequence[Part], start: int | None = None) -> Verdict:
        """`start` is where the example's claim begins in the text that the parts point into."""
        facts = [part for part in parts if part.kind == "fact"]
        scored = [part.probabilities for part in facts if part.probabilities]
        has_probabilities = len(scored) == len(facts)
        scored += [certain("neutral") for part in parts if part.is_refusal]
        shift = start or 0
        return Verdict(
            example,
            worst_label(part.label for part in parts if part.label),
            self.probabilities(scored) if has_probabilities else None,
            evidence={
                source: self.probabilities([part.evidence[source] for part in facts])
                for source in (sorted(example.sources) if has_probabilities else [])
            },
            failed_words=tuple(
                example.claim[a - shift : b - shift] for part in facts for a, b in part.failed
            ),
            parts=tuple(parts),
            conflict=any(part.conflict for part in facts),
            start=start,
        )


def claim_inputs(supports: Sequence[float]) -> tuple[float, float]:
    """The weakest fact's log-odds, and the sum of all the facts' log-probabilities."""
    logs = [math.log(max(support, _EPSILON)) for support in supports]
    return min(logs) - math.log(max(1 - min(supports), _EPSILON)), sum(logs)


def worst_label(labels: Iterable[Label]) -> Label:
    """Supported only if every fact is, and contradicted if one is. With no fact, neutral."""
    return max(labels, key=LABELS.index, default="neutral")


def _sigmoid(logit: float) -> float:
    odds = math.exp(-abs(logit))
    return (1 if logit >= 0 else odds) / (1 + odds)
