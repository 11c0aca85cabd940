"""Retrieval: the passages of a premise that are nearest to a claim."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil, hypot, log
from typing import Any

import numpy as np
from more_itertools import divide

from groundnli.backends.protocols import Encoder
from groundnli.claims.overlap import stems_in
from groundnli.claims.sentences import blanked, plain, sentence_spans
from groundnli.core.parts import Span

_TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,2}|\S")
"""An estimate of a tokenizer's tokens that seldom counts too few."""
_MAX_PASSAGE_TOKENS = 90
_MAX_EXCERPT_TOKENS = 240
_WORD_OR_SYMBOL = re.compile(r"""\w+|[^\w\s.,!;:'"\u2018\u2019\u201c\u201d]""")
_STARTS_WITH_PRONOUN = re.compile(
    r"\W*(?:he|she|it|they|his|her|its|their|this|these)\b", re.IGNORECASE
)


class _TfIdf:
    """An inverted index of stems, with logarithmic counts and smoothed document frequencies."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size, stems = len(texts), list(map(stems_in, texts))
        frequencies = Counter(stem for own in stems for stem in set(own))
        self._idf = {s: 1 + log((1 + len(texts)) / (1 + n)) for s, n in frequencies.items()}
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for place, own in enumerate(stems):
            for stem, weight in self._vector(own).items():
                self._postings[stem][place] = weight

    def cosines(self, query: str) -> Any:
        cosines = np.zeros(self._size)
        for stem, weight in self._vector(stems_in(query)).items():
            postings = self._postings[stem]
            cosines[list(postings)] += weight * np.array(list(postings.values()))
        return cosines

    def _vector(self, stems: Sequence[str]) -> dict[str, float]:
        counts = Counter(stem for stem in stems if stem in self._idf)
        weights = {stem: (1 + log(n)) * self._idf[stem] for stem, n in counts.items()}
        length = hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}


class Premise:
    """A premise that is split into passages and indexed once, for all its claims."""

    def __init__(self, text: str, encoder: Encoder) -> None:
        self.text, self._encoder = text, encoder
        self._sentences = sentence_spans(text) or [(0, len(text))]
        self._passages = [short for span in self._sentences for short in self._shortened(span)]
        self.stems = set(stems_in(text))

    def copy_of(self, text: str) -> Span | None:
        """Where the premise has this text word for word, as whole sentences.

        Part of a sentence does not count, since the rest of that sentence could deny it.
        """
        words = _WORD_OR_SYMBOL.findall(blanked(text).lower())
        tokens, opening = self._tokens
        for first in opening.get(words[0], ()) if words else ():
            own = tokens[first : first + len(words)]
            after = tokens[first + len(words) : first + len(words) + 1]
            ends = not after or first + len(words) in opening.get(after[0][0].lower(), ())
            if ends and [token[0].lower() for token in own] == words:
                return own[0].start(), self._sentence_end(own[-1].end())
        return None

    def excerpt(self, claim: str, limit: int) -> tuple[str, tuple[Span, ...]]:
        """The text for the model to read, and the passages that it is made of, nearest first."""
        if (
            len(self._passages) <= limit
            and self._length((0, len(self.text))) <= _MAX_EXCERPT_TOKENS
        ):
            return self.text, tuple(self._passages[n] for n in self._ranked(claim))
        chosen: list[Span] = []
        for place in self._ranked(claim)[: 2 * limit]:
            # "He was born in 1950" needs the sentence before it.
            needs_previous = (
                place
                and not chosen
                and _STARTS_WITH_PRONOUN.match(self.text, self._passages[place][0])
            )
            for span in [
                self._passages[place],
                *([self._passages[place - 1]] if needs_previous else []),
            ]:
                fits = sum(map(self._length, [*chosen, span])) <= _MAX_EXCERPT_TOKENS
                if fits and span not in chosen and len(chosen) < limit:
                    chosen.append(span)
        return " ".join(map(self._as_sentence, sorted(chosen))), tuple(chosen)

    def _ranked(self, claim: str) -> list[int]:
        """The passages' indices, by TF-IDF cosine plus embedding cosine."""
        if len(self._passages) == 1:
            return [0]
        words, embeddings = self._index
        similarity = words.cosines(claim) + embeddings @ self._embeddings([claim])[0]
        return [int(place) for place in np.argsort(-similarity, kind="stable")]

    @cached_property
    def _index(self) -> tuple[_TfIdf, Any]:
        texts = list(map(self._as_sentence, self._passages))
        return _TfIdf(texts), self._embeddings(texts)

    def _embeddings(self, texts: list[str]) -> Any:
        means = self._encoder.encode(texts)[:, 0]
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    @cached_property
    def _tokens(self) -> tuple[list[re.Match[str]], dict[str, set[int]]]:
        """The tokens and, for each word, the indices at which it opens a sentence."""
        tokens = list(_WORD_OR_SYMBOL.finditer(blanked(self.text)))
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
        for run in map(list, divide(ceil(len(tokens) / _MAX_PASSAGE_TOKENS), tokens)):
            yield run[0][0], run[-1][1]

    def _length(self, span: Span) -> int:
        return len(_TOKEN.findall(self.text, *span))

    def _as_sentence(self, span: Span) -> str:
        text = plain(self.text[slice(*span)])
        return f"{text}." if text[-1:].isalnum() else text
