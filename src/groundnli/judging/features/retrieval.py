"""Retrieval: the passages of a source that bear on a statement."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import hypot, log
from typing import Any

import numpy as np

from groundnli.backends.protocols import Encoder
from groundnli.claims.overlap import stems_in, words_in
from groundnli.judging.features.passages import Passage
from groundnli.values.finding import values_in
from groundnli.values.matching import Source
from groundnli.values.units import CURRENCIES

MAX_EXCERPT_TOKENS = 240
FIELDS_A_PASSAGE = 3
"""A field is short, so that many of them count as one passage."""
NEW_WORDS_WEIGHT = 1
"""What a passage gains, beside two cosines, by having all the words that those chosen lack."""

_CANDIDATES = 25
_PRONOUNS = frozenset("he she it they his her its their this these".split())
_WORD_OR_SYMBOL = re.compile(r"""\w+|[^\w\s.,!;:'"\u2018\u2019\u201c\u201d]""")


class _TfIdf:
    """An inverted index of stems, with logarithmic counts and smoothed document frequencies."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size, stems = len(texts), list(map(stems_in, texts))
        frequencies = Counter(stem for own in stems for stem in set(own))
        self._idf = {s: 1 + log((1 + len(texts)) / (1 + n)) for s, n in frequencies.items()}
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        for place, own in enumerate(stems):
            for stem, weight in self.vector(own).items():
                self._postings[stem][place] = weight

    def cosines(self, query: str) -> Any:
        cosines = np.zeros(self._size)
        for stem, weight in self.vector(stems_in(query)).items():
            postings = self._postings[stem]
            cosines[list(postings)] += weight * np.array(list(postings.values()))
        return cosines

    def vector(self, stems: Sequence[str]) -> dict[str, float]:
        counts = Counter(stem for stem in stems if stem in self._idf)
        weights = {stem: (1 + log(n)) * self._idf[stem] for stem, n in counts.items()}
        length = hypot(*weights.values())
        return {stem: weight / length for stem, weight in weights.items()}


class Index:
    """A source's passages, indexed once for all its claims. A null is not among them."""

    def __init__(self, passages: Sequence[Passage], encoder: Encoder | None) -> None:
        self.passages = [passage for passage in passages if not passage.is_null]
        self.nulls = [passage for passage in passages if passage.is_null]
        self.stems = frozenset[str]().union(*(passage.stems for passage in self.passages))
        self._encoder, self._cited = encoder, dict[frozenset[int], Index]()

    def citing(self, numbers: frozenset[int]) -> "Index":
        """Only the passages that a fact cites, if it cites any, and they have numbers."""
        if not numbers or all(own.place.passage is None for own in self.passages):
            return self
        if numbers not in self._cited:
            cited = [own for own in self.passages if own.place.passage in numbers]
            self._cited[numbers] = Index(cited, self._encoder)
        return self._cited[numbers]

    @cached_property
    def text(self) -> str:
        return " ".join(passage.text for passage in self.passages)

    @cached_property
    def whole(self) -> Source:
        return self.source(self.text)

    def source(self, text: str) -> Source:
        """Of some of its text. A bare number there is in a currency that the rest has."""
        return Source(text, self._currencies)

    def copy_of(self, text: str) -> Passage | None:
        """The passage that is this text word for word.

        Part of a sentence does not count, since the rest of that sentence could deny it.
        """
        return self._by_words.get(_tokens(text))

    def nearest(self, statement: str, limit: int) -> list[Passage]:
        """The passages to read, the most telling first.

        Each is the best of the rest by its cosines, and by the words that it is the first to bring.
        """
        if len(self.passages) < 2:
            return self.passages
        words, embeddings = self._vectors
        similarity = words.cosines(statement) + embeddings @ self._embeddings([statement])[0]
        candidates = np.argsort(-similarity, kind="stable")[:_CANDIDATES].tolist()
        lacking, chosen = words.vector(stems_in(statement)), list[Passage]()

        def worth(place: int) -> float:
            new = (lacking[stem] ** 2 for stem in self.passages[place].stems & lacking.keys())
            return float(similarity[place] + NEW_WORDS_WEIGHT * sum(new))

        while candidates and _count(chosen) < limit:
            candidates.remove(place := max(candidates, key=worth))
            # "He was born in 1950" needs the sentence before it.
            leans = place and not chosen and _PRONOUNS & {*words_in(self.passages[place].text)[:1]}
            for own in self.passages[place - bool(leans) : place + 1][::-1]:
                fits = sum(passage.length for passage in [*chosen, own]) <= MAX_EXCERPT_TOKENS
                if fits and own not in chosen:
                    chosen.append(own)
                    lacking = {s: weight for s, weight in lacking.items() if s not in own.stems}
        return chosen

    @cached_property
    def _currencies(self) -> frozenset[str]:
        values = (value for passage in self.passages for value in values_in(passage.text))
        return CURRENCIES & {unit for value in values for unit in value.units}

    @cached_property
    def _by_words(self) -> dict[tuple[str, ...], Passage]:
        return {_tokens(passage.text): passage for passage in reversed(self.passages)}

    @cached_property
    def _vectors(self) -> tuple[_TfIdf, Any]:
        texts = [passage.text for passage in self.passages]
        return _TfIdf(texts), self._embeddings(texts)

    def _embeddings(self, texts: list[str]) -> Any:
        if self._encoder is None:
            return np.zeros((len(texts), 1))
        means = self._encoder.encode(texts)[:, 0]
        return means / np.linalg.norm(means, axis=1, keepdims=True)


def _count(passages: Sequence[Passage]) -> float:
    return sum(1 / FIELDS_A_PASSAGE if passage.is_field else 1 for passage in passages)


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_WORD_OR_SYMBOL.findall(text.lower()))
