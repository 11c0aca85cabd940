"""The default judge, which needs no training."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Use, sources_of
from groundnli.core.files import text_hash
from groundnli.core.hub import model_signature
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.verdicts import Verdict, likeliest
from groundnli.pretrained.calibration import Calibration, Head, unfitted_head, with_evidence
from groundnli.pretrained.scores import Reading
from groundnli.pretrained.scoring import Scoring
from groundnli.pretrained.wording import words_not_in

log = logging.getLogger(__name__)

_CLAIMS_ABOUT: dict[Use, str] = {"image": "a photo", "premise": "a premise", "both": "both sources"}


class PretrainedJudge(Judge):
    def __init__(self, scoring: Scoring, calibration: Path | None = None) -> None:
        self._scoring = scoring
        self._heads = Calibration.shipped(scoring.preset).heads_for(scoring.scorers)
        if calibration is not None:
            self._heads |= _own_heads(calibration, scoring)
        self._heads_hash = text_hash(repr(sorted(self._heads.items())))

    @property
    def signature(self) -> str:
        scorers = [
            f"{source}:{model_signature(name)}#{self._scoring.scorers[source].version}"
            for source, name in self._scoring.models.items()
        ]
        name = f"judge:default:{self._scoring.preset}"
        return "|".join([name, *scorers, f"calibration:{self._heads_hash}"])

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        for window in chunked(examples, WINDOW):
            for example, reading in zip(window, self._scoring.score(window), strict=True):
                if isinstance(reading, GroundnliError):
                    yield Verdict(example, error=str(reading))
                else:
                    yield self._verdict(example, reading)

    def _verdict(self, example: Example, reading: Reading) -> Verdict:
        evidence = {s: self._head(s).probabilities(reading.scores) for s in sorted(example.sources)}
        overall = next(iter(evidence.values()))
        if len(evidence) > 1:
            overall = self._head("both").probabilities(
                with_evidence(reading.scores, evidence["image"])
            )
        verdict = Verdict.from_probabilities(example, overall, evidence)
        if verdict.label == "entailment":
            return verdict
        against = {source for source, said in evidence.items() if likeliest(said) != "entailment"}
        failed = []
        if reading.weakest_words and against != {"premise"}:
            failed = [reading.weakest_words]
        elif example.premise:
            failed = words_not_in(example.claim, example.premise)
        return replace(verdict, failed_words=tuple(failed))

    def _head(self, use: Use) -> Head:
        if use not in self._heads:
            log.warning(
                "There is no calibration for %s on %s, so these probabilities are rough. "
                "Fit one with `groundnli calibrate`.",
                " with ".join(self._scoring.models[source] for source in sorted(sources_of(use))),
                _CLAIMS_ABOUT[use],
            )
            self._heads[use] = unfitted_head(use, self._scoring.scorers["image"].version)
        return self._heads[use]


def _own_heads(path: Path, scoring: Scoring) -> dict[Use, Head]:
    calibration = Calibration.load(path)
    for source, scorer in calibration.scorers.items():
        if scorer != scoring.scorers[source]:
            remedy = f"Name its model with --{'vision' if source == 'image' else 'text'}-model"
            if scorer.version != scoring.scorers[source].version:
                remedy = "Leave out --preset"
            raise GroundnliError(
                f"{path} is a calibration for {scorer}, not for {scoring.scorers[source]}. "
                f"{remedy}, or calibrate again."
            )
    return calibration.heads
