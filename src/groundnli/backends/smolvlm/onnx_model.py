"""A SmolVLM model in ONNX Runtime.

A KV cache is an array: (keys and values of each layer, batch, tokens, width).
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from groundnli.backends.batching import length_batches, pad
from groundnli.backends.loading import read_json
from groundnli.backends.onnx.sessions import Builders, conversion_folder, load_sessions
from groundnli.backends.smolvlm.config import Config
from groundnli.backends.smolvlm.model import Continuation, Floats, KVCache
from groundnli.core.errors import GroundnliError
from groundnli.runtime.files import replacing, text_hash

_BATCH_TOKENS = 512
_BATCH_TEXTS = 16


class OnnxModel:
    def __init__(
        self, name: str, folder: Path, bits: int | None, yes_no: Sequence[int], blank: Floats
    ) -> None:
        """`blank` is the pixels of the blank photo."""
        config = Config(**read_json(folder / "config.json"))

        def builders() -> Builders:
            from groundnli.backends.onnx import smolvlm_graphs

            return smolvlm_graphs.builders(folder, config, yes_no)

        self._sessions = load_sessions(name, bits, builders)
        self._conversion, self._blank = conversion_folder(name, bits), blank
        text, self._image_token = config.text_config, config.image_token_id
        kv_width = text.kv_heads * text.head_width
        self._empty_cache = np.zeros((2 * text.num_hidden_layers, 1, 0, kv_width), np.float32)
        self._no_image = np.zeros((0, text.hidden_size), np.float32)
        self.yes_minus_no = self._head("yes_minus_no", np.ones((1, text.hidden_size), np.float32))

    def prefill(self, ids: list[int], pixels: Floats) -> list[KVCache]:
        return [
            self._blank_cache(ids)
            if np.array_equal(photo, self._blank)
            else self._prefill(ids, photo)
            for photo in pixels
        ]

    def crop(self, cache: KVCache, tokens: int) -> KVCache:
        return cache[:, :, :-tokens]

    def extend(self, cache: KVCache, ids: NDArray[np.int64]) -> tuple[KVCache, Floats]:
        states, new = self._forward(cache, ids.tolist())
        past = np.broadcast_to(cache, (len(cache), len(ids), *cache.shape[2:]))
        longer = np.concatenate([past, new.reshape(len(new), *ids.shape, -1)], axis=2)
        return longer, states[-1].reshape(*ids.shape, -1)[:, -1].copy()

    def hidden_states(self, texts: Sequence[Continuation], depth: float = 1) -> list[Floats]:
        results: dict[int, Floats] = {}
        for batch in _batches(texts):
            ids = [texts[index][1] for index in batch]
            states, _ = self._forward(texts[batch[0]][0], ids)
            # A copy, so that the other layers' states can be freed.
            chosen = states[round(depth * (len(states) - 1))].copy()
            ends = np.cumsum(list(map(len, ids)))
            results.update(zip(batch, np.split(chosen, ends[:-1]), strict=True))
        return [results[index] for index in range(len(texts))]

    def logits(self, states: Floats) -> Floats:
        return self._head("logits", states)

    def logprobs(self, states: Floats, ids: list[int]) -> Floats:
        return self._head("logprobs", states)[np.arange(len(ids)), ids]

    def _prefill(self, ids: list[int], pixels: Floats) -> KVCache:
        (features,) = self._sessions["vision"].run(["image_features"], {"pixels": pixels})
        return self._forward(self._empty_cache, [ids], features)[1][:, None]

    def _blank_cache(self, ids: list[int]) -> KVCache:
        """Every process needs it, so it is kept on disk: a quarter of the first verdict's time."""
        file = (
            self._conversion / f"blank-{text_hash(repr((ids, self._blank[:, 0, 0].tolist())))}.npy"
        )
        with suppress(OSError, ValueError, EOFError):
            return np.load(file, allow_pickle=False)
        cache = self._prefill(ids, self._blank)
        with suppress(OSError, GroundnliError), replacing(file) as draft, draft.open("wb") as out:
            np.save(out, cache)
        return cache

    def _head(self, output: str, states: Floats) -> Floats:
        return np.asarray(self._sessions["head"].run([output], {"states": states})[0])

    def _forward(
        self, cache: KVCache, texts: list[list[int]], image_features: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """The states, and the new keys and values, of every layer."""
        padded, mask = pad(texts)
        ids, past, longest = padded[mask], cache.shape[2], mask.shape[1]
        features = self._no_image if image_features is None else image_features
        future = np.triu(np.full((longest, past + longest), -np.inf, np.float32), past + 1)
        feed = {
            "ids": ids,
            "image_features": features,
            "image_indices": np.argwhere(ids == self._image_token)[: len(features)],
            "to_grid": mask.cumsum().reshape(mask.shape) - 1,
            "from_grid": np.flatnonzero(mask),
            "positions": np.tile(past + np.arange(longest), (len(texts), 1)),
            "causal_bias": future,
            **{f"past{index}": keys_or_values for index, keys_or_values in enumerate(cache)},
        }
        states, new = self._sessions["language"].run(["states", "new_key_values"], feed)
        return states, new


def _batches(texts: Sequence[Continuation]) -> Iterator[list[int]]:
    """The indices of texts that share a cache, and are of like length."""
    lengths = [len(ids) for _, ids in texts]
    for indices in map_reduce(range(len(texts)), lambda index: id(texts[index][0])).values():
        yield from length_batches(indices, lengths, _BATCH_TOKENS, _BATCH_TEXTS)
