"""Text models in torch: for GPUs, and for classifiers that have no ONNX graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from groundnli.backends.torch_loading import from_pretrained, load_model, no_hub_kernels
from groundnli.runtime.hardware import Compute


class TorchClassifier:
    def __init__(self, folder: Path, compute: Compute) -> None:
        self._tokenizer = from_pretrained(AutoTokenizer, folder)
        self.special_tokens: list[str] = self._tokenizer.all_special_tokens
        self._model = model = load_model(AutoModelForSequenceClassification, folder, compute)
        if model.config.model_type == "deberta-v2" and model.config.relative_attention:
            for layer in model.base_model.encoder.layer:
                layer.attention.self.register_forward_pre_hook(_trim_distances, with_kwargs=True)

    def tokenize(self, premise: str, claim: str) -> Mapping[str, list[int]]:
        return dict(self._tokenizer(premise, claim, verbose=False))

    @torch.inference_mode()
    @no_hub_kernels()
    def logits(self, pairs: Sequence[Mapping[str, list[int]]]) -> NDArray[np.float32]:
        inputs = self._tokenizer.pad(list(pairs), return_tensors="pt").to(self._model.device)
        return np.asarray(self._model(**inputs).logits.float().cpu())


class TorchEncoder:
    def __init__(self, folder: Path, compute: Compute) -> None:
        self._model = load_model(AutoModel, folder, compute)

    @torch.inference_mode()
    def __call__(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
        """ids, mask: (texts, longest) -> the last hidden states: (texts, longest, width)"""
        inputs = (torch.from_numpy(array).to(self._model.device) for array in (ids, mask))
        return np.asarray(self._model(*inputs).last_hidden_state.cpu())


def _trim_distances(attention: Any, args: Any, kwargs: dict[str, Any]) -> None:
    """DeBERTa scores each token against 512 distances, though a short text has only a few."""
    distances = kwargs["rel_embeddings"]
    middle = len(distances) // 2
    attention.pos_ebd_size = reach = min(args[0].shape[1], middle)
    kwargs["rel_embeddings"] = distances[middle - reach : middle + reach]
