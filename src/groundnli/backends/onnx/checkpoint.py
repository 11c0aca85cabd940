"""Reading a model's safetensors files with NumPy, one tensor at a time."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open


@dataclass(frozen=True)
class Module:
    """The tensors under one dotted name, as in `model["encoder.layer"]`. They come in float32."""

    files: dict[str, Any]
    """The open file of each of the checkpoint's tensors."""
    prefix: str = ""

    @classmethod
    def of_checkpoint(cls, folder: Path) -> Self:
        names = {"model.safetensors"}
        if not (folder / "model.safetensors").exists():
            index = json.loads((folder / "model.safetensors.index.json").read_bytes())
            names = set(index["weight_map"].values())
        # Not memory-mapped, or the whole file would count towards the process's memory.
        files = [safe_open(folder / name, "numpy", backend="pread") for name in names]
        return cls({tensor: file for file in files for tensor in file.keys()})  # noqa: SIM118

    def __getitem__(self, name: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.files

    @property
    def weight(self) -> NDArray[np.float32]:
        return self._tensor("weight")

    @property
    def bias(self) -> NDArray[np.float32]:
        return self._tensor("bias")

    @property
    def shape(self) -> list[int]:
        """Of the weight, which is not read."""
        return list(self.files[name := f"{self.prefix}weight"].get_slice(name).get_shape())

    def layers(self, count: int) -> list[Self]:
        return [self[str(index)] for index in range(count)]

    def _tensor(self, name: str) -> NDArray[np.float32]:
        if name not in self:
            raise ValueError(f"it has no weights for {self.prefix}{name}")
        return np.asarray(self.files[self.prefix + name].get_tensor(self.prefix + name), np.float32)
