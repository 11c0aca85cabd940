"""Back ends that need no download. A photo shows its colour and a wall, and nothing else."""

import math
import re
from zlib import crc32

import numpy as np
from helpers import COLOURS, colour_of, leaning

from groundnli.backends.protocols import Identity, Weighed
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.judging.readers.kinds import Kinds

ABSENT = ("dog", "cat", "bus", "horse")


def words(text):
    return set(re.findall(r"\w+", text.lower()))


class OnlyMargins:
    identity = Identity("HuggingFaceTB/SmolVLM-500M-Instruct", "fake", "float32")

    def __init__(self):
        self.asked = []

    def length_problem(self, text):
        return GroundnliError("the claim is too long") if len(text.split()) > 100 else None

    def margins(self, queries):
        for query in queries:
            self.asked.append(query)
            try:
                false = self._false_words(query.photo)
            except PhotoError as error:
                yield error
            else:
                yield [-6.0 if words(question) & false else 6.0 for question in query.questions]

    def _false_words(self, photo):
        return {*COLOURS, *ABSENT} - {colour_of(photo)}


class FakeVision(OnlyMargins):
    def weigh(self, queries, request):
        for query, margins in zip(queries, self.margins(queries), strict=True):
            if isinstance(margins, GroundnliError):
                yield margins
                continue
            false = self._false_words(query.photo)
            seeing = [[-9 if words(w) & false else -1 for w in own] for own in query.captions]
            yield Weighed(margins, seeing, [[-3] * len(own) for own in query.captions])

    def describe(self, photo, request, count=1, seed=0):
        return [f"A {colour_of(photo)} wall."] * count


class FakeText:
    """A claim follows if it has no word of its own, and another colour contradicts."""

    def __init__(self):
        self.asked = []

    def infer(self, pairs):
        self.asked += pairs
        said = [leaning(self._label(words(p), words(c)), 0.998) for p, c in pairs]
        return [{label: math.log(p) for label, p in row.items()} for row in said]

    def _label(self, premise, claim):
        new = claim - premise - {"a", "the", "there", "is", "it"}
        if new & set(COLOURS) and premise & set(COLOURS):
            return "contradiction"
        return "neutral" if new else "entailment"


class FakeEncoder:
    def __init__(self):
        self.asked = []

    def encode(self, texts):
        self.asked += texts
        vectors = np.full((len(texts), 2, 256), 0.01, np.float32)
        for row, text in zip(vectors, texts, strict=True):
            row[:, [crc32(word.encode()) % 256 for word in words(text)]] = 1
        return vectors


def kinds_by_cue(_, statements):
    """What is cosy is a comment, and no photo shows who owns a thing."""
    cues = [("cosy" in words(text), "owns" in words(text)) for text in statements]
    return [Kinds(not (cosy or owns), float(owns), float(cosy)) for cosy, owns in cues]
