"""BiMPM and multimodal BiMPM: embed, read in context, match, aggregate, predict."""

import torch
from torch import Tensor, nn

from groundnli.trained.models.inputs import CHARACTERS, Batch, Sentences, Sizes
from groundnli.trained.models.layers import (
    Highway,
    Lstm,
    bilstm,
    classifier_head,
    final_states,
    last_step,
    max_pool,
)
from groundnli.trained.models.matching import Matcher, Side
from groundnli.trained.models.settings import BimpmShape

_HIGHWAY_DROPOUT = 0.1

Directions = tuple[Side, Side]


class LstmAggregator(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.reader = bilstm(width, hidden)
        self.width = 2 * hidden

    def forward(self, matched: Tensor, mask: Tensor) -> Tensor:
        return final_states(self.reader(matched, mask), mask)


class MaxAggregator(nn.Module):
    """What the authors' released code does in place of the BiLSTM."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.highway = nn.Sequential(nn.Dropout(_HIGHWAY_DROPOUT), Highway(width))
        self.width = width

    def forward(self, matched: Tensor, mask: Tensor) -> Tensor:
        return max_pool(self.highway(matched), mask)


class Comparison(nn.Module):
    """One matching, such as H with P: both ways and in both directions, then aggregated."""

    def __init__(self, shape: BimpmShape, *, with_photo: bool) -> None:
        super().__init__()
        self.matchers = nn.ModuleList(
            Matcher(shape.strategies, shape.perspectives, shape.hidden, two_sided=with_photo)
            for _direction in range(2)
        )
        matched = 2 * len(shape.strategies) * shape.perspectives
        self.aggregator = (
            LstmAggregator(matched, shape.aggregation_width)
            if shape.aggregation == "lstm"
            else MaxAggregator(matched)
        )
        self.width = 2 * self.aggregator.width

    def forward(self, a: Directions, b: Directions) -> Tensor:
        """-> (batch, width)"""
        matched = [match(*sides) for match, *sides in zip(self.matchers, a, b, strict=True)]
        of_a, of_b = (torch.cat(directions, dim=-1) for directions in zip(*matched, strict=True))
        return torch.cat([self.aggregator(of_a, a[0].mask), self.aggregator(of_b, b[0].mask)], -1)


class Bimpm(nn.Module):
    def __init__(self, shape: BimpmShape, sizes: Sizes) -> None:
        super().__init__()
        self.sources = shape.sources
        self.words = nn.Embedding(sizes.words, sizes.word_width, padding_idx=0)
        self.characters = nn.Embedding(CHARACTERS, shape.character_width, padding_idx=0)
        self.speller = Lstm(shape.character_width, shape.character_width)
        self.context = bilstm(sizes.word_width + shape.character_width, shape.hidden)
        if "image" in self.sources:
            self.photo = nn.Linear(sizes.region, 2 * shape.hidden)
        comparisons = {
            str(name): Comparison(shape, with_photo="I" in name) for name in shape.matchings
        }
        self.comparisons = nn.ModuleDict(comparisons)
        self.dropout = nn.Dropout(shape.dropout)
        width = sum(comparison.width for comparison in comparisons.values())
        self.head = classifier_head(width, shape.head_width, shape.activation, shape.dropout)

    def forward(self, batch: Batch) -> Tensor:
        """-> (batch, 3) logits"""
        sides = {"H": self.read(batch.claim)}
        if "premise" in self.sources:
            sides["P"] = self.read(batch.premise)
        if "image" in self.sources:
            sides["I"] = self.look(batch.regions)
        compared = [
            compare(sides[name[0]], sides[name[1]]) for name, compare in self.comparisons.items()
        ]
        logits: Tensor = self.head(torch.cat(compared, dim=-1))
        return logits

    def read(self, sentences: Sentences) -> Directions:
        spellings, mask = sentences.spellings, sentences.mask
        spelled = last_step(self.speller(self.characters(spellings)), spellings != 0)
        # Indexing would do, but its gradient sums in an order that no seed fixes.
        spelled = nn.functional.embedding(sentences.spelled_as, spelled)
        embedded = torch.cat([self.words(sentences.words), spelled], dim=-1)
        states = self.context(self.dropout(embedded), mask)
        return _directions(states, mask, final_states(states, mask))

    def look(self, regions: Tensor) -> Directions:
        states = self.photo(regions)
        mask = states.new_ones(states.shape[:2], dtype=torch.bool)
        return _directions(states, mask, states.mean(dim=1))


def _directions(states: Tensor, mask: Tensor, summary: Tensor) -> Directions:
    forward, backward = (
        Side(half.contiguous(), mask, end)
        for half, end in zip(states.chunk(2, dim=-1), summary.chunk(2, dim=-1), strict=True)
    )
    return forward, backward
