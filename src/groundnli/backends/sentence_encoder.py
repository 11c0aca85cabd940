"""A small model that makes a vector of a sentence."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from more_itertools import chunked
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from groundnli.backends.loading import load_weights, opening_model
from groundnli.runtime.hardware import Compute

_BATCH = 32
_MOST_TOKENS = 128


class SentenceEncoder:
    """It is too small for a shortcut in arithmetic to pay."""

    def __init__(self, name: str, device: torch.device) -> None:
        self._name, self._compute = name, Compute(device)

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """(texts, 2, width): the mean of the tokens' states, and their maximum."""
        tokenizer, model = self._network
        vectors = np.zeros((len(texts), 2, model.config.hidden_size), np.float32)
        for batch in chunked(sorted(range(len(texts)), key=lambda n: len(texts[n])), _BATCH):
            inputs = tokenizer(
                [texts[place] for place in batch],
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                split_special_tokens=True,
                return_tensors="pt",
            ).to(model.device)
            states, real = model(**inputs).last_hidden_state, inputs["attention_mask"][..., None]
            mean = (states * real).sum(1) / real.sum(1)
            most = states.masked_fill(real == 0, -torch.inf).amax(1)
            vectors[batch] = torch.stack([mean, most], 1).cpu().numpy()
        return vectors

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        with opening_model(self._name) as folder:
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            return tokenizer, load_weights(AutoModel, folder, self._compute)
