"""The few fitted numbers that turn raw scores into three-way probabilities."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, FiniteFloat, ValidationError, model_validator

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Source, Use, sources_of
from groundnli.core.files import write_text
from groundnli.core.labels import LABELS, Label, Probabilities
from groundnli.pretrained.scores import PREMISE_SCORES, SCORE_NAMES, YES_MARGIN, Scorer, Scores

SHIPPED = Path(__file__).with_name("calibration.json")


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
        for use, head in self.heads.items():
            if not set(head.weights) == set(head.bias) == set(LABELS):
                raise ValueError(f'the head "{use}" lacks a label')
            if not sources_of(use) <= self.scorers.keys():
                raise ValueError(f'the head "{use}" does not name its scorer')
            read = {name for weights in head.weights.values() for name in weights}
            for name in read.difference(score_names(use)):
                raise ValueError(f'the head "{use}" reads the unknown score "{name}"')
        return self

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


def score_names(use: Use) -> list[str]:
    return [name for source in sorted(sources_of(use)) for name in SCORE_NAMES[source]]


def unfitted_head(use: Use) -> Head:
    """The models' own beliefs: the text model's softmax, and Yes against No around neutral."""
    leaning = dict(zip(LABELS, (0.5, 0, -0.5), strict=True))
    weights = {
        label: {YES_MARGIN: leaning[label], log_probability: 1}
        for label, log_probability in zip(LABELS, PREMISE_SCORES, strict=True)
    }
    return Head(
        weights={
            label: {name: row[name] for name in score_names(use) if name in row}
            for label, row in weights.items()
        },
        bias=dict.fromkeys(LABELS, 0),
    )
