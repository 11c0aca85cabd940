"""A SmolVLM model in ONNX Runtime.

A KV cache is an array: (keys and values of each layer, batch, tokens, width).
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from more_itertools import map_reduce
from numpy.typing import NDArray

from groundnli.backends.adapter import LINEAR_MAPS, Adapter
from groundnli.backends.batching import length_batches, pad
from groundnli.backends.loading import read_json
from groundnli.backends.onnx.sessions import Builders, conversion_folder, load_sessions
from groundnli.backends.smolvlm.config import Config
from groundnli.backends.smolvlm.model import Continuation, Floats, KVCache
from groundnli.backends.smolvlm.resampling import shrinking, stretching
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
        self._text, self._vision = text, config.vision_config
        kv_width = text.kv_heads * text.head_width
        self._empty_cache = np.zeros((2 * text.num_hidden_layers, 1, 0, kv_width), np.float32)
        self._no_image = np.zeros((0, text.hidden_size), np.float32)
        self.yes_minus_no = self._head("yes_minus_no", np.ones((1, text.hidden_size), np.float32))

    def image_tokens(self, pixels: Floats) -> Floats:
        return np.stack(list(map(self._image_tokens, pixels)))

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
        return self._states_after(round(depth * self._text.num_hidden_layers), texts, {})

    def adapted_states(self, texts: Sequence[Continuation], adapter: Adapter) -> list[Floats]:
        return self._states_after(self._text.adapted_layers.stop, texts, _lora_inputs(adapter))

    def logits(self, states: Floats) -> Floats:
        return self._head("logits", states)

    def logprobs(self, states: Floats, ids: list[int]) -> Floats:
        return self._head("logprobs", states)[np.arange(len(ids)), ids]

    def _states_after(
        self, layers: int, texts: Sequence[Continuation], lora: Mapping[str, Floats]
    ) -> list[Floats]:
        results: dict[int, Floats] = {}
        for batch in _batches(texts):
            ids, cache = [texts[index][1] for index in batch], texts[batch[0]][0]
            states, _ = self._forward(self._lower(cache) if lora else cache, ids, lora=lora)
            ends = np.cumsum(list(map(len, ids)))
            # A copy, so that the other layers' states can be freed.
            results.update(zip(batch, np.split(states[layers].copy(), ends[:-1]), strict=True))
        return [results[index] for index in range(len(texts))]

    def _image_tokens(self, pixels: Floats) -> Floats:
        patch, full = self._vision.patch_size, self._vision.patches_a_side
        across = pixels.shape[-1] // patch
        patches = pixels.reshape(3, across, patch, across, patch).transpose(1, 3, 0, 2, 4)
        feed = {
            "patches": patches.reshape(across**2, -1),
            "shrink": shrinking(full, across),
            "stretch": stretching(full, across),
        }
        return np.asarray(self._sessions["vision"].run(["image_features"], feed)[0])

    def _prefill(self, ids: list[int], pixels: Floats) -> KVCache:
        return self._forward(self._empty_cache, [ids], self._image_tokens(pixels))[1][:, None]

    def _lower(self, cache: KVCache) -> KVCache:
        return cache[: 2 * self._text.adapted_layers.stop]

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
        self,
        cache: KVCache,
        texts: list[list[int]],
        image_features: Floats | None = None,
        lora: Mapping[str, Floats] | None = None,
    ) -> tuple[list[Floats], Floats]:
        """The states, and the new keys and values, of as many layers as the cache has."""
        padded, mask = pad(texts)
        ids, past, longest = padded[mask], cache.shape[2], mask.shape[1]
        features = self._no_image if image_features is None else image_features
        future = np.triu(np.full((longest, past + longest), -np.inf, np.float32), past + 1)
        layout = {
            "to_grid": mask.cumsum().reshape(mask.shape) - 1,
            "from_grid": np.flatnonzero(mask),
            "positions": np.tile(past + np.arange(longest), (len(texts), 1)),
            "causal_bias": future,
        }

        def run(graph: str, pasts: KVCache, **inputs: Any) -> Any:
            feed = layout | inputs | {f"past{index}": own for index, own in enumerate(pasts)}
            return self._sessions[graph].run(["states", "new_key_values"], feed)

        lower, indices = self._lower(cache), np.argwhere(ids == self._image_token)[: len(features)]
        image = {"image_features": features, "image_indices": indices}
        states, new = run("lower", lower, ids=ids, **image, **(lora or {}))
        if len(cache) == len(lower):
            return list(states), new
        upper, more = run("upper", cache[len(lower) :], lower_states=states[-1])
        return [*states[:-1], *upper], np.concatenate([new, more])


@lru_cache(maxsize=2)
def _lora_inputs(adapter: Adapter) -> dict[str, Floats]:
    """The graph computes a group of maps at once, so their factors are joined too."""
    inputs = {}
    for layer in {name.partition(".")[0] for name in adapter.tensors} - {"heads"}:
        for group, maps in LINEAR_MAPS.items():
            a, b = ([adapter.tensors[f"{layer}.{name}.{side}"] for name in maps] for side in "ab")
            rows = [[x if x is y else np.zeros((len(x), y.shape[1])) for y in b] for x in b]
            inputs[f"{layer}.{group}.a"] = np.hstack(a).astype(np.float32)
            inputs[f"{layer}.{group}.b"] = np.block(rows).astype(np.float32)
    return inputs


def _batches(texts: Sequence[Continuation]) -> Iterator[list[int]]:
    """The indices of texts that share a cache, and are of like length."""
    lengths = [len(ids) for _, ids in texts]
    for indices in map_reduce(range(len(texts)), lambda index: id(texts[index][0])).values():
        yield from length_batches(indices, lengths, _BATCH_TOKENS, _BATCH_TEXTS)
