"""Judging a paragraph sentence by sentence."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from more_itertools import chunked, take
from sentencex import segment

from groundnli.claims.sentences import sentence_spans
from groundnli.core.aggregate import ClaimModel
from groundnli.core.examples import Example, well_formed
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.labels import LABELS
from groundnli.core.limits import MAX_TEXT_CHARACTERS
from groundnli.core.verdicts import Verdict


def split_sentences(text: str) -> list[str]:
    return [
        piece.strip() for piece in segment("en", well_formed(text)) if any(map(str.isalnum, piece))
    ]


class SentenceJudge(Judge):
    """Adds a verdict on each sentence, by grouping a judge's parts.

    A judge that gives no parts is asked about each sentence, and the weakest one decides.
    """

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.sources, self.needs = judge.sources, judge.needs
        self.longest_premise = judge.longest_premise

    @property
    def signature(self) -> str:
        return f"{self._judge.signature}|sentences"

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        if self._judge.gives_parts:
            for verdict in self._judge.check_many(examples):
                yield _grouped(verdict, self._judge.claim_model)
            return
        for window in chunked(examples, WINDOW):
            split = [_sentences(example) for example in window]
            verdicts = self._judge.check_many(part for parts in split for part in parts)
            for example, parts in zip(window, split, strict=True):
                yield _overall(example, take(len(parts), verdicts))


def _grouped(verdict: Verdict, claim_model: ClaimModel) -> Verdict:
    claim, sentences = verdict.example.claim, []
    spans = sentence_spans(claim) if verdict.parts else []
    for number, own in groupby(verdict.parts, lambda part: bisect_left(spans, (part.end, 0))):
        parts = list(own)
        start, end = spans[number - 1] if number else (parts[0].start, 0)
        start, end = min(start, parts[0].start), max(end, parts[-1].end)
        sentence = replace(verdict.example, claim=claim[start:end])
        sentences.append(claim_model.verdict(sentence, parts, start))
    return replace(verdict, sentences=tuple(sentences))


def _sentences(example: Example) -> list[Example]:
    # An empty or overlong claim goes on whole, to be refused as any other would be.
    sentences = split_sentences(example.claim) if len(example.claim) <= MAX_TEXT_CHARACTERS else []
    return [replace(example, claim=sentence) for sentence in sentences] or [example]


def _overall(example: Example, verdicts: Sequence[Verdict]) -> Verdict:
    for verdict in verdicts:
        if verdict.error is not None:
            return Verdict(example, error=verdict.error)
    return replace(max(verdicts, key=_weakness), example=example, sentences=tuple(verdicts))


def _weakness(verdict: Verdict) -> tuple[int, float]:
    return LABELS.index(verdict.label), -verdict.support
