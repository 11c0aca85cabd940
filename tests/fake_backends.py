"""Back ends that need no download. A photo shows its colour and a wall, and nothing else.

A text can also set its own score, so that tests reach the values between the extremes:
"A wall m2.5" gets a margin of 2.5 and an adapter's logit of half that,
and "A wall e60 c30" a text model's 60% and 30%.
"""

import math
import re
from zlib import crc32

import numpy as np
from helpers import COLOURS, colour_of, leaning

from groundnli.backends.ocr import Line
from groundnli.backends.protocols import AdapterLogits, Identity, Weighed
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.judging.kinds import Kinds

ABSENT = ("dog", "cat", "bus", "horse")


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def without_cues(text):
    cue = r"\b(?:m-?|[ec]|owns|cosy|chatty)\d[\d.]*|(?<=wall )\d+(?=\.)"
    return re.sub(cue, lambda found: " " * len(found[0]), text)


def _margin(question, false_words):
    if given := re.findall(r"\bm(-?\d+(?:\.\d+)?)", question, re.IGNORECASE):
        return float(given[0])
    return -6.0 if words(question) & false_words else 6.0


def _logits(caption, false_words):
    margins = [_margin(text, false_words) for text in (" ".join(caption), *caption)]
    if denial := re.search(r"\b(?:no|not|any) (.*)", " ".join(caption), re.IGNORECASE):
        margins = [-_margin(denial[1], false_words)] * len(margins)
    return AdapterLogits(margins[0] / 2, [1 + margin / 2 for margin in margins[1:]])


class OnlyMargins:
    identity = Identity("HuggingFaceTB/SmolVLM-500M-Instruct", "fake", "float32")

    def __init__(self):
        self.asked = []

    def length_problem(self, text):
        return GroundnliError("the claim is too long") if len(text.split()) > 100 else None

    def margins(self, queries):
        return self._each(
            queries, lambda query, false: [_margin(q, false) for q in query.questions]
        )

    def _each(self, queries, answer):
        for query in queries:
            self.asked.append(query)
            try:
                false = self._false_words(query.photo)
            except PhotoError as error:
                yield error
            else:
                yield answer(query, false)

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

    def adapter_logits(self, queries, adapter):
        return self._each(queries, lambda query, false: [_logits(c, false) for c in query.captions])

    def describe(self, photo, request, count=1, seed=0):
        return [f"A {colour_of(photo)} wall."] * count


class FakeText:
    """A claim follows if it has no word of its own, and another colour contradicts."""

    def __init__(self):
        self.asked = []

    def infer(self, pairs):
        self.asked += pairs
        said = [self._probabilities(*pair) for pair in pairs]
        return [{label: math.log(p) for label, p in row.items()} for row in said]

    def _probabilities(self, premise, claim):
        if not (given := re.search(r"\be(\d+) c(\d+)", claim)):
            return leaning(self._label(words(premise), words(claim)), 0.998)
        yes, no = (int(percent) / 100 for percent in given.groups())
        return {"entailment": yes, "neutral": 1 - yes - no, "contradiction": no}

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


class FakeOcr:
    """Every picture has these lines, one under the other."""

    def __init__(self):
        self.printed, self.asked = [], []

    def lines(self, photo):
        self.asked.append(photo)
        return [Line(text, (0, n / 10, 1, (n + 0.8) / 10)) for n, text in enumerate(self.printed)]


def kinds_by_cue(_, statements):
    """What is cosy is a comment, and no photo shows who owns a thing."""
    cues = [[_cue(word, text) for word in ("owns", "cosy", "chatty")] for text in statements]
    return [
        Kinds(1 - owns - cosy, owns, cosy, chatty=chatty, concrete=text in (*ABSENT, "wall"))
        for text, (owns, cosy, chatty) in zip(statements, cues, strict=True)
    ]


def _cue(word, text):
    """A number after the word gives a probability in per cent, as in "cosy30"."""
    found = re.search(rf"\b{word}(\d*)\b", text.lower())
    return int(found[1] or 100) / 100 if found else 0
