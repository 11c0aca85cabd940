"""The default judge, which needs no training."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from more_itertools import chunked

from groundnli.claims.language import is_foreign
from groundnli.claims.questions import polarity
from groundnli.claims.sentences import blanked
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.verdicts import Verdict
from groundnli.judging.calibration.choosing import Heads
from groundnli.judging.reading import read_claims
from groundnli.judging.scoring import Scoring
from groundnli.judging.weighing import Weighing

log = logging.getLogger(__name__)


class PretrainedJudge(Judge):
    def __init__(self, scoring: Scoring, calibration: Path | None = None) -> None:
        self._scoring, self._heads = scoring, Heads(scoring, calibration)
        self._weighing = Weighing(scoring, self._heads.__getitem__, "both" in self._heads.own)
        self._warned: set[str] = set()
        self.gives_parts, self.longest_premise = not scoring.whole, scoring.longest_premise

    @property
    def signature(self) -> str:
        return f"{self._scoring.signature}|calibration:{self._heads.digest}"

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        for window in chunked(examples, WINDOW):
            for example, parts in zip(window, read_claims(self._scoring, window), strict=True):
                if isinstance(parts, GroundnliError):
                    yield Verdict(example, error=str(parts))
                else:
                    self._warn_once(example)
                    yield self._weighing.verdict(example, parts)

    def _warn_once(self, example: Example) -> None:
        if is_foreign(blanked(example.claim)):
            doubt = "Some text does not look like English, the only language that the judge knows."
        elif self._scoring.whole and example.question and polarity(example.claim) is not None:
            doubt = "A claim that is judged whole is judged without its question."
        else:
            return
        if doubt not in self._warned:
            self._warned.add(doubt)
            log.warning("%s", example.locate(doubt))
