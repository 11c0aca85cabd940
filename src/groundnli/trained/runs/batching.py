"""Grouping items of like length, and turning a group into tensors."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from more_itertools import chunked
from torch import Tensor

from groundnli.trained.models.inputs import CHARACTERS, Batch, Sentences
from groundnli.trained.runs.items import Item
from groundnli.trained.words.vocabulary import END, START, UNKNOWN, Vocabulary

_LETTERS_READ = 10
_LENGTHS_ALIKE = 4
"""Lengths are compared this coarsely, so that batches differ from epoch to epoch."""


def length_buckets(items: Sequence[Item], size: int, seed: str | None = None) -> list[list[int]]:
    """The places of the items in each batch. A seed shuffles them, and the batches."""
    places = list(range(len(items)))
    shuffle = random.Random(seed).shuffle if seed else lambda _: None
    shuffle(places)

    def lengths(place: int) -> tuple[int, int]:
        premise = len(items[place].premise) // _LENGTHS_ALIKE
        claim = len(items[place].claim) // _LENGTHS_ALIKE
        # Up, then down: a batch that spans two lengths of premise still has like claims.
        return premise, -claim if premise % 2 else claim

    batches = list(chunked(sorted(places, key=lengths), size))
    shuffle(batches)
    return batches


@dataclass(frozen=True)
class Collator:
    vocabulary: Vocabulary
    device: torch.device
    reads_regions: bool
    written_words: int
    """Zero for a classifier."""

    def __call__(self, items: Sequence[Item]) -> Batch:
        nothing = torch.empty(0, device=self.device)
        has_photo = items[0].features is not None
        labels = targets = torch.tensor([item.label for item in items], device=self.device)
        claims = [item.claim for item in items]
        if known := self.written_words:
            next_words = [n for claim in claims for n in [*self.vocabulary.numbers(claim), END]]
            targets = torch.tensor(
                [n if n < known else UNKNOWN for n in next_words], device=self.device
            )
            claims = [[self.vocabulary.words[START], *claim] for claim in claims]
        return Batch(
            claim=self._sentences(claims),
            premise=self._sentences([item.premise for item in items]),
            pooled=self._features(items, "pooled") if has_photo else nothing,
            regions=self._features(items, "regions") if self.reads_regions else nothing,
            labels=labels,
            targets=targets,
        )

    def _sentences(self, sentences: Sequence[Sequence[str]]) -> Sentences:
        rows: dict[str, int] = {}
        spelled_as = [[rows.setdefault(word, len(rows)) for word in words] for words in sentences]
        return Sentences(
            words=self._padded([self.vocabulary.numbers(words) for words in sentences]),
            spellings=self._padded([_spelling(word) for word in rows]),
            spelled_as=self._padded(spelled_as),
        )

    def _padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        table = np.zeros((len(rows), max(map(len, rows), default=0)), dtype=np.int64)
        for place, row in enumerate(rows):
            table[place, : len(row)] = row
        return torch.from_numpy(table).to(self.device)

    def _features(self, items: Sequence[Item], name: str) -> Tensor:
        stacked = np.stack([item.features[name] for item in items if item.features is not None])
        return torch.from_numpy(stacked).to(self.device).float()


@lru_cache(maxsize=65536)
def _spelling(word: str) -> list[int]:
    return [1 + ord(letter) % (CHARACTERS - 1) for letter in word[:_LETTERS_READ]]
