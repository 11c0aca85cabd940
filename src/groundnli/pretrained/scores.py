"""The raw scores of the default judge, and the scorers that they come from.

Calibrations name their scores and scorers. A change to what a score means needs a new version
here, with the old one kept for the calibrations that were fitted on it.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from groundnli.core.labels import LABELS

DEFAULT_VISION_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
DEFAULT_TEXT_MODEL = "cross-encoder/nli-deberta-v3-small"

Preset = Literal["fast", "balanced", "accurate"]
DEFAULT_PRESET: Preset = "balanced"
PHOTO_SCORER_VERSIONS: dict[Preset, int] = {"fast": 1, "balanced": 2, "accurate": 3}
TEXT_SCORER_VERSION = 1

Scores = dict[str, float]

YES_MARGIN = "image.yes_margin"
NEGATED = "image.negated"
"""One if the photo's scores are those of what the claim denies."""
DETAIL_SCORES = (
    "image.weakest_phrase",
    "image.lost_likelihood",
    "image.mean_ratio",
    "image.mean_likelihood",
    "image.beyond_sight",
)
"""The lowest margin of a phrase. Of the words' log-likelihoods less those with a blank photo: the
sum of the negative ones, and the mean of the content words'. Their plain mean. And 1 or 0."""
PREMISE_SCORES = tuple(f"premise.log_{label}" for label in LABELS)
DESCRIPTION_SCORES = tuple(f"description.log_{label}" for label in LABELS)
EVIDENCE_SCORES = tuple(f"image.log_{label}" for label in LABELS)
"""What the photo's own head says. From version 2 on, this is what meets the premise's scores."""

PHOTO_SCORES = {
    1: (YES_MARGIN,),
    2: (YES_MARGIN, *DETAIL_SCORES),
    3: (YES_MARGIN, *DETAIL_SCORES, *DESCRIPTION_SCORES),
}


class Reading(NamedTuple):
    scores: Scores
    weakest_words: str | None = None
    """The part of the claim that the photo supports least."""


@dataclass(frozen=True)
class Scorer:
    model: str
    version: int

    def __str__(self) -> str:
        return f"{self.model} (scorer version {self.version})"
