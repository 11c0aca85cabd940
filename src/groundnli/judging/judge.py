"""The default judge, which needs no training."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked

from groundnli.claims.wording import words_not_in
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.verdicts import Verdict, likeliest
from groundnli.judging.calibrated import Heads
from groundnli.judging.heads import with_evidence
from groundnli.judging.scoring import Scoring
from groundnli.judging.signals import Reading


class PretrainedJudge(Judge):
    def __init__(self, scoring: Scoring, calibration: Path | None = None) -> None:
        self._scoring, self._heads = scoring, Heads(scoring, calibration)

    @property
    def signature(self) -> str:
        return f"{self._scoring.signature}|calibration:{self._heads.digest}"

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        for window in chunked(examples, WINDOW):
            for example, reading in zip(window, self._scoring.score(window), strict=True):
                if isinstance(reading, GroundnliError):
                    yield Verdict(example, error=str(reading))
                else:
                    yield self._verdict(example, reading)

    def _verdict(self, example: Example, reading: Reading) -> Verdict:
        evidence = {
            s: self._heads[s].probabilities(reading.scores) for s in sorted(example.sources)
        }
        overall = next(iter(evidence.values()))
        if len(evidence) > 1:
            overall = self._heads["both"].probabilities(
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
