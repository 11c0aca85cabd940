"""False twins of true captions: a word replaced, two words swapped, or a like photo's caption.

A twin is kept only if the text model finds that it contradicts the true caption.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from random import Random
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked

from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import tagged
from groundnli.claims.wording import bare, is_content
from groundnli.core.errors import GroundnliError
from groundnli.judging.backends import Backends
from groundnli.runtime.progress import track
from groundnli.tuning.balance import Balance
from groundnli.tuning.photos import Claim, TrainingPhoto, Words

MIN_CONTRADICTION = 0.8
TRIES = 3
WORDS_A_TWIN = 12
"""A longer caption gets more twins."""
LIKENESS_SCALE = 0.1
"""A word is e times as likely to be put in if its cosine with the old one is higher by this."""
MIN_SWAPPED_COSINE = 0.3
"""Of two nouns or verbs. Swapping unlike ones gives nonsense, which takes no photo to find."""

_WORD_CLASSES = {"NN": 3, "NNS": 3, "JJ": 4, "CD": 4, "VBG": 2, "VBZ": 1, "VBN": 1, "IN": 2}
"""The tags whose words are replaced, each with its chance against the others."""
_RELATIONS = frozenset(
    """above across against around atop behind below beneath beside between down in inside near off
    on outside over through under underneath up""".split()
)
_UNLEARNT = frozenset({"left", "right"})
_NEIGHBOURS_POOL = 5000
_BATCH = 64

Context = tuple[str, str | None, str | None]
"""A word's tag, and the words before and after it. None stands for any."""


class Twin(NamedTuple):
    photo: int
    claim: Claim
    source: tuple[int, Words]
    """The true caption that it was made from, and that caption's photo."""
    premise: Words
    """The caption of its own photo that it must contradict."""


def false_twins(photos: Sequence[TrainingPhoto], backends: Backends, draw: Random) -> list[Twin]:
    captions = [(n, words) for n, photo in enumerate(photos) for words in photo.captions]
    editor, twins = _Editor(photos, backends, draw), list[Twin]()
    wanted = [own for own in captions for _ in range(math.ceil(len(own[1]) / WORDS_A_TWIN))]
    for attempt in range(1, TRIES + 1):
        failed = []
        for batch in track(list(chunked(wanted, _BATCH)), f"Making false twins, try {attempt}"):
            made = [twin for own in batch if (twin := editor.replaced(*own))]
            for twin, contradicts in zip(made, _contradict(backends, made), strict=True):
                if contradicts:
                    twins.append(twin)
                else:
                    editor.forget(twin)
                    failed.append(twin.source)
        wanted = failed
    swapped = (editor.swapped(*own) for own in captions)
    others = [*filter(None, swapped), *_neighbours(photos, backends, draw)]
    for made in track(list(chunked(others, _BATCH)), "Making more twins"):
        twins += [twin for twin, ok in zip(made, _contradict(backends, made), strict=True) if ok]
    return list(dict.fromkeys(twins))


class _Editor:
    def __init__(self, photos: Sequence[TrainingPhoto], backends: Backends, draw: Random) -> None:
        self._photos, self._draw, self._balance = photos, draw, Balance(draw)
        self._seen: dict[Context, Counter[str]] = defaultdict(Counter)
        for words in (words for photo in photos for words in photo.captions):
            for place, tag in _replaceable(words).items():
                for context in _contexts(words, place, tag):
                    self._seen[context][_plain(words[place])] += 1
        vocabulary = sorted({word for counts in self._seen.values() for word in counts})
        self._vectors = dict(zip(vocabulary, _unit_vectors(backends, vocabulary), strict=True))

    def replaced(self, photo: int, words: Words) -> Twin | None:
        tags = _replaceable(words)
        counts = Counter(tags.values())
        chances = {place: _WORD_CLASSES[tag] / counts[tag] ** 0.5 for place, tag in tags.items()}
        while chances:
            (place,) = self._draw.choices(list(chances), list(chances.values()))
            del chances[place]
            if new := self._balance.choose(self._candidates(photo, words, place, tags[place])):
                self._balance.count(_plain(words[place]), new)
                claim = Claim(_with_word(words, place, new), False, "replaced", (place,))
                return Twin(photo, claim, (photo, words), words)
        return None

    def forget(self, twin: Twin) -> None:
        (place,) = twin.claim.false_words
        self._balance.count(_plain(twin.premise[place]), _plain(twin.claim.words[place]), -1)

    def swapped(self, photo: int, words: Words) -> Twin | None:
        """Two qualities, counts or things change places, so that only their order is false."""
        tags, plain = _replaceable(words), list(map(_plain, words))
        pairs = [
            (a, b)
            for a, b in combinations(tags, 2)
            if tags[a] == tags[b] != "IN" and plain[a] != plain[b] and b - a > 2
            if tags[a] in ("JJ", "CD") or self._cosine(plain[a], plain[b]) > MIN_SWAPPED_COSINE
        ]
        if not pairs:
            return None
        a, b = self._draw.choice(pairs)
        swapped = _with_word(_with_word(words, a, plain[b]), b, plain[a])
        return Twin(photo, Claim(swapped, False, "swapped"), (photo, words), words)

    def _candidates(self, photo: int, words: Words, place: int, tag: str) -> dict[str, float]:
        """Words that other captions have beside the same neighbours, and best of all between them,
        so that the twin reads well. What the photo's captions mention may be true, and is left out.
        """
        between, before, after = (self._seen[own] for own in _contexts(words, place, tag))
        known, old = self._photos[photo].stems, _plain(words[place])
        return {
            new: math.sqrt(n + 10 * between[new])
            * math.exp(self._cosine(old, new) / LIKENESS_SCALE)
            for new, n in (before & after).items()
            if new != old and _is_new(new, known)
        }

    def _cosine(self, a: str, b: str) -> float:
        return float(self._vectors[a] @ self._vectors[b])


def _is_new(word: str, known: set[str]) -> bool:
    return word in _RELATIONS or known.isdisjoint(_stems(word))


_stems = lru_cache(maxsize=100_000)(stems_in)


def _replaceable(words: Words) -> dict[int, str]:
    """The tag of each word that a twin may change."""
    text = " ".join(words)
    tags = {text.count(" ", 0, token.start): token.tag for token in tagged(text) if token.is_word}
    return {
        place: "IN" if word in _RELATIONS else tags[place]
        for place, word in enumerate(map(_plain, words))
        if word.isalpha() and word not in _UNLEARNT
        if word in _RELATIONS or (is_content(word) and tags[place] in _WORD_CLASSES.keys() - {"IN"})
    }


def _contexts(words: Words, place: int, tag: str) -> list[Context]:
    padded = ["", *("a" if word == "an" else word for word in map(_plain, words)), ""]
    before, after = padded[place], padded[place + 2]
    return [(tag, before, after), (tag, before, None), (tag, None, after)]


def _plain(word: str) -> str:
    return bare(word).lower()


def _with_word(words: Words, place: int, new: str) -> Words:
    """The new word takes the old one's capital and punctuation, and its own "a" or "an"."""
    changed, old = list(words), bare(words[place])
    changed[place] = words[place].replace(old, new.capitalize() if old[0].isupper() else new)
    if place and words[place - 1].lower() in ("a", "an"):
        changed[place - 1] = words[place - 1][0] + "n" * (new[0] in "aeiou")
    return tuple(changed)


def _neighbours(
    photos: Sequence[TrainingPhoto], backends: Backends, draw: Random
) -> Iterator[Twin]:
    """For one caption of each photo, the nearest of another that says something new, and one at
    random. People wrote these, so nothing in their wording gives them away."""
    own = [(n, draw.choice(photo.captions)) for n, photo in enumerate(photos) if photo.captions]
    for pool in chunked(own, _NEIGHBOURS_POOL):
        vectors = _unit_vectors(backends, [" ".join(words) for _, words in pool])
        for (photo, words), vector in zip(pool, vectors, strict=True):
            nearest = [pool[n] for n in np.argsort(-(vectors @ vector))[:5]]
            for candidates in (nearest, [draw.choice(pool)]):
                for other, said in candidates:
                    if len(set(stems_in(" ".join(said))) - photos[photo].stems) > 1:
                        yield Twin(photo, Claim(said, False, "neighbour"), (other, said), words)
                        break


def _unit_vectors(backends: Backends, texts: Sequence[str]) -> Any:
    vectors = backends.encoder.encode(texts)[:, 0]
    vectors -= vectors.mean(0) * (len(vectors) > 1)  # What all of them share says nothing.
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _contradict(backends: Backends, twins: Sequence[Twin]) -> list[bool]:
    pairs = [(" ".join(twin.premise) + ".", " ".join(twin.claim.words) + ".") for twin in twins]
    return [
        not isinstance(logs, GroundnliError) and math.exp(logs["contradiction"]) > MIN_CONTRADICTION
        for logs in backends.text.infer(pairs)
    ]
