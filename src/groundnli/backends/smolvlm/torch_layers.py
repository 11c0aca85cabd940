"""A SmolVLM model's weights in plain torch: for GPUs, other processors and full precision."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor

from groundnli.backends.smolvlm.layers import Opening, yes_less_no
from groundnli.backends.smolvlm.packing import PACKED_ATTENTION, read_packed


class TorchLayers:
    def __init__(self, model: Any, answers: Sequence[int]) -> None:
        self._body, self._output, self._device = model.model, model.lm_head, model.device
        self._body.text_model.set_attn_implementation(PACKED_ATTENTION)
        self.yes_less_no = yes_less_no(model, answers)

    def read_photos(self, inputs: Any) -> list[Opening]:
        together = self._body(**inputs.to(self._device), use_cache=True).cache
        openings = [deepcopy(together) for _ in inputs["input_ids"]]
        for place, opening in enumerate(openings):
            opening.batch_select_indices(torch.tensor([place], device=self._device))
        return openings

    def shortened(self, opening: Opening, tokens: int) -> Opening:
        cache = deepcopy(opening)
        cache.crop(-tokens)
        return cache

    def extended(self, opening: Opening, rows: Tensor) -> tuple[Opening, Tensor]:
        cache = deepcopy(opening)
        cache.batch_repeat_interleave(len(rows) // len(cache.layers[0].keys))
        read = self._body.text_model(input_ids=rows.to(self._device), cache=cache, use_cache=True)
        return cache, read[0][:, -1]

    def read(self, texts: Sequence[tuple[Opening, list[int]]], depth: float = 1) -> list[Tensor]:
        return read_packed(self._body.text_model, texts, depth)

    def logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self._output(states).float()
        return logits

    def log_probabilities(self, states: Tensor, tokens: list[int]) -> Tensor:
        chosen: Tensor = (states.float() * self._output.weight[tokens].float()).sum(-1)
        return chosen - self.logits(states).logsumexp(-1)
