"""Fitting a calibration on a labelled file."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Use, sources_of
from groundnli.core.judges import WINDOW
from groundnli.core.progress import track
from groundnli.core.screening import Demands
from groundnli.data.captions import read_captions, with_other_captions
from groundnli.data.selection import Skipped
from groundnli.pretrained.calibration import Calibration
from groundnli.pretrained.fitting import MIN_PAIRS_A_LABEL, ScoredPair, fit_head, has_enough
from groundnli.pretrained.scores import Scores
from groundnli.pretrained.scoring import Scoring
from groundnli.workflows.datasets import Dataset

log = logging.getLogger(__name__)

# Their labels are inherited, and so noisier. On dev, more weight than this cost over a point
# with a pair's own premise.
_OTHER_CAPTION_WEIGHT = 0.25


def calibrate(
    scoring: Scoring,
    data: Dataset,
    *,
    use: Use | None = None,
    captions: Path | None = None,
    seed: int = 0,
) -> tuple[Calibration, Skipped]:
    """Fit a head for each source that the data has, and one for both together."""
    demands = Demands(sources_of(use), sources_of(use)) if use else Demands()
    examples, skipped = data.usable(demands)
    too_few = GroundnliError(
        f"{data.file.path}: calibrating takes at least {MIN_PAIRS_A_LABEL} usable rows for each of "
        "entailment, neutral and contradiction."
    )
    if not has_enough([example.label for example in examples]):
        raise too_few
    other_captions = read_captions(captions) if captions else {}

    shown = [demands.shown(example) for example in examples]
    scored = list(_score(scoring, sorted(shown, key=lambda e: str(e.photo_key)), skipped))
    own = [ScoredPair(scores, example.label) for example, scores in scored]

    # A pair's own premise settles its label, so a fusion fitted on those alone ignores the photo.
    with_both = {example.origin: scores for example, scores in scored if example.sources == BOTH}
    swapped = with_other_captions((e for e in shown if e.origin in with_both), other_captions, seed)
    other = [
        ScoredPair(with_both[example.origin] | scores, example.label, _OTHER_CAPTION_WEIGHT)
        for example, scores in _score(scoring, [replace(e, image=None) for e in swapped], skipped)
    ]
    if with_both and not other:
        log.warning(
            "No pair has another caption of its photo (see --captions), so the verdict from both "
            "sources may learn to ignore the photo."
        )

    pairs: dict[Use, list[ScoredPair]] = {"image": own, "premise": own, "both": own + other}
    heads = {name: head for name in pairs if (head := fit_head(name, pairs[name]))}
    if not heads:
        raise too_few
    calibration = Calibration(
        fitted_on=f"{data.file.path.name}|{data.signature}",
        scorers={source: scorer for source, scorer in scoring.scorers.items() if source in heads},
        heads=heads,
    )
    return calibration, skipped


def _score(
    scoring: Scoring, examples: Sequence[Example], skipped: Skipped
) -> Iterator[tuple[Example, Scores]]:
    results = (scores for window in chunked(examples, WINDOW) for scores in scoring.score(window))
    for example, scores in zip(examples, track(results, "Scoring", len(examples)), strict=True):
        if isinstance(scores, GroundnliError):
            skipped.add("failed", example, str(scores))
        else:
            yield example, scores
