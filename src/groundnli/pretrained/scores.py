"""The raw scores of the default judge, and the scorers that they come from.

Calibrations name their scores and scorers. A change to what a score means needs a new version
here, with the old one kept for the calibrations that were fitted on it.
"""

from pydantic import BaseModel

from groundnli.core.examples import Source
from groundnli.core.labels import LABELS

DEFAULT_VISION_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
DEFAULT_TEXT_MODEL = "cross-encoder/nli-deberta-v3-small"

Scores = dict[str, float]

YES_MARGIN = "image.yes_margin"
PREMISE_SCORES = tuple(f"premise.log_{label}" for label in LABELS)
SCORE_NAMES: dict[Source, tuple[str, ...]] = {"image": (YES_MARGIN,), "premise": PREMISE_SCORES}
SCORER_VERSIONS: dict[Source, int] = {"image": 1, "premise": 1}


class Scorer(BaseModel, frozen=True):
    model: str
    version: int

    def __str__(self) -> str:
        return f"{self.model} (scorer version {self.version})"
