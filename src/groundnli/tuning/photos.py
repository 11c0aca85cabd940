"""The photos to tune on, each with what is known to be true and false of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from more_itertools import chunked

from groundnli.claims.overlap import stems_in
from groundnli.claims.wording import words_of
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW
from groundnli.core.validation import Requirements
from groundnli.curation.calibrating import fact_label
from groundnli.formats.photos import photo_problem
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.selection import Skipped, select
from groundnli.judging.config import JudgeConfig
from groundnli.judging.splitting import Fact, split

MAX_WORDS = 60
"""A longer statement is left out."""

Words = tuple[str, ...]


class Claim(NamedTuple):
    words: Words
    is_true: bool
    kind: str
    """How it was made, such as "caption" or "replaced"."""
    false_words: tuple[int, ...] = ()
    """The indices of the words that make it false, where those are known."""
    weight: float = 1


class Box(NamedTuple):
    """Its sides are shares of the photo's width and height."""

    name: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)


@dataclass
class TrainingPhoto:
    example: Example
    """Its first row."""
    boxes: list[Box]
    captions: list[Words] = field(default_factory=list)
    """Its true statements, each as the judge would ask about it."""
    false: list[Words] = field(default_factory=list)
    """Those that the user labelled false."""

    @cached_property
    def stems(self) -> set[str]:
        """Of all that is known to be in it."""
        texts = [*map(" ".join, self.captions), *(box.name for box in self.boxes)]
        return set(stems_in(" ".join(texts)))


def usable_rows(data: Dataset) -> list[Example]:
    """The rows with a photo that can be read. One with no label counts as true."""
    rows = data.file.read(labelled="label" in data.file.mapping, required=["image"])
    rows = (replace(row, label=True) if row.label is None else row for row in rows)
    needs, skipped = Requirements(frozenset({"image"})), Skipped()
    usable = select(rows, needs, photo_problem, skipped, require_image=True, limit=data.limit)
    replace(data, require_image=True).refuse_if_empty(len(usable), skipped)
    skipped.report()
    return list(map(needs.shown, usable))


def training_photos(config: JudgeConfig, examples: Sequence[Example]) -> list[TrainingPhoto]:
    """A row that is labelled neutral teaches nothing."""
    photos: dict[object, TrainingPhoto] = {}
    for window in chunked((e for e in examples if e.label != "neutral"), WINDOW):
        for example, facts in zip(window, split(config, window), strict=True):
            photo = photos.setdefault(example.photo_key, TrainingPhoto(example, []))
            photo.boxes = photo.boxes or _boxes(example)
            for text, is_true in _statements(example, facts):
                words, known = tuple(words_of(text)), photo.captions if is_true else photo.false
                if len(words) <= MAX_WORDS and words not in known:
                    known.append(words)
    return [photo for photo in photos.values() if photo.captions or photo.false]


def _statements(example: Example, parts: Sequence[Fact]) -> Iterator[tuple[str, bool]]:
    """What the judge would ask the photo about, with the right answer."""
    facts = [f for f in parts if f.is_readable and not f.is_comment and f.kinds.unseeable < 0.5]
    is_true = example.label in (True, "entailment")
    labels = [True if is_true else fact_label(fact) for fact in facts]
    if facts and not is_true and all(label is None for label in labels):
        if len(parts) > 1:  # Nothing says which part is the false one.
            yield example.claim, False
            return
        labels = [False]
    for fact, label in zip(facts, labels, strict=True):
        if label is not None:
            yield fact.piece.statement, label == fact.piece.holds


def _boxes(example: Example) -> list[Box]:
    """From a column `objects`, if its items have a `name` and a `box`."""
    cell: Any = example.extra.get("objects")
    try:
        listed = json.loads(cell) if isinstance(cell, str) else cell
        boxes = [Box(str(own["name"]).lower(), *map(float, own["box"])) for own in listed]
    except (ValueError, TypeError, KeyError):
        return []
    for box in boxes:
        if not (0 <= box.left <= box.right <= 1.01 and 0 <= box.top <= box.bottom <= 1.01):
            raise GroundnliError(
                example.locate("a box must be its left, top, right and bottom, each from 0 to 1.")
            )
    return boxes
