"""A SmolVLM model that encodes a photo once, whatever is then asked about it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise, product
from typing import TypeVar

import torch
from more_itertools import chunked, flatten, split_into
from torch import Tensor

from groundnli.backends.converted.sessions import open_ahead
from groundnli.backends.loading import identity_of, too_long
from groundnli.backends.protocols import Identity, Query, Weighed
from groundnli.backends.smolvlm.layers import Opening
from groundnli.backends.smolvlm.network import Network
from groundnli.backends.smolvlm.openings import Openings
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Photo
from groundnli.formats.photos import blank_photo
from groundnli.runtime.hardware import Compute

_DESCRIPTION_TOKENS = 32

Answer = TypeVar("Answer")


class SmolVLM:
    """It has every ability in `protocols`. Its weights load when they are first needed."""

    def __init__(self, name: str, compute: Compute, lead: str) -> None:
        self._name, self._compute, self._lead = name, compute, lead
        # A batch of photos keeps a GPU busy. A CPU is busy with one.
        self.photos_at_once = 1 if compute.device.type == "cpu" else 8

    @property
    def identity(self) -> Identity:
        return identity_of(self._name, self._compute)

    def get_ready(self) -> None:
        if self._compute.weight_bits and "_network" not in vars(self):
            open_ahead(self._name, self._compute.weight_bits)

    def length_problem(self, text: str) -> GroundnliError | None:
        return too_long(len(self._network.tokens(text)))

    def margins(self, queries: Sequence[Query]) -> Iterator[list[float] | GroundnliError]:
        return self._each(queries, lambda query: list(map(self._margin, self._states(query))))

    def states(
        self, queries: Sequence[Query], depth: float
    ) -> Iterator[list[Tensor] | GroundnliError]:
        return self._each(queries, partial(self._states, depth=depth))

    def weigh(self, queries: Sequence[Query], request: str) -> Iterator[Weighed | GroundnliError]:
        return self._each(queries, partial(self._weigh, request=request))

    @torch.inference_mode()
    def describe(self, photo: Photo, request: str, count: int = 1, seed: int = 0) -> list[str]:
        network = self._network
        opening = self._answering(photo, request)
        draws = torch.Generator().manual_seed(seed)
        written = torch.full((count, 1), network.before_answer[-1])
        for _ in range(_DESCRIPTION_TOKENS):
            opening, states = network.layers.extended(opening, written[:, -1:])
            logits, tokens = network.layers.logits(states).cpu().topk(20)
            ranks = torch.multinomial(logits.softmax(-1), 1, generator=draws)
            ranks[0] = 0
            written = torch.cat([written, tokens.gather(1, ranks)], dim=1)
            texts = [t.replace("<", ".") for t in network.tokenizer.batch_decode(written[:, 1:])]
            if all("." in text for text in texts):
                break
        # One that ran out of tokens is cut back to its last whole clause.
        ends = [text.partition(".")[0] if "." in text else text.rsplit(",", 1)[0] for text in texts]
        return [" ".join(text.split()) + "." for text in ends]

    @cached_property
    def _network(self) -> Network:
        return Network(self._name, self._compute)

    @cached_property
    def _openings(self) -> Openings:
        return Openings(self._network, self._lead)

    def _each(
        self, queries: Sequence[Query], answer: Callable[[Query], Answer]
    ) -> Iterator[Answer | GroundnliError]:
        infer = torch.inference_mode()
        for batch, coming in pairwise([*chunked(queries, self.photos_at_once), []]):
            self._openings.expect([query.photo for query in (*batch, *coming)])
            if len(batch) > 1:
                with suppress(PhotoError):  # It is reported when its own turn comes.
                    infer(self._openings.encode)([query.photo for query in batch])
            for query in batch:
                try:
                    yield infer(answer)(query)
                except PhotoError as error:
                    yield error

    def _states(self, query: Query, depth: float = 1) -> list[Tensor]:
        rows = self._network.layers.read(self._questions(query), depth)
        return [row[-1].float() for row in rows]

    def _weigh(self, query: Query, request: str) -> Weighed:
        """All in one call, since a short pass spends most of its time fetching the weights."""
        network = self._network
        pieces = [[network.tokens(f" {word}") for word in words] for words in query.captions]
        tokens = [[network.before_answer[-1], *flatten(words)][:-1] for words in pieces]
        questions = self._questions(query)
        openings = [self._answering(photo, request) for photo in (query.photo, blank_photo())]
        states = network.layers.read([*questions, *product(openings, tokens)])
        answers, seeing, blind = split_into(states, [len(questions), len(pieces), None])
        return Weighed(
            [self._margin(rows[-1].float()) for rows in answers],
            list(map(self._word_likelihoods, pieces, seeing)),
            list(map(self._word_likelihoods, pieces, blind)),
        )

    def _questions(self, query: Query) -> list[tuple[Opening, list[int]]]:
        texts = [self._network.tokens(q) + self._network.before_answer for q in query.questions]
        return self._openings.continuations(query.photo, texts)

    def _answering(self, photo: Photo, request: str) -> Opening:
        """Up to the last token before the answer, whose state foretells the first word."""
        prompt = self._network.tokens(request) + self._network.before_answer
        return self._openings.after(photo, prompt[:-1])

    def _margin(self, state: Tensor) -> float:
        return float(state @ self._network.layers.yes_less_no)

    def _word_likelihoods(self, words: list[list[int]], states: Tensor) -> list[float]:
        tokens = self._network.layers.log_probabilities(states, list(flatten(words)))
        return [sum(word) for word in split_into(tokens.tolist(), map(len, words))]
