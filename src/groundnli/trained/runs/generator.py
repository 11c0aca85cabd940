"""A trained run, as a generator."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from more_itertools import chunked, sliced

from groundnli.core.errors import GroundnliError, needing_extra
from groundnli.core.examples import Example
from groundnli.core.generators import Decoding, Generator, Sentence
from groundnli.core.judges import WINDOW
from groundnli.core.labels import LABELS
from groundnli.core.messages import option
from groundnli.trained.recipes.settings import GeneratorSettings
from groundnli.trained.runs.folder import RunFolder
from groundnli.trained.runs.items import Item
from groundnli.trained.words.vocabulary import END, PAD, START, UNKNOWN, detokenize

with needing_extra("torch", "A trained run"):
    import torch
    from torch.nn.functional import cross_entropy

    from groundnli.trained.models.decoding import Decoder
    from groundnli.trained.models.inputs import Batch
    from groundnli.trained.models.seq2seq import Writer
    from groundnli.trained.runs.trained import TrainedModel

_MAX_WORDS = 30


class RunGenerator(Generator):
    def __init__(self, folder: RunFolder, decoding: Decoding, device: str | None = None) -> None:
        self._trained, self._decoding = TrainedModel(folder, device), decoding
        settings, writer = self._trained.settings, self._trained.module
        if not (isinstance(settings, GeneratorSettings) and isinstance(writer, Writer)):
            raise GroundnliError(f"{folder.path} is a classifier. Name it with {option('judge')}.")
        self.sources = self.needs = settings.sources
        self.labels = settings.labels
        self._decoder = Decoder(writer, START, END, (PAD, UNKNOWN, START), _MAX_WORDS)

    @property
    def signature(self) -> str:
        return f"generator:{self._trained.signature}|{self._decoding}"

    def generate_many(
        self, requests: Iterable[Example], n: int = 1
    ) -> Iterator[list[Sentence] | GroundnliError]:
        for window in chunked(requests, WINDOW):
            unwritten = [replace(request, claim="") for request in window]
            yield from self._trained.apply(unwritten, partial(self._write, n=n))

    def perplexity(self, examples: Sequence[Example]) -> float | None:
        """Of the examples' claims, per token, the end mark included."""

        def losses(batch: Batch, items: list[Item]) -> list[list[float]]:
            of_tokens = cross_entropy(self._trained.module(batch), batch.targets, reduction="none")
            return [part.tolist() for part in of_tokens.split(batch.claim.mask.sum(1).tolist())]

        rows = self._trained.apply(examples, losses)
        every = [loss for row in rows if not isinstance(row, GroundnliError) for loss in row]
        return math.exp(sum(every) / len(every)) if every else None

    def _write(self, batch: Batch, items: list[Item], n: int) -> list[list[Sentence]]:
        context, decoding = self._decoder.writer.read(batch), self._decoding
        if decoding.method == "greedy":
            written = [[words] for words in self._decoder.greedy(context)]
        elif decoding.method == "beam":
            written = self._decoder.beam(context, max(n, decoding.beam_width))
        else:
            rows = torch.arange(len(items), device=batch.labels.device).repeat_interleave(n)
            draws = torch.cat([self._draws(item, n) for item in items]).to(rows.device)
            written = list(sliced(self._decoder.sample(context.rows(rows), draws), n))
        words = self._trained.vocabulary.words
        return [
            [
                Sentence(detokenize(words[w] for w in numbers), LABELS[item.label])
                for numbers in own[:n]
            ]
            for item, own in zip(items, written, strict=True)
        ]

    def _draws(self, item: Item, n: int) -> torch.Tensor:
        """Seeded by the request, so that its batch mates change nothing."""
        photo = b"" if item.features is None else item.features["pooled"].tobytes()
        draw = random.Random(ascii((self._decoding.seed, item.premise, item.label, photo))).random
        return torch.tensor([[draw() for _ in range(_MAX_WORDS)] for _ in range(n)])
