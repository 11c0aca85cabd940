"""A SmolVLM model's weights in ONNX Runtime.

An opening is an array: (keys and values of each layer, batch, tokens, width).
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from more_itertools import map_reduce
from torch import Tensor

from groundnli.backends.batching import of_like_length
from groundnli.backends.converted.sessions import Writers, converted
from groundnli.backends.smolvlm.layers import Opening, yes_less_no

_GRID_TOKENS = 512
_GRID_TEXTS = 16


def is_convertible(config: Any) -> bool:
    text = config.text_config
    return bool(
        (config.vision_config.hidden_act, text.model_type) == ("gelu_pytorch_tanh", "llama")
        and (text.hidden_act, text.rope_parameters["rope_type"]) == ("silu", "default")
    )


class ConvertedLayers:
    def __init__(
        self,
        name: str,
        config: Any,
        weight_bits: int | None,
        load: Callable[[], Any],
        answers: Sequence[int],
    ) -> None:
        self._graphs = converted(name, weight_bits, lambda: _writers(load(), answers))
        text, self._photo_token = config.text_config, config.image_token_id
        keys = text.num_key_value_heads * text.head_dim
        self._start = np.zeros((2 * text.num_hidden_layers, 1, 0, keys), np.float32)
        self._no_photo = np.zeros((0, text.hidden_size), np.float32)
        any_state = {"states": np.ones((1, text.hidden_size), np.float32)}
        self.yes_less_no = torch.tensor(self._graphs["words"].run(["yes_less_no"], any_state)[0])

    def read_photos(self, inputs: Any) -> list[Opening]:
        openings = []
        for tokens, (pixels,) in zip(inputs["input_ids"], inputs["pixel_values"], strict=True):
            (photo,) = self._graphs["tower"].run(["photo"], {"pixels": pixels.numpy()})
            openings.append(self._run(self._start, [tokens.tolist()], photo=photo)[1][:, None])
        return openings

    def shortened(self, opening: Opening, tokens: int) -> Opening:
        return opening[:, :, :-tokens]

    def extended(self, opening: Opening, rows: Tensor) -> tuple[Opening, Tensor]:
        states, memory = self._run(opening, rows.tolist())
        before = np.broadcast_to(opening, (len(opening), len(rows), *opening.shape[2:]))
        longer = np.concatenate([before, memory.reshape(len(memory), *rows.shape, -1)], axis=2)
        return longer, states.unflatten(0, rows.shape)[:, -1]

    def read(self, texts: Sequence[tuple[Opening, list[int]]], depth: float = 1) -> list[Tensor]:
        states: dict[int, Tensor] = {}
        for places in _grids(texts):
            own = [texts[place][1] for place in places]
            read, _ = self._run(texts[places[0]][0], own, depth)
            states.update(zip(places, read.split(list(map(len, own))), strict=True))
        return [states[place] for place in range(len(texts))]

    def logits(self, states: Tensor) -> Tensor:
        feed = {"states": states.contiguous().numpy()}
        return torch.from_numpy(self._graphs["words"].run(["logits"], feed)[0])

    def log_probabilities(self, states: Tensor, tokens: list[int]) -> Tensor:
        feed = {"states": states.contiguous().numpy()}
        (every,) = self._graphs["words"].run(["log_probabilities"], feed)
        return torch.from_numpy(every[np.arange(len(tokens)), tokens])

    def _run(
        self, opening: Opening, texts: list[list[int]], depth: float = 1, photo: Any = None
    ) -> tuple[Tensor, Any]:
        tokens, lengths = np.concatenate(texts), np.array(list(map(len, texts)))
        before, longest = opening.shape[2], lengths.max()
        real = np.arange(longest) < lengths[:, None]
        photo = self._no_photo if photo is None else photo
        feed = {
            "tokens": tokens,
            "photo": photo,
            "photo_places": np.argwhere(tokens == self._photo_token)[: len(photo)],
            "to_grid": real.cumsum().reshape(real.shape) - 1,
            "from_grid": np.flatnonzero(real),
            "positions": np.tile(before + np.arange(longest), (len(texts), 1)),
            "sees": np.triu(np.full((longest, before + longest), -np.inf, np.float32), before + 1),
            **{f"before{place}": memory for place, memory in enumerate(opening)},
        }
        states, memory = self._graphs["language"].run(["states", "memory"], feed)
        return torch.tensor(states[round(depth * (len(states) - 1))]), memory


def _grids(texts: Sequence[tuple[Opening, list[int]]]) -> Iterator[list[int]]:
    """The places of texts that share an opening, and are of like length."""
    lengths = [len(tokens) for _, tokens in texts]
    for places in map_reduce(range(len(texts)), lambda place: id(texts[place][0])).values():
        yield from of_like_length(places, lengths, _GRID_TOKENS, _GRID_TEXTS)


def _writers(model: Any, answers: Sequence[int]) -> Writers:
    from groundnli.backends.converted import smolvlm_graphs as graphs

    margin = yes_less_no(model, answers)
    return {
        "tower": partial(graphs.write_tower, model=model.model),
        "language": partial(graphs.write_language, model=model.model.text_model),
        "words": partial(graphs.write_words, output=model.lm_head, yes_less_no=margin),
    }
