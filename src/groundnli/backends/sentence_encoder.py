"""Sentence embeddings from a small BERT model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from groundnli.backends.batching import length_batches, pad
from groundnli.backends.loading import load_tokenizer, opening_model, read_json
from groundnli.backends.onnx.bert import OnnxBert
from groundnli.runtime.hardware import Compute
from groundnli.runtime.processes import PerProcess

_BATCH_TOKENS = 1024
_MAX_TOKENS = 128


class SentenceEncoder(PerProcess):
    """It always runs in float32, being too small for lower precision to pay."""

    def __init__(self, name: str, device: str) -> None:
        self._name, self._device = name, device

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, 2, width): the mean of the tokens' states, and their maximum."""
        tokenizer, model, width = self._loaded
        tokens = [tokenizer.encode(text).ids for text in texts]
        vectors = np.zeros((len(texts), 2, width), np.float32)
        for batch in length_batches(range(len(texts)), list(map(len, tokens)), _BATCH_TOKENS):
            ids, mask = pad([tokens[index] for index in batch])
            states, real = model(ids, mask), mask[..., None]
            vectors[batch, 0] = states.mean(1, where=real)
            vectors[batch, 1] = states.max(1, where=real, initial=-np.inf)
        return vectors

    @cached_property
    def _loaded(self) -> tuple[Tokenizer, Callable[..., Any], int]:
        with opening_model(self._name) as folder:
            tokenizer = load_tokenizer(folder)
            tokenizer.enable_truncation(_MAX_TOKENS)
            tokenizer.encode_special_tokens = True  # "[SEP]" in a text is only text.
            width = read_json(folder / "config.json")["hidden_size"]
            if self._device == "cpu":
                return tokenizer, OnnxBert(self._name, folder), width
            from groundnli.backends.torch_text import TorchEncoder

            return tokenizer, TorchEncoder(folder, Compute(self._device)), width
