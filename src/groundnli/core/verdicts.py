"""What a judge says about one example."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any, Self

from groundnli.core.examples import Example, Source
from groundnli.core.labels import LABELS, Label, Probabilities, as_floats, in_words, likeliest
from groundnli.core.parts import Part, marked_runs

_STYLES = {
    "entailment": "background:#2da44e26",
    "neutral": "background:#d4a72c40",
    "contradiction": "background:#fa454940",
    "comment": "opacity:.6;font-style:italic",
    "refusal": "background:#8c959f33;font-style:italic",
}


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
    parts: tuple[Part, ...] = field(default=(), kw_only=True)
    """Its facts and comments, where the judge cuts claims."""
    conflict: bool = field(default=False, kw_only=True)
    """One source supports something that the other contradicts."""
    sentences: tuple["Verdict", ...] = field(default=(), kw_only=True)
    """The verdict on each sentence, where the claim was split."""
    start: int | None = field(default=None, kw_only=True)
    """Of a sentence that has parts: where it begins in the claim that their offsets count in."""
    coverage: float | None = field(default=None, kw_only=True)
    """The share of the reference's facts that the claim states, if the example has one."""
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
            question=record.get("question"),
            image_name=record.get("image"),
            id=record.get("id"),
            extra=record.get("extra", {}),
            origin=origin,
            source=record.get("source"),
        )
        return cls(
            example,
            record.get("label"),
            record.get("probabilities"),
            evidence={s: said for s, said in (record.get("evidence") or {}).items() if said},
            failed_words=tuple(record.get("failed_words") or ()),
            parts=tuple(map(Part.from_dict, record.get("parts") or ())),
            conflict=bool(record.get("conflict")),
            start=record.get("start"),
            sentences=tuple(map(cls.from_dict, record.get("sentences") or ())),
            coverage=record.get("coverage"),
            error=record.get("error"),
        )

    @property
    def support(self) -> float:
        """The probability of entailment or, where a judge gives only labels, 1, 0.5 or 0."""
        if self.probabilities:
            return float(self.probabilities["entailment"])
        return 1 - LABELS.index(self.label) / 2 if self.label else 0

    @property
    def facts(self) -> list[Part]:
        return [part for part in self.parts if part.kind == "fact"]

    @property
    def has_contradiction(self) -> bool:
        """Whether the claim, or any of its parts, is contradicted."""
        return "contradiction" in (self.label, *(part.label for part in self.parts))

    def to_dict(self) -> dict[str, Any]:
        """The object that `groundnli check --json` prints."""
        example = self.example
        record = {
            "id": example.id,
            "image": example.photo_name,
            "premise": example.premise,
            **({"question": example.question} if example.question else {}),
            **self._finding(),
        }
        if example.extra:
            record["extra"] = dict(example.extra)
        if example.source:
            record["source"] = dict(example.source)
        return record

    def _finding(self) -> dict[str, Any]:
        if self.error is not None:
            return {"claim": self.example.claim, "error": self.error}
        finding: dict[str, Any] = {"claim": self.example.claim, "label": self.label}
        if self.probabilities:
            finding["probabilities"] = as_floats(self.probabilities)
        if self.evidence:
            finding["evidence"] = {
                source: as_floats(said) for source, said in self.evidence.items()
            }
        if self.failed_words:
            finding["failed_words"] = list(self.failed_words)
        if self.conflict:
            finding["conflict"] = True
        if self.coverage is not None:
            finding["coverage"] = self.coverage
        if self.start is not None:
            finding |= {"start": self.start, "end": self.start + len(self.example.claim)}
        if self.parts:
            finding["parts"] = [part.to_dict() for part in self.parts]
        if self.sentences:
            finding["sentences"] = [sentence._finding() for sentence in self.sentences]
        return finding

    def _repr_html_(self) -> str:
        """For notebooks."""
        if self.error is not None:
            return f"<p>{escape(self.example.claim)}</p><p>error: {escape(self.error)}</p>"
        runs = []
        for text, mark, failed in marked_runs(self.example.claim, self.parts, self.start or 0):
            run = f"<u>{escape(text)}</u>" if failed else escape(text)
            runs.append(
                f'<span title="{escape(in_words(mark))}" style="{_STYLES[mark]}">{run}</span>'
                if mark
                else run
            )
        notes = [f"support {self.support:.0%}"] if self.probabilities else []
        notes += [f"fails at: {', '.join(self.failed_words)}"] if self.failed_words else []
        notes += ["the photo and the premise disagree"] if self.conflict else []
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p style="white-space:pre-wrap">'
            f"{''.join(runs)}</p><p><b>{escape(in_words(str(self.label)))}</b> "
            f"{escape('; '.join(notes))}</p></div>"
        )
