"""The stretches of a claim that are judged one by one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, Self

from groundnli.core.examples import Source
from groundnli.core.labels import Label, Probabilities, as_floats

Span = tuple[int, int]
"""Where a stretch of a text starts and ends, in code points."""


@dataclass(frozen=True, slots=True)
class Part:
    """A fact, with its label, or a comment, which has none."""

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

    @property
    def kind(self) -> Literal["fact", "comment"]:
        return "fact" if self.label else "comment"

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
        )

    def to_dict(self) -> dict[str, Any]:
        optional = {
            "label": self.label,
            "probabilities": self.probabilities and as_floats(self.probabilities),
            "evidence": {source: as_floats(said) for source, said in self.evidence.items()},
            "conflict": self.conflict,
            "failed": list(map(list, self.failed)),
            "passages": list(map(list, self.passages)),
        }
        present = {key: value for key, value in optional.items() if value}
        return {"start": self.start, "end": self.end, "kind": self.kind, **present}


def marked_runs(
    text: str, parts: Iterable[Part], offset: int = 0
) -> Iterator[tuple[str, Label | Literal["comment"] | None, bool]]:
    """All of a text that begins at `offset`: each run, what its part is, and whether it failed."""
    marks: list[Any] = [(None, False)] * (offset + len(text))
    for part in parts:
        for start, end, failed in [
            (part.start, part.end, False),
            *((*f, True) for f in part.failed),
        ]:
            marks[start:end] = [(part.label or "comment", failed)] * (end - start)
    for (mark, failed), run in groupby(zip(text, marks[offset:], strict=False), itemgetter(1)):
        yield "".join(character for character, _ in run), mark, failed
