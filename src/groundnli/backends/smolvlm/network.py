"""A SmolVLM model's weights, and its chat template as tokens."""

from collections.abc import Sequence
from typing import Any

from PIL import Image
from torch import nn
from transformers import AutoModelForImageTextToText, AutoProcessor

from groundnli.backends.loading import load_weights, opening_model
from groundnli.backends.smolvlm.packing import PACKED_ATTENTION
from groundnli.core.examples import Photo
from groundnli.formats.photos import open_photo
from groundnli.runtime.hardware import Compute
from groundnli.runtime.hub import PROCESSOR

_SENSITIVE_LAYERS = 4
_SLOT = "{request}"


class Network:
    def __init__(self, name: str, compute: Compute) -> None:
        with opening_model(name, PROCESSOR) as folder:
            self._processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
            model = load_weights(AutoModelForImageTextToText, folder, compute, _tolerant_parts)
        self.body, self.output, self.device = model.model, model.lm_head, compute.device
        self.body.text_model.set_attn_implementation(PACKED_ATTENTION)
        self.tokenizer = self._processor.tokenizer

        content = [{"type": "image"}, {"type": "text", "text": _SLOT}]
        self._before_request, after_request = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        ).split(_SLOT)
        self.before_answer = self.tokens(after_request, special=True)

        # In sixteen bits each logit would be rounded to the nearest eighth.
        rows = self.output.weight.detach()
        yes, no = (rows[self.tokens(word)[0]].float() for word in (" Yes", " No"))
        self.yes_less_no = yes - no

    def tokens(self, text: str, *, special: bool = False) -> list[int]:
        """Unless `special`, `<image>` in the text is only text."""
        ids: list[int] = self.tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=not special, verbose=False
        )
        return ids

    def read_photos(self, photos: Sequence[Photo], lead: str) -> Any:
        """The model's cache after each photo and the first words of a request."""
        # The processor would reach the same square by way of a far larger one.
        side = self._processor.image_processor.max_image_size["longest_edge"]
        squares = [
            [open_photo(photo, 4 * side).resize((side, side), Image.Resampling.LANCZOS)]
            for photo in photos
        ]
        inputs = self._processor(
            text=[self._before_request + lead] * len(photos),
            images=squares,
            do_image_splitting=False,
            size={"longest_edge": side},
            return_tensors="pt",
        )
        return self.body(**inputs.to(self.device), use_cache=True).cache


def _tolerant_parts(model: Any) -> list[nn.Module]:
    """In eight bits, the language model's attention and first layers add most of the error."""
    later_layers = model.model.text_model.layers[_SENSITIVE_LAYERS:]
    return [model.model.vision_model.encoder, *(layer.mlp for layer in later_layers)]
