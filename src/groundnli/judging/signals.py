"""The default judge's raw scores, each with a name and a version, and the presets that list them.

A calibration names its signals. So a change to what one means needs a new version, with the old
one's reader kept, and a preset can then change without harm to any calibration.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from groundnli.core.examples import Source
from groundnli.core.labels import LABELS
from groundnli.core.parts import Span

Preset = Literal["fast", "balanced", "accurate"]
DEFAULT_PRESET: Preset = "balanced"
Trust = Literal["either", "premise"]
"""`either`: a source that settles a claim stands. `premise`: SNLI's conventions hold."""

Scores = dict[str, float]
Signals = Mapping[str, int]
"""Names, each with its version."""
Role = Literal["image", "premise", "description"]
"""What a model is there for. The last judges a claim by the vision model's description."""

YES_MARGIN = "image.yes_margin"
"""1: of the claim as written. 2: of its tidied, positive form. 3: of an assertion, tidied."""
DETAILS = (
    "image.weakest_phrase",
    "image.lost_likelihood",
    "image.mean_ratio",
    "image.mean_likelihood",
    "image.beyond_sight",
)
"""The lowest margin of a phrase. Of the words' log-likelihoods less those with a blank photo: the
sum of the negative ones, and the mean of the content words'. Their plain mean. And 1 or 0.
Version 2 of the first is by the brief question, and estimated where the whole leaves no doubt."""
BY_DESCRIPTION = tuple(f"description.log_{label}" for label in LABELS)
BY_PREMISE = tuple(f"premise.log_{label}" for label in LABELS)
"""1: as the text model gives them. 2: with an unrelated contradiction moved to neutral."""
LACKING = "premise.lacking_words"
"""The share of the claim's content words that the premise lacks."""
EXCERPTED = "premise.excerpted"
"""One if the text model saw only some of the premise."""

UNRELATED = "premise.unrelated"
"""No head weighs it. It is one if the claim is about something that the premise is not."""
NEGATED = "image.negated"
"""No head weighs it. It is one if the photo's scores are those of what the claim denies."""
EVIDENCE = tuple(f"image.log_{label}" for label in LABELS)
"""What the photo's own head says. Of several signals, this is what meets the premise's."""

AS_WRITTEN: Signals = {YES_MARGIN: 1}
CLOSELY: Signals = {YES_MARGIN: 2, **dict.fromkeys(DETAILS, 1)}
DESCRIBED: Signals = dict.fromkeys(BY_DESCRIPTION, 1)
WHOLE_PREMISE: Signals = dict.fromkeys(BY_PREMISE, 1)
ASSERTED: Signals = {YES_MARGIN: 3}
BY_PHRASES: Signals = {YES_MARGIN: 3, DETAILS[0]: 1}
IN_STAGES: Signals = {YES_MARGIN: 3, DETAILS[0]: 2, **dict.fromkeys(DETAILS[1:3], 1)}
BY_PASSAGES: Signals = {**dict.fromkeys(BY_PREMISE, 2), LACKING: 1, EXCERPTED: 1}

PRESETS: dict[Preset, Signals] = {
    "fast": ASSERTED,
    "balanced": IN_STAGES,
    "accurate": {**IN_STAGES, **DESCRIBED},
}
"""What is asked of the photo about a part."""
WHOLE_PRESETS: dict[Preset, Signals] = {
    "fast": AS_WRITTEN,
    "balanced": CLOSELY,
    "accurate": {**CLOSELY, **DESCRIBED},
}
PREMISE_SIGNALS: dict[Trust, Signals] = {"either": BY_PASSAGES, "premise": WHOLE_PREMISE}

NUMBERED: dict[Source, dict[int, Signals]] = {
    "image": {1: AS_WRITTEN, 2: CLOSELY, 3: {**CLOSELY, **DESCRIBED}},
    "premise": {1: WHOLE_PREMISE},
}
"""The lists that calibrations of format 1, and the signatures in journals, call by a number."""
CLAIMS_MARK = "|claims:"
"""In each signature but that of the first release's judge: whole, and trusting the premise."""


class Reading(NamedTuple):
    scores: Scores
    weakest_words: str | None = None
    """The part of the claim that the photo supports least."""
    passages: tuple[Span, ...] = ()


def roles_of(source: Source, signals: Signals) -> list[Role]:
    return [source, "description"] if BY_DESCRIPTION[0] in signals else [source]
