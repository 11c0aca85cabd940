"""A DeBERTa-v3 classifier in ONNX Runtime."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import normalizers

from groundnli.backends.batching import pad
from groundnli.backends.loading import load_tokenizer, read_json
from groundnli.backends.onnx.sessions import Builders, load_sessions, weight_bits
from groundnli.runtime.hardware import Compute

_DEFAULTS: dict[str, Any] = {
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "type_vocab_size": 0,
    "layer_norm_eps": 1e-7,
    "max_position_embeddings": 512,
    "max_relative_positions": -1,
}
"""Those of transformers, which a config.json may leave out."""
_VERSION_THREE = {
    "model_type": "deberta-v2",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "norm_rel_ebd": "layer_norm",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "quantization_config": None,
}


def is_convertible(config: dict[str, Any]) -> bool:
    """Version 3 shares its model type with version 2, which has parts that the graph lacks."""
    config = _DEFAULTS | config
    return (
        all(config.get(key) == value for key, value in _VERSION_THREE.items())
        and all(kind in (config.get("pos_att_type") or ()) for kind in ("c2p", "p2c"))
        and config.get("position_buckets", 0) > 0
        and not config.get("conv_kernel_size")
        and config.get("embedding_size") in (None, config.get("hidden_size"))
    )


class OnnxDeberta:
    def __init__(self, name: str, folder: Path, compute: Compute) -> None:
        self._config = _DEFAULTS | read_json(folder / "config.json")

        def builders() -> Builders:
            from groundnli.backends.onnx.checkpoint import Module
            from groundnli.backends.onnx.encoder_graphs import deberta_classifier

            model = Module.of_checkpoint(folder)
            return {"classifier": partial(deberta_classifier, model=model, config=self._config)}

        self._tokenizer = tokenizer = load_tokenizer(folder)
        # As in transformers: a last character that is normalized to a space makes no token.
        strip = normalizers.Strip(left=False)
        tokenizer.normalizer = normalizers.Sequence([*filter(None, [tokenizer.normalizer]), strip])
        added = tokenizer.get_added_tokens_decoder().values()
        self.special_tokens: list[str] = [token.content for token in added if token.special]
        self._session = load_sessions(name, weight_bits(compute), builders)["classifier"]

    def tokenize(self, premise: str, claim: str) -> Mapping[str, list[int]]:
        return {"input_ids": self._tokenizer.encode(premise, claim).ids}

    def logits(self, pairs: Sequence[Mapping[str, list[int]]]) -> NDArray[np.float32]:
        ids, mask = pad([pair["input_ids"] for pair in pairs])
        positions = np.arange(ids.shape[1])
        buckets = self._buckets(positions[:, None] - positions)
        feed = {
            "ids": ids,
            "padding_bias": np.where(mask, 0, -np.inf).astype(np.float32)[:, None, None],
            "used_buckets": np.arange(buckets.min(), buckets.max() + 1),
            "bucket_indices": buckets - buckets.min(),
        }
        return np.asarray(self._session.run(["logits"], feed)[0])

    def _buckets(self, distances: Any) -> Any:
        """Each near distance has its own, and far ones share them on a logarithmic scale."""
        count, farthest = self._config["position_buckets"], self._config["max_relative_positions"]
        farthest = farthest if farthest > 0 else self._config["max_position_embeddings"]
        half, far = count // 2, np.maximum(abs(distances), count // 2)
        shared = half + np.ceil(np.log(far / half) / np.log((farthest - 1) / half) * (half - 1))
        signed = np.where(abs(distances) <= half, distances, shared * np.sign(distances))
        return (signed.astype(np.int64) + count).clip(0, 2 * count - 1)
