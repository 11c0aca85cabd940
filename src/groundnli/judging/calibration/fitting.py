"""Fitting a calibration to labelled claims: the fact models, the claim model, the cut-offs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from groundnli.core.examples import BOTH, Source, Use
from groundnli.core.labels import LABELS, Gold, Label
from groundnli.judging.calibration.models import Calibration, CutOffs, ScoredFact, joint_inputs
from groundnli.judging.calibration.regression import TrainingCase, fit_claim_model, fit_fact_model
from groundnli.judging.features.records import Features

MIN_CASES_A_LABEL = 5
MAX_FALSE_SUPPORTED = 0.25
MAX_TRUE_CONTRADICTED = 0.07
"""The shares of the labelled claims that the cut-offs let through wrongly."""


class LabelledFact(NamedTuple):
    features: Features
    label: Gold | None = None
    """None where only the whole claim has a label."""


@dataclass(frozen=True)
class LabelledClaim:
    facts: Sequence[LabelledFact]
    sources: frozenset[Source]
    label: Gold
    weight: float = 1
    """What each of its facts counts for in the fact models."""
    false_weight: float = 1
    """A further factor for those that are labelled false."""
    teaches: Set[Use] = frozenset({"image", "premise", "both"})
    fits_claim_model: bool = True
    sets_cut_offs: bool = True


def is_true(label: Gold | None) -> bool:
    return label in (True, "entailment")


def has_true_and_false(labels: Iterable[Gold | None]) -> bool:
    counts = Counter(map(is_true, labels))
    return min(counts[True], counts[False]) >= MIN_CASES_A_LABEL


def fit(prior: Calibration, claims: Sequence[LabelledClaim]) -> tuple[Calibration, list[Use]]:
    """`prior` with what the claims can teach replaced, and which fact models those are."""
    calibration, fitted = prior.model_copy(deep=True), []
    for use in prior.facts:  # The model for both sources is last, since it reads the others.
        cases = [case for claim in claims for case in _cases(calibration, claim, use)]
        if has_true_and_false(case.label for case in cases):
            calibration.facts[use] = fit_fact_model(prior.facts[use], cases)
            fitted.append(use)
    scored = [(claim, _scored(calibration, claim)) for claim in claims if claim.facts]
    several = [(c, facts) for c, facts in scored if len(facts) > 1 and c.fits_claim_model]
    if has_true_and_false(claim.label for claim, _ in several):
        calibration.claim = fit_claim_model(
            prior.claim,
            [[fact.probabilities["entailment"] for fact in facts] for _, facts in several],
            [is_true(claim.label) for claim, _ in several],
        )
    for use in fitted:
        own = [
            (claim.label, facts)
            for claim, facts in scored
            if claim.sets_cut_offs and {fact.basis for fact in facts} == {use}
        ]
        if has_true_and_false(label for label, _ in own):
            calibration.facts[use].cut_offs = _cut_offs(own)
    return calibration, fitted


def _scored(calibration: Calibration, claim: LabelledClaim) -> list[ScoredFact]:
    return [calibration.score(fact.features, claim.sources) for fact in claim.facts]


def _cases(calibration: Calibration, claim: LabelledClaim, use: Use) -> Iterator[TrainingCase]:
    if use not in claim.teaches or (use == "both" and claim.sources != BOTH):
        return
    for features, label in _labelled_facts(calibration, claim):
        stated = _opposite(label) if features.denied else label
        weight = claim.weight * (claim.false_weight if label is False else 1)
        if use == "premise" and features.premise:
            yield TrainingCase(features.premise.inputs(), stated, weight)
        elif use == "image" and len(features.photo) == 1:
            (photo,) = features.photo
            # "True" or "false" does not say what a photo should make of what it cannot show.
            if photo.unseeable < 0.5 or not isinstance(label, bool):
                asked = _opposite(stated) if photo.denied else stated
                yield TrainingCase(photo.inputs(), asked, weight)
        elif use == "both" and not features.denied:
            scored = calibration.score(features, claim.sources)
            if scored.basis == "both":
                yield TrainingCase(joint_inputs(scored.evidence), label, weight)


def _labelled_facts(calibration: Calibration, claim: LabelledClaim) -> list[tuple[Features, Gold]]:
    """Where no fact has a label of its own, they take it from the claim."""
    own = [(features, label) for features, label in claim.facts if label is not None]
    if own or not claim.facts:
        return own
    if is_true(claim.label):
        return [(fact.features, claim.label) for fact in claim.facts]
    # Nothing says which fact is at fault, and the weakest is the likeliest.
    weakest = min(_scored(calibration, claim), key=lambda fact: fact.probabilities["entailment"])
    return [(weakest.features, claim.label)]


def _cut_offs(claims: Sequence[tuple[Gold, Sequence[ScoredFact]]]) -> CutOffs:
    """Each is one half, or higher if that is needed to keep its rate of errors."""

    def of(facts: Sequence[ScoredFact], label: Label) -> list[float]:
        return [fact.probabilities[label] for fact in facts]

    false = [min(of(facts, "entailment")) for label, facts in claims if not is_true(label)]
    true = [max(of(facts, "contradiction")) for label, facts in claims if is_true(label)]
    supported = np.quantile(false, 1 - MAX_FALSE_SUPPORTED, method="higher")
    contradicted = np.quantile(true, 1 - MAX_TRUE_CONTRADICTED, method="higher")
    return CutOffs(entailment=max(0.5, supported), contradiction=max(0.5, contradicted))


def _opposite(label: Gold) -> Gold:
    return not label if isinstance(label, bool) else LABELS[-1 - LABELS.index(label)]
