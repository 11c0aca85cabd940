"""The stretches of a claim that are judged one by one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, Self

from groundnli.core.examples import Source
from groundnli.core.labels import Label, Probabilities, as_floats

Span = tuple[int, int]
"""Where a stretch of a text starts and ends, in code points."""


Mark = Label | Literal["comment", "refusal"]


@dataclass(frozen=True, slots=True)
class Place:
    """Where in its sources a fact was found: a passage, a field, or a line of print."""

    passage: int | None = None
    """Its number in the list, from 1."""
    field: str | None = None
    """A dotted path into a record, or a table's row and column."""
    print: str | None = None
    box: tuple[float, ...] | None = None
    """The line's left, top, right and bottom, as shares of the picture's width and height."""

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        box = record.get("box") and tuple(record["box"])
        return cls(record.get("passage"), record.get("field"), record.get("print"), box)

    def to_dict(self) -> dict[str, Any]:
        record = asdict(self) | {"box": self.box and list(self.box)}
        return {key: value for key, value in record.items() if value is not None}

    def __str__(self) -> str:
        words = [self.passage and f"passage {self.passage}", self.field]
        return ", ".join(
            map(str, filter(None, [*words, self.print and f'the print "{self.print}"']))
        )


@dataclass(frozen=True, slots=True)
class Part:
    """A fact, with its label; a comment, which has none; or a refusal, which is neutral."""

    start: int
    end: int
    label: Label | None = None
    probabilities: Probabilities | None = None
    """None for a fact too, where a model gives only its answer."""
    evidence: Mapping[Source, Probabilities] = field(default_factory=dict, kw_only=True)
    conflict: bool = field(default=False, kw_only=True)
    """One source supports it, and the other contradicts it."""
    failed: tuple[Span, ...] = field(default=(), kw_only=True)
    passages: tuple[Span, ...] = field(default=(), kw_only=True)
    """What it was judged against, as offsets into the premise: the most telling first."""
    rests_on: tuple[Place, ...] = field(default=(), kw_only=True)
    is_refusal: bool = field(default=False, kw_only=True)

    @property
    def kind(self) -> Literal["fact", "comment", "refusal"]:
        return "refusal" if self.is_refusal else "fact" if self.label else "comment"

    @property
    def mark(self) -> Mark:
        """What it is shown as."""
        return "refusal" if self.is_refusal else self.label or "comment"

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        return cls(
            record["start"],
            record["end"],
            record.get("label"),
            record.get("probabilities"),
            evidence={s: said for s, said in (record.get("evidence") or {}).items() if said},
            conflict=bool(record.get("conflict")),
            failed=tuple(map(tuple, record.get("failed") or ())),
            passages=tuple(map(tuple, record.get("passages") or ())),
            rests_on=tuple(map(Place.from_dict, record.get("rests_on") or ())),
            is_refusal=record.get("kind") == "refusal",
        )

    def to_dict(self) -> dict[str, Any]:
        optional = {
            "label": self.label,
            "probabilities": self.probabilities and as_floats(self.probabilities),
            "evidence": {source: as_floats(said) for source, said in self.evidence.items()},
            "conflict": self.conflict,
            "failed": list(map(list, self.failed)),
            "passages": list(map(list, self.passages)),
            "rests_on": [place.to_dict() for place in self.rests_on],
        }
        present = {key: value for key, value in optional.items() if value}
        return {"start": self.start, "end": self.end, "kind": self.kind, **present}


def marked_runs(
    text: str, parts: Iterable[Part], offset: int = 0
) -> Iterator[tuple[str, Mark | None, bool]]:
    """All of a text that begins at `offset`: each run, what its part is, and whether it failed."""
    marks: list[Any] = [(None, False)] * (offset + len(text))
    for part in parts:
        for start, end, failed in [
            (part.start, part.end, False),
            *((*f, True) for f in part.failed),
        ]:
            marks[start:end] = [(part.mark, failed)] * (end - start)
    for (mark, failed), run in groupby(zip(text, marks[offset:], strict=False), itemgetter(1)):
        yield "".join(character for character, _ in run), mark, failed
