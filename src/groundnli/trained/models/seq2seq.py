"""GRU encoder-decoders that write a hypothesis from a premise, a photo or both."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from groundnli.core.labels import LABELS
from groundnli.trained.models.inputs import Batch, Sizes
from groundnli.trained.models.layers import last_step
from groundnli.trained.models.settings import GeneratorShape


class Context(NamedTuple):
    """What the decoder is given. Each tensor has a row for each sentence being written."""

    state: Tensor
    """(batch, hidden): the decoder's state so far."""
    given: tuple[Tensor, ...]

    def rows(self, places: Tensor) -> "Context":
        return Context(self.state[places], tuple(tensor[places] for tensor in self.given))


class Writer(nn.Module):
    """What the generators share."""

    def __init__(self, shape: GeneratorShape, sizes: Sizes, output_width: int) -> None:
        super().__init__()
        self.shape = shape
        self.words = nn.Embedding(sizes.words, sizes.word_width, padding_idx=0)
        if shape.premise:
            self.encoder = nn.GRU(sizes.word_width, shape.hidden, batch_first=True)
        self.decoder = nn.GRU(sizes.word_width, shape.hidden, batch_first=True)
        self.dropout = nn.Dropout(shape.dropout)
        self.output = nn.Linear(output_width, sizes.written_words)

    def read(self, batch: Batch) -> Context:
        raise NotImplementedError

    def advance(self, words: Tensor, context: Context) -> tuple[Tensor, Context]:
        """words: (batch, steps) -> what `output` reads after each, (batch, steps, width)"""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Tensor:
        """Claims begin with the start mark. -> (their tokens, words) logits of each next word"""
        outputs, _ = self.advance(batch.claim.words, self.read(batch))
        logits: Tensor = self.output(self.dropout(outputs[batch.claim.mask]))
        return logits

    def _embed(self, words: Tensor) -> Tensor:
        embedded: Tensor = self.dropout(self.words(words))
        return embedded


class MergingWriter(Writer):
    """The published models: the source vector joins each decoder state just before the softmax."""

    def __init__(self, shape: GeneratorShape, sizes: Sizes) -> None:
        source_width = shape.hidden * shape.premise + sizes.pooled * (shape.fusion == "merge")
        super().__init__(shape, sizes, shape.hidden + source_width)
        if shape.fusion == "init":
            self.photo = nn.Linear(sizes.pooled, shape.hidden)

    def read(self, batch: Batch) -> Context:
        parts = []
        if self.shape.premise:
            words = self._embed(batch.premise.words)
            first = (
                self.photo(batch.pooled)[None].to(words.dtype)
                if self.shape.fusion == "init"
                else None
            )
            parts.append(last_step(self.encoder(words, first)[0], batch.premise.mask))
        if self.shape.fusion == "merge":
            parts.append(batch.pooled)
        source = torch.cat(parts, dim=-1)
        return Context(torch.zeros(len(source), self.shape.hidden, device=source.device), (source,))

    def advance(self, words: Tensor, context: Context) -> tuple[Tensor, Context]:
        states, last = self.decoder(self._embed(words), context.state[None])
        source = context.given[0][:, None].expand(-1, words.shape[1], -1)
        return torch.cat([states, source], dim=-1), context._replace(state=last[0])


class AttendingWriter(Writer):
    """Told the label, it attends to the premise's words and the photo's regions at each step."""

    def __init__(self, shape: GeneratorShape, sizes: Sizes) -> None:
        super().__init__(shape, sizes, shape.hidden)
        self.label = nn.Embedding(len(LABELS), sizes.word_width)
        self.photo = nn.Linear(sizes.region, shape.hidden)
        self.word_query = nn.Linear(shape.hidden, shape.hidden, bias=False)
        self.region_query = nn.Linear(shape.hidden, shape.hidden, bias=False)
        self.combine = nn.Linear(3 * shape.hidden, shape.hidden)

    def read(self, batch: Batch) -> Context:
        states, mask = self.encoder(self._embed(batch.premise.words))[0], batch.premise.mask
        given = self.label(batch.labels), states, mask, self.photo(batch.regions)
        return Context(last_step(states, mask).float(), given)

    def advance(self, words: Tensor, context: Context) -> tuple[Tensor, Context]:
        label, premise, mask, regions = context.given
        states, last = self.decoder(self._embed(words) + label[:, None], context.state[None])
        read = attend(self.word_query(states), premise, mask)
        seen = attend(self.region_query(states), regions, mask.new_ones(regions.shape[:2]))
        outputs = torch.tanh(self.combine(torch.cat([states, read, seen], dim=-1)))
        return outputs, context._replace(state=last[0])


def attend(queries: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
    """sum_i softmax(q . m_i / sqrt(width))_i m_i

    queries: (batch, steps, width); memory: (batch, n, width) -> (batch, steps, width)
    """
    energies = queries @ memory.mT / memory.shape[-1] ** 0.5
    mixed: Tensor = energies.masked_fill(~mask[:, None], -torch.inf).softmax(-1) @ memory
    return mixed
