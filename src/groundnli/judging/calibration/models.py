"""A calibration: the fact models, the claim model and the cut-offs."""

import math
from collections.abc import Mapping, Set
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from groundnli.backends.protocols import Identity
from groundnli.core.aggregate import ClaimModel
from groundnli.core.examples import BOTH, Source, Use, sources_of
from groundnli.core.labels import LABELS, Label, Probabilities, certain, reversed_labels, stance
from groundnli.judging.config import Preset, Trust
from groundnli.judging.features.records import (
    Features,
    Inputs,
    PhotoFeatures,
    PremiseFeatures,
    PrintFeatures,
)

Probability = Annotated[float, Field(ge=0, le=1)]
FITTED_LABELS: tuple[Label, Label] = ("entailment", "contradiction")
"""Neutral is the reference class, whose logit is always zero."""
BIAS = "bias"

_LOWEST_PROBABILITY = 1e-4


class CutOffs(BaseModel):
    """The probability from which a fact gets each label. A fact that reaches neither is neutral."""

    entailment: Probability = 0.5
    contradiction: Probability = 0.5

    def label(self, probabilities: Probabilities) -> Label:
        if probabilities["contradiction"] > self.contradiction:
            return "contradiction"
        return "entailment" if probabilities["entailment"] > self.entailment else "neutral"


class FactModel(BaseModel):
    """A multinomial logistic regression over named inputs. A missing weight is zero."""

    weights: dict[Label, dict[str, FiniteFloat]]
    cut_offs: CutOffs = CutOffs()
    cases: int = 0
    """How many labelled facts it was fitted on."""

    def probabilities(self, inputs: Inputs) -> Probabilities:
        inputs = {BIAS: 1, **inputs}
        logits = [
            sum(
                weight * inputs.get(name, 0) for name, weight in self.weights.get(label, {}).items()
            )
            for label in LABELS
        ]
        odds = [math.exp(logit - max(logits)) for logit in logits]
        return {label: own / sum(odds) for label, own in zip(LABELS, odds, strict=True)}


class ScoredFact(NamedTuple):
    features: Features
    probabilities: Probabilities
    evidence: dict[Source, Probabilities]
    """What each source says on its own."""
    basis: Use
    """The sources that the probabilities rest on."""

    def is_silent(self, source: Source) -> bool:
        return stance(self.evidence[source]) == "neutral"


class Calibration(BaseModel):
    """It is stored as this very JSON object."""

    format: Literal[3] = 3
    fitted_on: str = ""
    preset: Preset | None = None
    """None if it reads only the premise, and so goes with any."""
    adapter: str | None = None
    """The digest of the adapter whose logits it reads. None if the model is untouched."""
    whole: bool = False
    trust: Trust = "either"
    models: dict[Source, Identity] = {}
    facts: dict[Use, FactModel]
    claim: ClaimModel = ClaimModel()

    @model_validator(mode="after")
    def _has_known_inputs(self) -> Self:
        for use, model in self.facts.items():
            for weights in model.weights.values():
                for name in weights.keys() - {BIAS, *INPUT_NAMES[use]}:
                    raise ValueError(f'the model "{use}" reads the unknown input "{name}"')
        return self

    def score(self, features: Features, sources: Set[Source]) -> ScoredFact:
        """A fact's probabilities. A source that is silent about the fact is left out."""
        evidence = {source: self._of_source(features, source) for source in sorted(sources)}
        basis: Use
        speaking = [source for source, own in evidence.items() if stance(own) != "neutral"]
        # SNLI was labelled by the premise alone, so there its silence is an answer.
        trusts_premise = self.trust == "premise" and features.photo and features.premise
        if set(speaking) == BOTH or trusts_premise:
            basis, probabilities = "both", self.facts["both"].probabilities(joint_inputs(evidence))
        else:
            surest = min(speaking or evidence, key=lambda source: evidence[source]["neutral"])
            basis, probabilities = surest, evidence[surest]
        if features.denied:
            evidence = {source: reversed_labels(own) for source, own in evidence.items()}
            probabilities = reversed_labels(probabilities)
        return ScoredFact(features, probabilities, evidence, basis)

    def label(self, scored: ScoredFact) -> Label:
        """What one source contradicts is not Supported, unless the premise is trusted."""
        label = self.facts[scored.basis].cut_offs.label(scored.probabilities)
        is_disputed = self.trust == "either" and self.sources_conflict(scored)
        return "neutral" if label == "entailment" and is_disputed else label

    def sources_conflict(self, scored: ScoredFact) -> bool:
        labels = {self.facts[s].cut_offs.label(own) for s, own in scored.evidence.items()}
        return labels == set(FITTED_LABELS)

    def of_assertion(self, features: PhotoFeatures) -> Probabilities:
        said = self.facts["image"].probabilities(features.inputs())
        said = reversed_labels(said) if features.denied else said
        if features.supposed and said["entailment"] < 0.5:
            return {"entailment": 0.5, "neutral": 0.5, "contradiction": 0}
        return _at_most(said, "entailment") if features.beyond_skill else said

    def other_models(self, names: Mapping[Source, str], use: Use) -> list[Source]:
        """The sources for which `use` was fitted on other models than those named."""
        fitted = (source for source in sorted(sources_of(use)) if source in self.models)
        return [source for source in fitted if self.models[source].model != names[source]]

    def _of_source(self, features: Features, source: Source) -> Probabilities:
        if source == "premise":
            return self._of_text(features.premise)
        # The weakest assertion decides.
        seen = ClaimModel().probabilities(list(map(self.of_assertion, features.photo)))
        return self._with_print(seen, features.printed) if features.printed else seen

    def _of_text(self, features: PremiseFeatures | None) -> Probabilities:
        if features is None:
            return certain("neutral")
        said = self.facts["premise"].probabilities(features.inputs())
        return _at_most(said, "entailment") if features.unheld else said

    def _with_print(self, seen: Probabilities, printed: PrintFeatures) -> Probabilities:
        """What the picture says: by the vision model or by its print, whichever can tell."""
        read = self._of_text(printed.text)
        label = self.facts["premise"].cut_offs.label(read)
        if printed.unread or label != "entailment":
            read = _at_most(read, "entailment")
        if printed.carrier:
            read = ClaimModel().probabilities([read, self.of_assertion(printed.carrier)])
        if printed.print_decides:
            return read
        if printed.unread or (printed.text and printed.text.unheld):
            seen = _at_most(seen, "entailment")
        if printed.is_about_print:  # The vision model takes what it cannot read for false.
            seen = _at_most(seen, "contradiction")
        return read if read["entailment"] > max(0.5, seen["entailment"]) else seen


def _at_most(said: Probabilities, label: Label) -> Probabilities:
    """With no more than one half for that label, which is under every cut-off."""
    excess = max(0.0, said[label] - 0.5)
    return said | {label: min(0.5, said[label]), "neutral": said["neutral"] + excess}


def joint_inputs(evidence: Mapping[Source, Probabilities]) -> Inputs:
    """The model for both sources reads only what the other two say."""
    return {
        f"{source}_log_{label}": math.log(max(own[label], _LOWEST_PROBABILITY))
        for source, own in evidence.items()
        for label in LABELS
    }


INPUT_NAMES: dict[Use, list[str]] = {
    "image": list(PhotoFeatures(margin=0).inputs()),
    "premise": list(PremiseFeatures().inputs()),
    "both": list(joint_inputs(dict.fromkeys(sorted(BOTH), certain("neutral")))),
}

UNFITTED = Calibration(
    facts={
        # The models' own beliefs: Yes against No, and the text model's softmax.
        "image": FactModel(
            weights={
                "entailment": {"adapter_logit": 0.5, "margin": 0.5, "unseeable": -5},
                "contradiction": {"adapter_logit": -0.5, "margin": -0.5, "unseeable": -5},
            }
        ),
        "premise": FactModel(
            weights={
                "entailment": {"entailment_logit": 1, "copied": 5, "unheld_value": -3},
                "contradiction": {"contradiction_logit": 1, "new_subject": -5},
            }
        ),
        # The product of the two sources' probabilities.
        "both": FactModel(
            weights={
                label: {f"{s}_log_{label}": 1 for s in sorted(BOTH)}
                | {f"{s}_log_neutral": -1 for s in sorted(BOTH)}
                for label in FITTED_LABELS
            }
        ),
    }
)
"""For a model that has no calibration, and where the fit of the shipped ones starts."""
