"""What a judge says about one example."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from groundnli.core.examples import Example, Source
from groundnli.core.labels import LABELS, Label, Probabilities


def likeliest(probabilities: Probabilities) -> Label:
    return max(LABELS, key=probabilities.__getitem__)


@dataclass(frozen=True, slots=True)
class Verdict:
    """A label for an example, or the error that stands in its place.

    >>> Verdict(example, "neutral")
    >>> Verdict.from_probabilities(example, {"entailment": 1, "neutral": 0, "contradiction": 0})
    >>> Verdict(example, error="the claim is not English")
    """

    example: Example
    label: Label | None = None
    probabilities: Probabilities | None = None
    evidence: Mapping[Source, Probabilities] = field(default_factory=dict, kw_only=True)
    """What each source says on its own."""
    failed_words: tuple[str, ...] = field(default=(), kw_only=True)
    """Where the verdict is not entailment, the parts of the claim that are least supported."""
    sentences: tuple["Verdict", ...] = field(default=(), kw_only=True)
    """The verdict on each sentence, where the claim was split."""
    error: str | None = field(default=None, kw_only=True)

    @classmethod
    def from_probabilities(
        cls,
        example: Example,
        probabilities: Probabilities,
        evidence: Mapping[Source, Probabilities] | None = None,
    ) -> Self:
        return cls(example, likeliest(probabilities), probabilities, evidence=evidence or {})

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], origin: str | None = None) -> Self:
        """What `to_dict` wrote. The example has its photo's name, and not the photo."""
        example = Example(
            record["claim"],
            premise=record.get("premise"),
            image_name=record.get("image"),
            id=record.get("id"),
            extra=record.get("extra", {}),
            origin=origin,
        )
        return cls(
            example,
            record.get("label"),
            record.get("probabilities"),
            evidence=record.get("evidence", {}),
            failed_words=tuple(record.get("failed_words", ())),
            sentences=tuple(map(cls.from_dict, record.get("sentences", ()))),
            error=record.get("error"),
        )

    @property
    def support(self) -> float:
        """The probability of entailment or, where a judge gives only labels, 1, 0.5 or 0."""
        if self.probabilities:
            return float(self.probabilities["entailment"])
        return 1 - LABELS.index(self.label) / 2 if self.label else 0

    def to_dict(self) -> dict[str, Any]:
        """The object that `groundnli check --json` prints."""
        example = self.example
        record = {
            "id": example.id,
            "image": example.photo_name,
            "premise": example.premise,
            **self._finding(),
        }
        if example.extra:
            record["extra"] = dict(example.extra)
        return record

    def _finding(self) -> dict[str, Any]:
        if self.error is not None:
            return {"claim": self.example.claim, "error": self.error}
        finding: dict[str, Any] = {"claim": self.example.claim, "label": self.label}
        if self.probabilities:
            finding["probabilities"] = _plain(self.probabilities)
        if self.evidence:
            finding["evidence"] = {source: _plain(said) for source, said in self.evidence.items()}
        if self.failed_words:
            finding["failed_words"] = list(self.failed_words)
        if self.sentences:
            finding["sentences"] = [sentence._finding() for sentence in self.sentences]
        return finding


def _plain(probabilities: Probabilities) -> Probabilities:
    return {label: float(probabilities[label]) for label in LABELS}
