"""A trained adapter for a SmolVLM model: LoRA factors, and two linear heads.

The factors act only on a claim's own tokens, as in activated LoRA (Greenewald et al. 2025). So the
photo is read by the untouched model, and one KV cache serves it with and without the adapter.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from groundnli.core.errors import GroundnliError, first_line
from groundnli.runtime.files import replacing

LINEAR_MAPS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "out": ("self_attn.o_proj",),
    "gate_up": ("mlp.gate_proj", "mlp.up_proj"),
    "down": ("mlp.down_proj",),
}
"""The maps of a layer that get factors, grouped by the input that they share."""


class AdapterInfo(BaseModel):
    format: Literal[1] = 1
    model: str
    revision: str | None
    side: int
    """In pixels, of the photos that it was trained on."""


@dataclass(frozen=True, eq=False)
class Adapter:
    info: AdapterInfo
    tensors: Mapping[str, NDArray[Any]]
    """`LAYER.MAP.a`: (inputs, rank). `LAYER.MAP.b`: (rank, outputs). `heads`: (width + 1, 2)."""

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                info = AdapterInfo.model_validate_json((file.metadata() or {}).get("info", ""))
                return cls(info, {name: file.get_tensor(name) for name in sorted(file.keys())})
        except (OSError, ValueError, SafetensorError) as error:
            raise GroundnliError(
                f"{path} is not an adapter that this version reads ({first_line(error)})."
            ) from None

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self._bytes())

    @cached_property
    def digest(self) -> str:
        return sha256(self._bytes()).hexdigest()[:12]

    def logits(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        """(tokens, width) -> (tokens, 2): log-odds that the claim is true, and that the word is."""
        heads = self.tensors["heads"]
        normed = states / np.sqrt(np.mean(states**2, axis=-1, keepdims=True))
        return np.asarray(normed @ heads[:-1] + heads[-1])

    def _bytes(self) -> bytes:
        return save(dict(self.tensors), {"info": self.info.model_dump_json()})
