"""The default judge, which needs no training."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from more_itertools import chunked

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Use, sources_of
from groundnli.core.files import text_hash
from groundnli.core.hub import model_signature
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.verdicts import Verdict
from groundnli.pretrained.calibration import SHIPPED, Calibration, Head, unfitted_head
from groundnli.pretrained.scores import Scores
from groundnli.pretrained.scoring import Scoring

log = logging.getLogger(__name__)

_CLAIMS_ABOUT: dict[Use, str] = {"image": "a photo", "premise": "a premise", "both": "both sources"}


class PretrainedJudge(Judge):
    def __init__(self, scoring: Scoring, calibration: Path | None = None) -> None:
        self._scoring = scoring
        self._heads = Calibration.load(SHIPPED).heads_for(scoring.scorers)
        if calibration is not None:
            self._heads |= _own_heads(calibration, scoring)
        self._heads_hash = text_hash(repr(sorted(self._heads.items())))

    @property
    def signature(self) -> str:
        scorers = [
            f"{source}:{model_signature(name)}#{self._scoring.scorers[source].version}"
            for source, name in self._scoring.models.items()
        ]
        return "|".join(["judge:default", *scorers, f"calibration:{self._heads_hash}"])

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        for window in chunked(examples, WINDOW):
            for example, scores in zip(window, self._scoring.score(window), strict=True):
                if isinstance(scores, GroundnliError):
                    yield Verdict(example, error=str(scores))
                else:
                    yield self._verdict(example, scores)

    def _verdict(self, example: Example, scores: Scores) -> Verdict:
        sources = sorted(example.sources)
        evidence = {source: self._head(source).probabilities(scores) for source in sources}
        overall = self._head("both" if len(sources) > 1 else sources[0]).probabilities(scores)
        return Verdict.from_probabilities(example, overall, evidence)

    def _head(self, use: Use) -> Head:
        if use not in self._heads:
            log.warning(
                "There is no calibration for %s on %s, so these probabilities are rough. "
                "Fit one with `groundnli calibrate`.",
                " with ".join(self._scoring.models[source] for source in sorted(sources_of(use))),
                _CLAIMS_ABOUT[use],
            )
            self._heads[use] = unfitted_head(use)
        return self._heads[use]


def _own_heads(path: Path, scoring: Scoring) -> dict[Use, Head]:
    calibration = Calibration.load(path)
    for source, scorer in calibration.scorers.items():
        if scorer != scoring.scorers[source]:
            option = "--vision-model" if source == "image" else "--text-model"
            raise GroundnliError(
                f"{path} is a calibration for {scorer}, not for {scoring.scorers[source]}. "
                f"Name its model with {option}, or calibrate again."
            )
    return calibration.heads
