"""Half-precision feature vectors on disk, memory-mapped and safe to interrupt.

A row counts once its key is in `keys.txt`, and keys are written after their rows.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from groundnli.core.errors import GroundnliError
from groundnli.runtime.files import cache_folder, text_hash, write_json

FORMAT = 1

Features = np.void
"""Named float16 arrays, such as `features["pooled"]`. Those from a store are read lazily."""


def as_features(**arrays: NDArray[Any]) -> list[Features]:
    """Arrays that have a row for each item -> the features of each item."""
    layout = _layout({name: array.shape[1:] for name, array in arrays.items()})
    rows = np.empty(len(next(iter(arrays.values()))), layout)
    largest = np.finfo(np.float16).max
    for name, array in arrays.items():
        rows[name] = array.clip(-largest, largest)
    return list(rows)


class FeatureStore:
    def __init__(self, maker: str, root: Path | None = None) -> None:
        """`maker` names the model behind the features. Each has a folder of its own."""
        readable = re.sub(r"[^\w.-]+", "-", maker)[-60:].strip("-")
        self.folder = (root or cache_folder() / "features") / f"{readable}-{text_hash(maker)[:8]}"
        self._maker = maker
        self._places: dict[str, int] = {}
        self._keys_read = 0
        self._rows: NDArray[Any] = np.empty(0)
        self._catch_up()

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Features:
        features: Features = self._rows[self._places[key]]
        return features

    def add(self, features: Mapping[str, Features]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            self._catch_up()
            new = {key: row for key, row in features.items() if key not in self}
            if not new:
                return
            rows = np.stack(list(new.values()))
            if not self._places:
                shapes = {name: rows[name].shape[1:] for name in rows.dtype.names or ()}
                description = {"format": FORMAT, "maker": self._maker, "shapes": shapes}
                write_json(self.folder / "store.json", description)
            _append(self.folder / "rows.f16", len(self) * rows.itemsize, rows.tobytes())
            keys = "".join(f"{key}\n" for key in new).encode()
            _append(self.folder / "keys.txt", self._keys_read, keys)
            self._catch_up()

    def _catch_up(self) -> None:
        """Take in the rows that this or another process has added."""
        if not (self.folder / "keys.txt").exists():
            return
        with (self.folder / "keys.txt").open("rb") as file:
            file.seek(self._keys_read)
            lines = [line for line in file if line.endswith(b"\n")]
        if not lines:
            return
        self._keys_read += sum(map(len, lines))
        self._places |= {line[:-1].decode(): n for n, line in enumerate(lines, len(self))}
        try:
            description = json.loads((self.folder / "store.json").read_bytes())
            if description["format"] > FORMAT:
                raise GroundnliError(f"{self.folder} was written by a later groundnli. Upgrade it.")
            layout = _layout(description["shapes"])
            self._rows = np.memmap(self.folder / "rows.f16", layout, "r", shape=len(self))
        except (OSError, ValueError, KeyError):
            raise GroundnliError(
                f"The feature store {self.folder} is damaged. Delete it, and it is made again."
            ) from None


def _layout(shapes: Mapping[str, Any]) -> np.dtype[np.void]:
    return np.dtype([(name, "<f2", tuple(shape)) for name, shape in shapes.items()])


def _append(path: Path, sound_bytes: int, content: bytes) -> None:
    with path.open("ab") as file:
        if file.tell() > sound_bytes:
            file.truncate(sound_bytes)  # What an interrupted write left.
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
