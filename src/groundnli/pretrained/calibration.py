"""The few fitted numbers that turn raw scores into three-way probabilities."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, FiniteFloat, ValidationError, model_validator

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Source, Use, sources_of
from groundnli.core.files import write_text
from groundnli.core.labels import LABELS, Label, Probabilities
from groundnli.pretrained.scores import (
    EVIDENCE_SCORES,
    NEGATED,
    PHOTO_SCORER_VERSIONS,
    PHOTO_SCORES,
    PREMISE_SCORES,
    YES_MARGIN,
    Preset,
    Scorer,
    Scores,
)


class Head(BaseModel):
    """A multinomial logistic regression over named scores."""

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


class Calibration(BaseModel):
    format: Literal[1] = 1
    fitted_on: str
    scorers: dict[Source, Scorer]
    heads: dict[Use, Head]

    @model_validator(mode="after")
    def _heads_are_whole(self) -> Self:
        if self.photo_version not in PHOTO_SCORES:
            raise ValueError(f"it is for scorer version {self.photo_version}; upgrade groundnli")
        for use, head in self.heads.items():
            if not set(head.weights) == set(head.bias) == set(LABELS):
                raise ValueError(f'the head "{use}" lacks a label')
            if not sources_of(use) <= self.scorers.keys():
                raise ValueError(f'the head "{use}" does not name its scorer')
            read = {name for weights in head.weights.values() for name in weights}
            for name in read.difference(score_names(use, self.photo_version)):
                raise ValueError(f'the head "{use}" reads the unknown score "{name}"')
        return self

    @property
    def photo_version(self) -> int:
        return self.scorers["image"].version if "image" in self.scorers else 1

    @property
    def preset(self) -> Preset | None:
        """The preset whose scores it reads, unless it reads only the premise's."""
        presets = {version: preset for preset, version in PHOTO_SCORER_VERSIONS.items()}
        return presets[self.photo_version] if "image" in self.scorers else None

    @classmethod
    def shipped(cls, preset: Preset) -> Self:
        return cls.load(Path(__file__).with_name("calibrations") / f"{preset}.json")

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise GroundnliError(f"--calibration {path}: {error.strerror}.") from None
        except ValidationError as error:
            raise GroundnliError(
                f"{path} is not a calibration that this version reads ({first_line(error)})."
            ) from None

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2) + "\n")

    def heads_for(self, scorers: Mapping[Source, Scorer]) -> dict[Use, Head]:
        """The heads that were fitted on these very scorers."""
        return {
            use: head
            for use, head in self.heads.items()
            if all(self.scorers[source] == scorers[source] for source in sources_of(use))
        }


def score_names(use: Use, photo_version: int) -> Sequence[str]:
    if use == "image":
        return PHOTO_SCORES[photo_version]
    beside_premise = PHOTO_SCORES[1] if photo_version == 1 else EVIDENCE_SCORES
    return [*(beside_premise if use == "both" else ()), *PREMISE_SCORES]


def with_evidence(scores: Scores, from_photo: Probabilities) -> Scores:
    logs = (math.log(max(from_photo[label], 1e-12)) for label in LABELS)
    return scores | dict(zip(EVIDENCE_SCORES, logs, strict=True))


def unfitted_head(use: Use, photo_version: int) -> Head:
    """The models' own beliefs: the text model's softmax, and Yes against No around neutral."""
    weights = {}
    for label, leaning, *own in zip(
        LABELS, (0.5, 0, -0.5), PREMISE_SCORES, EVIDENCE_SCORES, strict=True
    ):
        beliefs = {YES_MARGIN: leaning, **dict.fromkeys(own, 1)}
        weights[label] = {name: beliefs.get(name, 0) for name in score_names(use, photo_version)}
    return Head(weights=weights, bias=dict.fromkeys(LABELS, 0))
