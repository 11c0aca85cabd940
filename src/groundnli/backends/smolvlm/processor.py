"""Turning text and photos into a SmolVLM model's inputs, as its processor in transformers does."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from jinja2.sandbox import ImmutableSandboxedEnvironment
from more_itertools import flatten
from PIL import Image
from tokenizers import pre_tokenizers

from groundnli.backends.loading import load_tokenizer, read_json
from groundnli.backends.smolvlm.model import Floats
from groundnli.core.examples import Photo
from groundnli.formats.photos import open_photo

_SLOT = "{request}"
_IMAGE_DEFAULTS: dict[str, Any] = {
    "max_image_size": {"longest_edge": 364},
    "image_mean": [0.5] * 3,
    "image_std": [0.5] * 3,
}


class Processor:
    """`lead` is how most requests begin. The photo is never split into tiles."""

    def __init__(self, folder: Path, lead: str) -> None:
        self._tokenizer = tokenizer = load_tokenizer(folder)
        tokenizer_config = read_json(folder / "tokenizer_config.json")
        if tokenizer_config.get("tokenizer_class") == "GPT2Tokenizer":
            # As in transformers. The file's own splits a run of spaces before a digit otherwise.
            tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        config = read_json(folder / "processor_config.json")
        image_config = config.get("image_processor")
        self._image_config = _IMAGE_DEFAULTS | (
            image_config or read_json(folder / "preprocessor_config.json")
        )

        before, after = _chat_prompt(folder, tokenizer_config | config).split(_SLOT)
        image = "<global-img>" + "<image>" * config.get("image_seq_len", 169)
        before = before.replace("<image>", image.join(["<fake_token_around_image>"] * 2))
        self.photo_prompt: list[int] = tokenizer.encode(before + lead).ids
        """From the start of the chat, through the photo, to the end of `lead`."""
        self.answer_prompt = self.encode(after)
        """From the end of the request to the start of the answer."""
        tokenizer.encode_special_tokens = True  # From here on, "<image>" is only text.
        self.lead = tuple(self.encode(lead))

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def claim_tokens(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """What follows `lead` for an adapter, and the index in it of each word's last token."""
        spaced = [f' "{words[0]}', *(f" {word}" for word in words[1:])]
        tokens = list(map(self.encode, spaced))
        ends = [end - 1 for end in accumulate(map(len, tokens))]
        return [*flatten(tokens), *self.encode('"?'), *self.answer_prompt], ends

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=False))

    def pixels(self, photo: Photo, side: int | None = None) -> Floats:
        """(3, side, side). Transformers resizes to the same square by way of a far larger one."""
        side = side or self._image_config["max_image_size"]["longest_edge"]
        square = open_photo(photo, 4 * side).resize((side, side), Image.Resampling.LANCZOS)
        mean, std = (
            255 * np.array(self._image_config[key], np.float32)
            for key in ("image_mean", "image_std")
        )
        return ((np.asarray(square, np.float32) - mean) / std).transpose(2, 0, 1)


def _chat_prompt(folder: Path, settings: dict[str, Any]) -> str:
    """The chat template, filled in with a photo and a slot for the request."""
    if (file := folder / "chat_template.jinja").exists():
        source = file.read_text(encoding="utf-8")
    elif not (source := (settings | read_json(file.with_suffix(".json"))).get("chat_template", "")):
        raise ValueError("it has no chat template")
    template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(
        source
    )
    content = [{"type": "image"}, {"type": "text", "text": _SLOT}]
    messages = [{"role": "user", "content": content}]
    return template.render(settings, messages=messages, add_generation_prompt=True)
