"""Choosing the rows that a command can use, and counting the rest."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.core.validation import Requirements
from groundnli.formats.examples import FIELDS
from groundnli.formats.rows import read_lines
from groundnli.formats.tables import read_fields

log = logging.getLogger(__name__)

HARD_IDS = "hard_ids.txt"
"""The subset that a corpus keeps beside its test pairs."""

_REASONS = {
    "no_label": "no gold label",
    "no_photo": "a missing or unreadable photo",
    "no_source": "no source that can be used",
    "failed": "an error",
}


@dataclass
class Skipped:
    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, str] = field(default_factory=dict)
    """For each reason, the first row that was skipped for it."""

    def add(self, reason: str, example: Example, detail: str) -> None:
        self.counts[reason] += 1
        self.first.setdefault(reason, example.locate(detail))

    def lines(self) -> list[str]:
        return [
            f"Skipped {count:,} {'row' if count == 1 else 'rows'} with {_REASONS[reason]} "
            f"({'' if count == 1 else 'first: '}{self.first[reason]})."
            for reason, count in self.counts.items()
        ]

    def figures(self) -> dict[str, Any]:
        return {"skipped": self.counts.total(), "skipped_by_reason": dict(self.counts)}

    def report(self) -> None:
        for line in self.lines():
            log.warning("%s", line)


def select(
    examples: Iterable[Example],
    requirements: Requirements,
    photo_problem: Callable[[Photo], str | None],
    skipped: Skipped,
    *,
    require_image: bool = False,
    limit: int | None = None,
) -> list[Example]:
    """The first `limit` examples that have a gold label and all that is required."""
    problem_of: Callable[..., str | None] = cache(photo_problem)
    reads_photo = require_image or "image" in requirements.sources
    usable: list[Example] = []
    for example in examples:
        if fault := requirements.fault(example):
            skipped.add("failed", example, fault)
        elif example.label is None:
            skipped.add("no_label", example, "its label is empty, - or -1")
        elif require_image and example.image is None:
            skipped.add("no_photo", example, "it names no photo")
        elif lack := requirements.lack(example):
            skipped.add("no_source", example, lack)
        elif reads_photo and example.image and (problem := problem_of(example.image)):
            skipped.add("no_photo", example, problem)
        else:
            usable.append(example)
            if len(usable) == limit:
                break
    return usable


def read_ids(path: Path) -> set[str]:
    """A subset: one id a line, or a table of examples such as SNLI's hard set."""
    lines = [line.strip() for _, line in read_lines(path) if line.strip()]
    if not lines:
        raise GroundnliError(f"{path} lists no ids.")
    if any(mark in lines[0] for mark in '\t,;{["'):
        return {row.text("id") or "" for row in read_fields(path, FIELDS, ["id"])} - {""}
    return set(lines)
