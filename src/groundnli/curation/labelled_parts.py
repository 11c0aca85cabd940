"""What a labelled row teaches a calibration about each of its parts."""

from collections.abc import Iterator
from typing import NamedTuple

from groundnli.core.examples import Example
from groundnli.core.labels import LABELS, Gold
from groundnli.evaluation.spans import is_false, is_subjective
from groundnli.judging.reading import PartReading
from groundnli.judging.signals import Scores
from groundnli.judging.weighing import Weighing


class Read(NamedTuple):
    example: Example
    parts: list[PartReading]


class Lesson(NamedTuple):
    origin: str | None
    start: int
    scores: Scores
    label: Gold
    has_premise: bool


def lessons_of(row: Read, before: Weighing) -> Iterator[Lesson]:
    """The scores of a denial are those of what it denies, and those of a fact that no photo shows
    say nothing of it. Neither teaches the photo's head."""
    for part, label in _labelled(row, before):
        is_plain = len(part.photo) == 1 and part.assertions[0].holds and part.unseeable < 0.5
        scores = dict(part.photo[0].scores) if is_plain else {}
        scores |= part.premise.scores if part.premise and part.asks_premise else {}
        own = label if part.piece.holds else _opposite(label)
        yield Lesson(row.example.origin, part.piece.start, scores, own, part.asks_premise)


def _labelled(row: Read, before: Weighing) -> list[tuple[PartReading, Gold]]:
    example, label = row.example, row.example.label
    facts = [part for part in row.parts if not part.is_comment]
    if label is None or not facts:
        return []
    is_true = label in (True, "entailment")
    if example.spans is not None and not before.scoring.whole:
        spans = [(part, (part.piece.start, part.piece.end)) for part in facts]
        marked: list[tuple[PartReading, Gold]] = [
            (part, not is_false(example, span))
            for part, span in spans
            if is_false(example, span) or not is_subjective(example, span)
        ]
        if is_true or not all(own for _, own in marked):
            return marked
    if is_true or len(facts) == 1:
        return [(part, label) for part in facts]

    def support(part: PartReading) -> float:
        return (before.part(example, part).probabilities or {}).get("entailment", 1)

    # Nothing says which part is at fault, and the weakest is the likeliest.
    return [(min(facts, key=support), label)]


def _opposite(label: Gold) -> Gold:
    return not label if isinstance(label, bool) else LABELS[-1 - LABELS.index(label)]
