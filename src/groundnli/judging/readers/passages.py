"""A premise, prepared once, in which to find what bears on each claim."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from more_itertools import divide

from groundnli.backends.protocols import Encoder
from groundnli.claims.overlap import stems_in
from groundnli.claims.sentences import blanked, plain, sentence_spans
from groundnli.core.parts import Span

_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,2}|\S")
"""Seldom fewer than a tokenizer's."""
_TOKENS_A_PASSAGE = 90
_TOKENS_READ = 240
_TELLING = re.compile(r"""\w+|[^\w\s.,!;:'"\u2018\u2019\u201c\u201d]""")
"""What a copy must keep: words, signs and symbols."""
_LEANS = re.compile(r"\W*(?:he|she|it|they|his|her|its|their|this|these)\b", re.IGNORECASE)


class Premise:
    def __init__(self, text: str, encoder: Encoder) -> None:
        self.text, self._encoder = text, encoder
        self._sentences = sentence_spans(text) or [(0, len(text))]
        self._passages = [short for span in self._sentences for short in self._shortened(span)]
        self.stems = set(stems_in(text))

    def copy_of(self, text: str) -> Span | None:
        """Where the premise has this very text as whole sentences. Less than a sentence could be
        what it denies or only supposes."""
        words = _TELLING.findall(blanked(text).lower())
        tokens, opening = self._tokens
        for first in opening.get(words[0], ()) if words else ():
            own = tokens[first : first + len(words)]
            after = tokens[first + len(words) : first + len(words) + 1]
            ends = not after or first + len(words) in opening.get(after[0][0].lower(), ())
            if ends and [token[0].lower() for token in own] == words:
                return own[0].start(), self._sentence_end(own[-1].end())
        return None

    def excerpt(self, claim: str, most: int) -> tuple[str, tuple[Span, ...]]:
        """The text for a model to read, and its passages, the most telling first."""
        if len(self._passages) <= most and self._length((0, len(self.text))) <= _TOKENS_READ:
            return self.text, tuple(self._passages[n] for n in self._ranked(claim))
        chosen: list[Span] = []
        for place in self._ranked(claim)[: 2 * most]:
            # "He was born in 1950" needs the sentence before it.
            leans = place and not chosen and _LEANS.match(self.text, self._passages[place][0])
            for span in [self._passages[place], *([self._passages[place - 1]] if leans else [])]:
                fits = sum(map(self._length, [*chosen, span])) <= _TOKENS_READ
                if fits and span not in chosen and len(chosen) < most:
                    chosen.append(span)
        return " ".join(map(self._as_sentence, sorted(chosen))), tuple(chosen)

    def _ranked(self, claim: str) -> list[int]:
        """By rare words in common, and by meaning, for a claim that is in other words."""
        if len(self._passages) == 1:
            return [0]
        weights, by_words, by_meaning = self._index
        shared = by_words @ weights.transform([claim]).toarray()[0]
        alike = by_meaning @ self._directions([claim])[0]
        return [int(place) for place in np.argsort(-(shared + alike), kind="stable")]

    @cached_property
    def _index(self) -> tuple[Any, Any, Any]:
        from sklearn.feature_extraction.text import TfidfVectorizer

        texts = list(map(self._as_sentence, self._passages))
        weights = TfidfVectorizer(analyzer=lambda text: stems_in(text) or [""], sublinear_tf=True)
        return weights, weights.fit_transform(texts), self._directions(texts)

    def _directions(self, texts: list[str]) -> Any:
        means = self._encoder.encode(texts)[:, 0]
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    @cached_property
    def _tokens(self) -> tuple[list[re.Match[str]], dict[str, set[int]]]:
        """With the places at which each of them opens a sentence."""
        tokens = list(_TELLING.finditer(blanked(self.text)))
        stops = (found.end() for found in re.finditer(r"[.!?]\W?\s", self.text))
        starts = [token.start() for token in tokens]
        opening: dict[str, set[int]] = {}
        for start in {*stops, *(start for start, _ in self._sentences)}:
            if (place := bisect_right(starts, start - 1)) < len(tokens):
                opening.setdefault(tokens[place][0].lower(), set()).add(place)
        return tokens, opening

    def _sentence_end(self, end: int) -> int:
        return end + (self.text[end : end + 1] in (".", "!"))

    def _shortened(self, sentence: Span) -> Iterator[Span]:
        tokens = [token.span() for token in _TOKEN.finditer(self.text, *sentence)]
        for run in map(list, divide(ceil(len(tokens) / _TOKENS_A_PASSAGE), tokens)):
            yield run[0][0], run[-1][1]

    def _length(self, span: Span) -> int:
        return len(_TOKEN.findall(self.text, *span))

    def _as_sentence(self, span: Span) -> str:
        text = plain(self.text[slice(*span)])
        return f"{text}." if text[-1:].isalnum() else text
