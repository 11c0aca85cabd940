"""Reading a premise's signals, from the passages that bear on a claim."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from groundnli.backends.protocols import LogProbabilities
from groundnli.claims.assertions import is_negated
from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import subject_of, tagged
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import LABELS, Label
from groundnli.core.parts import Span
from groundnli.judging.models import SNLI_TEXT_MODEL, Models
from groundnli.judging.readers.passages import Premise
from groundnli.judging.signals import BY_PREMISE, EXCERPTED, LACKING, UNRELATED, Reading

_PREMISES_KEPT = 16
_OF_A_COPY = dict(zip(BY_PREMISE, map(math.log, (0.999, 0.0005, 0.0005)), strict=True))
_LEFT_OF_UNRELATED = 0.01


class Asked(NamedTuple):
    premise: str
    claim: str
    in_context: str
    """Tried where `claim` is not entailed, since a clause may read badly alone."""


def read_whole(models: Models, asked: Sequence[Asked]) -> Iterator[Reading | GroundnliError]:
    answers = models.text().infer([(one.premise, one.claim) for one in asked])
    return (a if isinstance(a, GroundnliError) else Reading(_scores(a)) for a in answers)


class PassageReader:
    """With `strict`, only a premise that is about the same thing can contradict a claim."""

    def __init__(self, models: Models, *, strict: bool) -> None:
        self._models, self._strict = models, strict
        self._most = 3 if models.names["premise"] == SNLI_TEXT_MODEL else 5
        self._prepared = lru_cache(_PREMISES_KEPT)(lambda text: Premise(text, models.encoder))

    def copied(self, premise: str, text: str) -> Reading | None:
        """No model is needed for what the premise says word for word."""
        span = self._prepared(premise).copy_of(text)
        return span and Reading(_OF_A_COPY | {LACKING: 0, EXCERPTED: 0}, passages=(span,))

    def read(self, asked: Sequence[Asked]) -> list[Reading | GroundnliError]:
        readings = self._read([(one.premise, one.claim) for one in asked])
        again = [
            place
            for place, one in enumerate(asked)
            if one.in_context != one.claim and _support(readings[place]) < 0.5
        ]
        retried = self._read([(asked[place].premise, asked[place].in_context) for place in again])
        for place, reading in zip(again, retried, strict=True):
            readings[place] = max(readings[place], reading, key=_support)
        return readings

    def _read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading | GroundnliError]:
        found = [self._excerpt(*pair) for pair in pairs]
        shown = [(text, claim) for (text, _, _), (_, claim) in zip(found, pairs, strict=True)]
        answers = list(self._models.text().infer(shown))
        unrelated = self._unrelated(shown, answers) if self._strict else set()
        readings: list[Reading | GroundnliError] = []
        for place, (logs, (_, passages, scores)) in enumerate(zip(answers, found, strict=True)):
            if isinstance(logs, GroundnliError):
                readings.append(logs)
                continue
            own = _scores(_as_neutral(logs) if place in unrelated else logs)
            readings.append(
                Reading(own | scores | {UNRELATED: float(place in unrelated)}, passages=passages)
            )
        return readings

    def _excerpt(self, text: str, claim: str) -> tuple[str, tuple[Span, ...], dict[str, float]]:
        premise = self._prepared(text)
        excerpt, passages = premise.excerpt(claim, self._most)
        lacking = fmean([stem not in premise.stems for stem in stems_in(claim)] or [0])
        return excerpt, passages, {LACKING: lacking, EXCERPTED: float(excerpt != text)}

    def _unrelated(
        self, pairs: Sequence[tuple[str, str]], answers: Sequence[LogProbabilities | GroundnliError]
    ) -> set[int]:
        """Text models take two texts for one scene, and so a new subject for a contradiction."""
        subjects = {p: noun for p, pair in enumerate(pairs) if (noun := _new_subject(*pair))}
        # "The dog" is not new to "A beagle runs", which only the model can tell.
        doubtful = [place for place in subjects if _share(answers[place], "contradiction") > 0.2]
        there = self._models.text().infer([(pairs[p][0], subjects[p]) for p in doubtful])
        known = (p for p, logs in zip(doubtful, there, strict=True) if _share(logs) > 0.5)
        return subjects.keys() - known


def _new_subject(premise: str, claim: str) -> str | None:
    """That the claim's subject exists, as a sentence, if no wording ties it to the premise."""
    tokens, known = tagged(claim), set(stems_in(premise))
    subject, stems = subject_of(tokens), stems_in(claim)
    if not subject or tokens[0].tag in ("PRP", "PRP$") or is_negated(claim):
        return None
    is_shared = sum(stem in known for stem in stems) > len(stems) / 2
    if is_shared or known.issuperset(stems_in(subject[-1].text)):
        return None
    noun = subject[-1].word
    if subject[-1].is_plural:
        return f"There are {noun}."
    return f"There is {'an' if noun[0] in 'aeiou' else 'a'} {noun}."


def _as_neutral(logs: LogProbabilities) -> LogProbabilities:
    moved = math.exp(logs["contradiction"]) * (1 - _LEFT_OF_UNRELATED)
    return logs | {
        "neutral": math.log(math.exp(logs["neutral"]) + moved),
        "contradiction": logs["contradiction"] + math.log(_LEFT_OF_UNRELATED),
    }


def _scores(logs: LogProbabilities) -> dict[str, float]:
    return {name: logs[label] for name, label in zip(BY_PREMISE, LABELS, strict=True)}


def _share(logs: LogProbabilities | GroundnliError, label: Label = "entailment") -> float:
    return 0 if isinstance(logs, GroundnliError) else math.exp(logs[label])


def _support(reading: Reading | GroundnliError) -> float:
    return 0 if isinstance(reading, GroundnliError) else math.exp(reading.scores[BY_PREMISE[0]])
