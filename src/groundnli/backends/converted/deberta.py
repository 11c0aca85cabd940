"""Running a converted DeBERTa-v3 classifier."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from groundnli.backends.converted.sessions import Writers, converted

_OF_VERSION_THREE = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "norm_rel_ebd": "layer_norm",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
}


def is_convertible(config: Any) -> bool:
    """Version 3 shares its model type with version 2, which has parts that the graph lacks."""
    return (
        all(getattr(config, key, None) == value for key, value in _OF_VERSION_THREE.items())
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and getattr(config, "position_buckets", 0) > 0
        and not getattr(config, "conv_kernel_size", 0)
        and getattr(config, "embedding_size", config.hidden_size) == config.hidden_size
    )


class ConvertedDeberta:
    def __init__(
        self, name: str, config: Any, weight_bits: int | None, load: Callable[[], Any]
    ) -> None:
        def writers() -> Writers:
            from groundnli.backends.converted.deberta_graph import write_classifier

            return {"classifier": partial(write_classifier, model=load())}

        self._session, self._config = converted(name, weight_bits, writers)["classifier"], config

    def __call__(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """The tokenizer's padded batch -> (pairs, labels) logits"""
        tokens, real = inputs["input_ids"].numpy(), inputs["attention_mask"].numpy()
        places = np.arange(tokens.shape[1])
        buckets = self._buckets(places[:, None] - places)
        feed = {
            "tokens": tokens,
            "padding": np.where(real, 0, -np.inf).astype(np.float32)[:, None, None],
            "near": np.arange(buckets.min(), buckets.max() + 1),
            "distances": buckets - buckets.min(),
        }
        return torch.from_numpy(self._session.run(["logits"], feed)[0])

    def _buckets(self, distances: Any) -> Any:
        """Each near distance has its own, and far ones share them on a logarithmic scale."""
        count, farthest = self._config.position_buckets, self._config.max_relative_positions
        farthest = farthest if farthest > 0 else self._config.max_position_embeddings
        half, far = count // 2, np.maximum(abs(distances), count // 2)
        shared = half + np.ceil(np.log(far / half) / np.log((farthest - 1) / half) * (half - 1))
        signed = np.where(abs(distances) <= half, distances, shared * np.sign(distances))
        return (signed.astype(np.int64) + count).clip(0, 2 * count - 1)
