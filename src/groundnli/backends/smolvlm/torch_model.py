"""A SmolVLM model in torch: for GPUs, and for variants that have no ONNX graph."""

from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from transformers import AutoModelForImageTextToText

from groundnli.backends.adapter import Adapter
from groundnli.backends.smolvlm.config import TextConfig
from groundnli.backends.smolvlm.model import Continuation, Floats, KVCache
from groundnli.backends.smolvlm.packing import PACKED_ATTENTION, packed_hidden_states
from groundnli.backends.smolvlm.resampling import shrinking, stretching
from groundnli.backends.smolvlm.torch_lora import with_lora
from groundnli.backends.torch_loading import load_model
from groundnli.runtime.hardware import Compute


class TorchModel:
    def __init__(self, folder: Path, compute: Compute, yes_no: Sequence[int]) -> None:
        model = load_model(AutoModelForImageTextToText, folder, compute)
        self._body, self._head = model.model, model.lm_head
        self._body.text_model.set_attn_implementation(PACKED_ATTENTION)
        text = TextConfig(num_hidden_layers=len(self._body.text_model.layers))
        self._adapted_depth = text.adapted_layers.stop / text.num_hidden_layers
        yes, no = _array(self._head.weight[list(yes_no)])
        self.yes_minus_no: Floats = yes - no

    @torch.inference_mode()
    def image_tokens(self, pixels: Floats) -> Floats:
        return _array(self._image_tokens(pixels))

    @torch.inference_mode()
    def prefill(self, ids: list[int], pixels: Floats) -> list[KVCache]:
        embedded = embed_prompt(self._body, ids, self._image_tokens(pixels))
        together = self._body.text_model(inputs_embeds=embedded, use_cache=True).cache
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
    def adapted_states(self, texts: Sequence[Continuation], adapter: Adapter) -> list[Floats]:
        model, device = self._body.text_model, self._head.weight.device
        with with_lora(model.layers, _on_device(adapter, device)):
            return self.hidden_states(texts, self._adapted_depth)

    @torch.inference_mode()
    def logits(self, states: Floats) -> Floats:
        return _array(self._logits(states))

    @torch.inference_mode()
    def logprobs(self, states: Floats, ids: list[int]) -> Floats:
        chosen = (self._tensor(states) * self._head.weight[ids].float()).sum(-1)
        return _array(chosen - self._logits(states).logsumexp(-1))

    def _image_tokens(self, pixels: Floats) -> Tensor:
        tower = self._body.vision_model
        embeddings, dtype = tower.embeddings, self._head.weight.dtype
        x = embeddings.patch_embedding(self._tensor(pixels).to(dtype))
        across, full = x.shape[-1], embeddings.num_patches_per_side

        def resized(grids: Tensor, resampling: Floats) -> Tensor:
            """(photos, old * old, width) -> (photos, new * new, width)"""
            matrix, old = self._tensor(resampling).to(dtype), resampling.shape[1]
            rows = (matrix @ grids.reshape(len(grids), old, -1)).unflatten(2, (old, -1))
            return torch.flatten(matrix @ rows, 1, 2)

        positions = resized(embeddings.position_embedding.weight[None], shrinking(full, across))
        x = tower.encoder(inputs_embeds=x.flatten(2).mT + positions).last_hidden_state
        x = resized(tower.post_layernorm(x), stretching(full, across))
        tokens: Tensor = self._body.connector(x)
        return tokens

    def _logits(self, states: Floats) -> Tensor:
        logits: Tensor = self._head(self._tensor(states).to(self._head.weight.dtype)).float()
        return logits

    def _tensor(self, array: ArrayLike) -> Tensor:
        return torch.as_tensor(array, device=self._head.weight.device)


def embed_prompt(body: Any, ids: list[int], image_tokens: Tensor) -> Tensor:
    """(photos, tokens, width): the same prompt for each photo, with its tokens in their place."""
    prompts = torch.tensor([ids] * len(image_tokens), device=image_tokens.device)
    embedded: Tensor = body.text_model.embed_tokens(prompts)
    embedded[prompts == body.image_token_id] = image_tokens.flatten(0, 1).to(embedded.dtype)
    return embedded


@lru_cache(maxsize=2)
def _on_device(adapter: Adapter, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in adapter.tensors.items()}


def _array(tensor: Tensor) -> Floats:
    return tensor.float().numpy(force=True)
