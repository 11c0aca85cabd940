"""A SmolVLM model in torch: for GPUs, and for variants that have no ONNX graph."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from transformers import AutoModelForImageTextToText

from groundnli.backends.smolvlm.model import Continuation, Floats, KVCache
from groundnli.backends.smolvlm.packing import PACKED_ATTENTION, packed_hidden_states
from groundnli.backends.torch_loading import load_model
from groundnli.runtime.hardware import Compute


class TorchModel:
    def __init__(self, folder: Path, compute: Compute, yes_no: Sequence[int]) -> None:
        model = load_model(AutoModelForImageTextToText, folder, compute)
        self._body, self._head = model.model, model.lm_head
        self._body.text_model.set_attn_implementation(PACKED_ATTENTION)
        yes, no = _array(self._head.weight[list(yes_no)])
        self.yes_minus_no: Floats = yes - no

    @torch.inference_mode()
    def prefill(self, ids: list[int], pixels: Floats) -> list[KVCache]:
        together = self._body(
            input_ids=self._tensor([ids] * len(pixels)),
            pixel_values=self._tensor(pixels[:, None]),
            use_cache=True,
        ).cache
        caches = [deepcopy(together) for _ in pixels]
        for index, cache in enumerate(caches):
            cache.batch_select_indices(self._tensor([index]))
        return caches

    @torch.inference_mode()
    def crop(self, cache: KVCache, tokens: int) -> KVCache:
        cache = deepcopy(cache)
        cache.crop(-tokens)
        return cache

    @torch.inference_mode()
    def extend(self, cache: KVCache, ids: NDArray[np.int64]) -> tuple[KVCache, Floats]:
        cache = deepcopy(cache)
        cache.batch_repeat_interleave(len(ids) // len(cache.layers[0].keys))
        output = self._body.text_model(input_ids=self._tensor(ids), cache=cache, use_cache=True)
        return cache, _array(output[0][:, -1])

    @torch.inference_mode()
    def hidden_states(self, texts: Sequence[Continuation], depth: float = 1) -> list[Floats]:
        return list(map(_array, packed_hidden_states(self._body.text_model, texts, depth)))

    @torch.inference_mode()
    def logits(self, states: Floats) -> Floats:
        return _array(self._logits(states))

    @torch.inference_mode()
    def logprobs(self, states: Floats, ids: list[int]) -> Floats:
        chosen = (self._tensor(states) * self._head.weight[ids].float()).sum(-1)
        return _array(chosen - self._logits(states).logsumexp(-1))

    def _logits(self, states: Floats) -> Tensor:
        logits: Tensor = self._head(self._tensor(states).to(self._head.weight.dtype)).float()
        return logits

    def _tensor(self, array: ArrayLike) -> Tensor:
        return torch.as_tensor(array, device=self._head.weight.device)


def _array(tensor: Tensor) -> Floats:
    return tensor.float().numpy(force=True)
