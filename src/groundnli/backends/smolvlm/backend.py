"""A SmolVLM model that encodes a photo once, whatever is then asked about it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise, product
from typing import TypeVar

import numpy as np
from more_itertools import chunked, flatten, split_into

from groundnli.backends.adapter import Adapter
from groundnli.backends.loading import identity_of, length_error, opening_model
from groundnli.backends.onnx.sessions import conversion_folder, weight_bits
from groundnli.backends.protocols import AdapterLogits, Identity, Query, Weighed
from groundnli.backends.smolvlm.config import is_convertible
from groundnli.backends.smolvlm.model import Continuation, Floats, KVCache, Model
from groundnli.backends.smolvlm.onnx_model import OnnxModel
from groundnli.backends.smolvlm.prefix_cache import PrefixCache
from groundnli.backends.smolvlm.processor import Processor
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Photo
from groundnli.formats.photos import blank_photo
from groundnli.runtime.hardware import Compute, require_torch
from groundnli.runtime.hub import PINNED, PROCESSOR, model_config
from groundnli.runtime.processes import PerProcess

_DESCRIPTION_TOKENS = 32
_TOP_K = 20

Answer = TypeVar("Answer")


class SmolVLM(PerProcess):
    """It has every ability in `protocols`. Its weights load when they are first needed.

    `lead` is how most questions begin, which is read once with each photo.
    """

    def __init__(self, name: str, compute: Compute, lead: str) -> None:
        self._name, self._preferred, self._lead = name, compute, lead
        # A batch of photos keeps a GPU busy. A CPU is busy with one.
        self.photo_batch_size = 1 if compute.device == "cpu" else 8

    @property
    def identity(self) -> Identity:
        return identity_of(self._name, self._compute)

    def get_ready(self) -> None:
        """Open the model in a thread. Not if it needs converting, which Ctrl-C could not stop."""
        if (
            self._compute.runtime == "onnx"
            and "_model" not in vars(self)
            and conversion_folder(self._name, weight_bits(self._compute)).is_dir()
        ):
            _ = self._loading

    def length_problem(self, text: str) -> GroundnliError | None:
        return length_error(len(self._processor.encode(text)))

    def margins(self, queries: Sequence[Query]) -> Iterator[list[float] | GroundnliError]:
        return self._each(queries, lambda query: list(map(self._margin, self._states(query))))

    def states(
        self, queries: Sequence[Query], depth: float
    ) -> Iterator[list[Floats] | GroundnliError]:
        return self._each(queries, partial(self._states, depth=depth))

    def weigh(self, queries: Sequence[Query], request: str) -> Iterator[Weighed | GroundnliError]:
        return self._each(queries, partial(self._weigh, request=request))

    def adapter_logits(
        self, queries: Sequence[Query], adapter: Adapter
    ) -> Iterator[list[AdapterLogits] | GroundnliError]:
        return self._each(queries, partial(self._adapter_logits, adapter=adapter))

    def image_tokens(self, photos: Sequence[Photo], side: int) -> Floats:
        """(photos, tokens, width): what the language model gets of each, for training on."""
        return self._model.image_tokens(np.stack([self._processor.pixels(p, side) for p in photos]))

    def describe(self, photo: Photo, request: str, count: int = 1, seed: int = 0) -> list[str]:
        cache = self._before_answer(photo, None, request)
        random = np.random.default_rng(seed % 2**64)
        ids = np.full((count, 1), self._processor.answer_prompt[-1])
        for _ in range(_DESCRIPTION_TOKENS):
            cache, states = self._model.extend(cache, ids[:, -1:])
            ids = np.column_stack([ids, _next_tokens(self._model.logits(states), random)])
            texts = [self._processor.decode(row).replace("<", ".") for row in ids[:, 1:].tolist()]
            if all("." in text for text in texts):
                break
        # One that ran out of tokens is cut back to its last whole clause.
        ends = [text.partition(".")[0] if "." in text else text.rsplit(",", 1)[0] for text in texts]
        return [" ".join(text.split()) + "." for text in ends]

    @cached_property
    def _compute(self) -> Compute:
        has_graphs = self._name in PINNED or is_convertible(model_config(self._name))
        return self._preferred if has_graphs else self._preferred.in_torch

    @cached_property
    def _processor(self) -> Processor:
        with opening_model(self._name, PROCESSOR) as folder:
            return Processor(folder, self._lead)

    @cached_property
    def _loading(self) -> Future[Model]:
        return ThreadPoolExecutor(1).submit(self._load)

    @cached_property
    def _model(self) -> Model:
        loading: Future[Model] | None = vars(self).pop("_loading", None)
        return loading.result() if loading else self._load()

    def _load(self) -> Model:
        yes_no = [self._processor.encode(word)[0] for word in (" Yes", " No")]
        with opening_model(self._name, PROCESSOR) as folder:
            if self._compute.runtime == "onnx":
                blank = self._processor.pixels(blank_photo())
                return OnnxModel(self._name, folder, weight_bits(self._compute), yes_no, blank)
            require_torch(f"The model {self._name}")
            from groundnli.backends.smolvlm.torch_model import TorchModel

            return TorchModel(folder, self._compute, yes_no)

    @cached_property
    def _prefixes(self) -> PrefixCache:
        return PrefixCache(self._model, self._processor)

    def _each(
        self, queries: Sequence[Query], answer: Callable[[Query], Answer]
    ) -> Iterator[Answer | GroundnliError]:
        for batch, next_batch in pairwise([*chunked(queries, self.photo_batch_size), []]):
            side = batch[0].side
            self._prefixes.prefetch([query.photo for query in (*batch, *next_batch)], side)
            if len(batch) > 1:
                with suppress(PhotoError):  # It is reported when its own turn comes.
                    self._prefixes.encode([query.photo for query in batch], side)
            for query in batch:
                try:
                    yield answer(query)
                except PhotoError as error:
                    yield error

    def _states(self, query: Query, depth: float = 1) -> list[Floats]:
        return [states[-1] for states in self._model.hidden_states(self._questions(query), depth)]

    def _weigh(self, query: Query, request: str) -> Weighed:
        """All in one call, since a short pass spends most of its time fetching the weights."""
        processor = self._processor
        captions = [[processor.encode(f" {word}") for word in words] for words in query.captions]
        inputs = [[processor.answer_prompt[-1], *flatten(words)][:-1] for words in captions]
        questions = self._questions(query)
        photos = [(query.photo, query.side), (blank_photo(), None)] if captions else []
        caches = [self._before_answer(photo, side, request) for photo, side in photos]
        states = self._model.hidden_states([*questions, *product(caches, inputs)])
        answers, with_photo, with_blank = split_into(states, [len(questions), len(captions), None])
        return Weighed(
            [self._margin(rows[-1]) for rows in answers],
            list(map(self._word_logprobs, captions, with_photo)),
            list(map(self._word_logprobs, captions, with_blank)),
        )

    def _questions(self, query: Query) -> list[Continuation]:
        prompts = list(map(self._prompt, query.questions))
        return self._prefixes.continuations(query.photo, query.side, prompts)

    def _adapter_logits(self, query: Query, adapter: Adapter) -> list[AdapterLogits]:
        cache = self._prefixes.after(query.photo, query.side, self._processor.lead)
        claims = list(map(self._processor.claim_tokens, query.captions))
        states = self._model.adapted_states([(cache, ids) for ids, _ in claims], adapter)
        return [
            AdapterLogits(float(logits[-1, 0]), logits[word_ends, 1].tolist())
            for (_, word_ends), logits in zip(claims, map(adapter.logits, states), strict=True)
        ]

    def _before_answer(self, photo: Photo, side: int | None, request: str) -> KVCache:
        """Up to the prompt's last token, whose state predicts the first word."""
        return self._prefixes.after(photo, side, self._prompt(request)[:-1])

    def _prompt(self, request: str) -> list[int]:
        return self._processor.encode(request) + self._processor.answer_prompt

    def _margin(self, state: Floats) -> float:
        return float(state @ self._model.yes_minus_no)

    def _word_logprobs(self, words: list[list[int]], states: Floats) -> list[float]:
        logprobs = self._model.logprobs(states, list(flatten(words)))
        return [sum(word) for word in split_into(logprobs.tolist(), map(len, words))]


def _next_tokens(logits: Floats, random: np.random.Generator) -> list[int]:
    """Greedy for the first row, and top-k sampling for the others, by the Gumbel-max trick."""
    top = logits.argpartition(-_TOP_K)[:, -_TOP_K:]
    top.sort()  # So that a seed gives the same draws on every processor.
    noise = random.gumbel(size=top.shape)
    noise[0] = 0
    chosen = (np.take_along_axis(logits, top, 1) + noise).argmax(1)
    return list(top[np.arange(len(top)), chosen])
