"""From a claim's readings to its verdict."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from groundnli.claims import wording
from groundnli.claims.locating import lacking_spans, span_of
from groundnli.core.examples import BOTH, Example, Source, Use
from groundnli.core.labels import LABELS, Probabilities, certain, likeliest, reversed_labels
from groundnli.core.parts import Part, Span
from groundnli.core.verdicts import Verdict
from groundnli.judging.calibration.heads import Head, with_evidence
from groundnli.judging.joining import SILENT, all_of, disagree, either, mixed
from groundnli.judging.reading import PartReading
from groundnli.judging.scoring import Scoring
from groundnli.judging.signals import BY_PREMISE, YES_MARGIN, Scores

_UNSEEABLE_FROM, _UNSEEABLE_TO = 0.4, 0.7
"""Between these probabilities that no photo shows a fact, the photo's say in it fades out."""
_MOST_FORGIVEN = 0.3
"""Under a third, so that being half a comment never makes a surely false part pass."""


@dataclass(frozen=True)
class Weighing:
    scoring: Scoring
    head: Callable[[Use], Head]
    settles_conflicts: bool = False
    """Whether there is a head for both sources that a user fitted."""

    def verdict(self, example: Example, readings: Sequence[PartReading]) -> Verdict:
        parts = [self.part(example, reading) for reading in readings]
        verdict = verdict_of(example, parts)
        if not self.scoring.whole:
            return verdict
        failed = _failed_words(verdict, readings[0])
        conflict = verdict.conflict and self.scoring.trust == "either"
        return replace(verdict, parts=(), failed_words=failed, conflict=conflict)

    def part(self, example: Example, reading: PartReading) -> Part:
        piece, premise = reading.piece, reading.premise
        evidence: dict[Source, Probabilities] = dict.fromkeys(sorted(example.sources), SILENT)
        if premise:
            said = self._said("premise", premise.scores)
            evidence["premise"] = said if piece.holds else reversed_labels(said)
        if reading.is_comment and likeliest(evidence.get("premise", SILENT)) != "entailment":
            return Part(piece.start, piece.end)
        weakest = None
        if reading.photo:
            evidence["image"], weakest = self._by_photo(reading)
        conflict = evidence.keys() == BOTH and disagree(evidence["image"], evidence["premise"])
        joined = self._joined(reading, evidence, conflict)
        failed = (
            ()
            if likeliest(joined) == "entailment"
            else _failed(example, reading, evidence, weakest)
        )
        return Part(
            piece.start,
            piece.end,
            likeliest(joined),
            joined if reading.is_measured else None,
            evidence=evidence if reading.is_measured else {},
            conflict=conflict,
            failed=failed,
            passages=premise.passages if premise else (),
        )

    def _said(self, source: Source, scores: Scores) -> Probabilities:
        """A bare answer is weighed as if certain. No such figure reaches a verdict."""
        if all(map(math.isfinite, scores.values())):
            return self.head(source).probabilities(scores)
        if source == "image":
            return certain("entailment" if scores[YES_MARGIN] > 0 else "contradiction")
        return certain(LABELS[BY_PREMISE.index(max(BY_PREMISE, key=scores.__getitem__))])

    def _by_photo(self, part: PartReading) -> tuple[Probabilities, str | None]:
        """With the words that it supports least."""
        findings = []
        for assertion, reading in zip(part.assertions, part.photo, strict=True):
            said = self._said("image", reading.scores)
            if not assertion.holds:
                findings.append((reversed_labels(said), wording.denial(part.piece.words)))
            elif not assertion.presupposed or likeliest(said) == "contradiction":
                findings.append((said, reading.weakest_words or ""))
        said = all_of([own for own, _ in findings], allowance=0)
        said = said if part.piece.holds else reversed_labels(said)
        fading = (part.unseeable - _UNSEEABLE_FROM) / (_UNSEEABLE_TO - _UNSEEABLE_FROM)
        if fading > 0:
            said = mixed(said, SILENT, min(fading, 1))
        if part.is_measured:
            said = mixed(said, certain("entailment"), min(part.comment, _MOST_FORGIVEN))
        _, words = min(findings, key=lambda finding: finding[0]["entailment"])
        return said, words if fading < 0.5 else None

    def _joined(
        self, part: PartReading, evidence: dict[Source, Probabilities], conflict: bool
    ) -> Probabilities:
        if not (part.photo and part.premise):
            return evidence["premise" if part.premise else min(evidence)]
        if not part.is_measured:  # Nothing tells which source is the surer.
            settled = evidence["premise"] if self.scoring.trust == "premise" else SILENT
            return settled if conflict else either(evidence["image"], evidence["premise"])
        if self.scoring.trust == "either" and not (conflict and self.settles_conflicts):
            return either(evidence["image"], evidence["premise"])
        turned = (lambda said: said) if part.piece.holds else reversed_labels
        scores = part.photo[0].scores | part.premise.scores
        return turned(
            self.head("both").probabilities(with_evidence(scores, turned(evidence["image"])))
        )


def verdict_of(example: Example, parts: Sequence[Part], start: int | None = None) -> Verdict:
    """`start` is where the example's claim begins in the text that the parts were cut from."""
    facts = [part for part in parts if part.label]
    overall = all_of([p.probabilities or certain(p.label) for p in parts if p.label])
    is_measured = all(part.probabilities for part in facts)
    sources = sorted(example.sources) if is_measured else []
    evidence = {source: all_of([part.evidence[source] for part in facts]) for source in sources}
    shift, label = start or 0, likeliest(overall)
    failed = [example.claim[a - shift : b - shift] for part in facts for a, b in part.failed]
    return Verdict(
        example,
        label,
        overall if is_measured else None,
        evidence=evidence,
        failed_words=() if label == "entailment" else tuple(failed),
        parts=tuple(parts),
        conflict=any(part.conflict for part in facts),
        start=start,
    )


def _against(evidence: Mapping[Source, Probabilities]) -> set[Source]:
    return {source for source, said in evidence.items() if likeliest(said) != "entailment"}


def _failed(
    example: Example, part: PartReading, evidence: dict[Source, Probabilities], weakest: str | None
) -> tuple[Span, ...]:
    """The source that is most against the part names the words. Failing that, all have failed."""
    span = part.piece.start, part.piece.end
    blamed = max(
        evidence, key=lambda s: (likeliest(evidence[s]) == "contradiction", s in _against(evidence))
    )
    if blamed == "image" and weakest:
        return (span_of(weakest, example.claim, span) or span,)
    passages = (part.premise.passages or [(0, None)]) if part.premise else ()
    read = " ".join((example.premise or "")[start:end] for start, end in passages)
    return tuple(lacking_spans(example.claim, span, read) if read else ()) or (span,)


def _failed_words(whole: Verdict, reading: PartReading) -> tuple[str, ...]:
    if whole.label == "entailment":
        return ()
    weakest = reading.photo[0].weakest_words if reading.photo else None
    if weakest and _against(whole.evidence) != {"premise"}:
        return (weakest,)
    premise = whole.example.premise
    return tuple(wording.words_not_in(whole.example.claim, premise)) if premise else ()
