"""Tokens, and the numbers that a trained model knows them by."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

PAD, UNKNOWN, START, END = range(4)
_MARKS = ("<pad>", "<unk>", "<s>", "</s>")

# Clitics are split as in the Penn Treebank, which GloVe follows: is|n't, man|'s.
_TOKEN = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b|\w+|\S")


def tokenize(text: str) -> list[str]:
    """Lower-cased words and marks. Runs are stored by these tokens, so the rule cannot change."""
    lowered = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return [sys.intern(token) for token in _TOKEN.findall(lowered)]


def detokenize(tokens: Iterable[str]) -> str:
    text = re.sub(r" (?=[.,;:!?]|n't\b|'\w)", "", " ".join(tokens)).replace(" - ", "-")
    return text[:1].upper() + text[1:]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._numbers = {word: number for number, word in enumerate(words)}

    @classmethod
    def count(cls, sentences: Iterable[Sequence[str]], min_count: int, max_size: int) -> Self:
        """Rare words are left out, so that the model meets `<unk>` while it trains."""
        counts = Counter(word for sentence in sentences for word in sentence)
        return cls([*_MARKS, *(w for w, n in counts.most_common(max_size) if n >= min_count)])

    def __len__(self) -> int:
        return len(self.words)

    def numbers(self, tokens: Iterable[str]) -> list[int]:
        return [self._numbers.get(token, UNKNOWN) for token in tokens]
