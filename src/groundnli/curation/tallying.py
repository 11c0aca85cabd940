"""Counting verdicts as they pass: for a summary, a report and an exit status."""

from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.labels import LABELS
from groundnli.core.messages import counted, option
from groundnli.core.verdicts import Verdict
from groundnli.formats.examples import ExampleFile
from groundnli.formats.photo_names import PhotoFolder

FailOn = Literal["contradiction", "unsupported"]

_WORST_KEPT = 50
_BARS = 20


@dataclass(frozen=True)
class Gate:
    fail_on: FailOn | None = None
    threshold: float | None = None

    def matches(self, verdict: Verdict) -> bool:
        if self.fail_on is None or verdict.error is not None:
            return False
        if verdict.sentences and not verdict.parts:
            return any(map(self.matches, verdict.sentences))
        if self.fail_on == "contradiction":
            return verdict.has_contradiction
        if self.threshold is None:
            return verdict.label != "entailment"
        if not verdict.probabilities:
            raise GroundnliError(
                f"{option('threshold')} needs probabilities, and this judge gives none."
            )
        return verdict.support < self.threshold


@dataclass
class Tally:
    gate: Gate
    labels: Counter[str | None] = field(default_factory=Counter)
    errors: int = 0
    first_error: str | None = None
    matched: int = 0
    worst: list[tuple[int, Verdict]] = field(default_factory=list)
    """The least supported first, each with its number among the results."""
    failed: list[tuple[int, Verdict]] = field(default_factory=list)
    """The first ones."""
    bars: dict[str, list[int]] = field(default_factory=lambda: {n: [0] * _BARS for n in LABELS})
    """For each label, its rows in each step of support."""

    def count(self, verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
        for number, verdict in enumerate(verdicts, 1):
            if verdict.error is not None:
                self.errors += 1
                self.first_error = self.first_error or verdict.example.locate(verdict.error)
                self.failed += [(number, verdict)] if self.errors <= _WORST_KEPT else []
            else:
                self.labels[verdict.label] += 1
                self.bars[str(verdict.label)][min(int(verdict.support * _BARS), _BARS - 1)] += 1
                self.matched += self.gate.matches(verdict)
                insort(self.worst, (number, verdict), key=lambda other: other[1].support)
                del self.worst[_WORST_KEPT:]
            yield verdict

    def summary(self, name: Callable[[str], str] = str) -> str:
        counts = [f"{self.labels[label]:,} {name(label)}" for label in LABELS]
        counts += [f"{self.errors:,} failed"] if self.errors else []
        return f"Checked {counted(self.labels.total() + self.errors, 'row')}: {', '.join(counts)}."

    def worst_with_photos(
        self, file: ExampleFile | None
    ) -> list[tuple[int, Verdict, Photo | None]]:
        folder = file.photos if file else PhotoFolder(Path())
        embedded = file.embedded_photos({v.example.origin for _, v in self.worst}) if file else {}

        def photo(verdict: Verdict) -> Photo | None:
            name = verdict.example.photo_name
            on_disk = folder.locate(name) if name else None
            return embedded.get(verdict.example.origin) or on_disk

        return [(number, verdict, photo(verdict)) for number, verdict in self.worst]
