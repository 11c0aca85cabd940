"""A SmolVLM model's weights, and its chat template as tokens."""

from collections.abc import Sequence
from functools import partial

from PIL import Image
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from groundnli.backends.loading import load_weights, opening_model
from groundnli.backends.smolvlm.converted_layers import ConvertedLayers, is_convertible
from groundnli.backends.smolvlm.layers import Layers, Opening
from groundnli.core.examples import Photo
from groundnli.formats.photos import open_photo
from groundnli.runtime.hardware import Compute
from groundnli.runtime.hub import PROCESSOR

_SLOT = "{request}"


class Network:
    layers: Layers

    def __init__(self, name: str, compute: Compute) -> None:
        with opening_model(name, PROCESSOR) as folder:
            self._processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
            self.tokenizer = self._processor.tokenizer
            answers = [self.tokens(word)[0] for word in (" Yes", " No")]
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            load = partial(load_weights, AutoModelForImageTextToText, folder)
            if compute.weight_bits and is_convertible(config):
                self.layers = ConvertedLayers(name, config, compute.weight_bits, load, answers)
            else:
                from groundnli.backends.smolvlm.torch_layers import TorchLayers

                self.layers = TorchLayers(load(compute), answers)

        content = [{"type": "image"}, {"type": "text", "text": _SLOT}]
        self._before_request, after_request = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        ).split(_SLOT)
        self.before_answer = self.tokens(after_request, special=True)

    def tokens(self, text: str, *, special: bool = False) -> list[int]:
        """Unless `special`, `<image>` in the text is only text."""
        ids: list[int] = self.tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=not special, verbose=False
        )
        return ids

    def square(self, photo: Photo) -> Image.Image:
        """The processor would reach the same by way of a far larger one."""
        side = self._processor.image_processor.max_image_size["longest_edge"]
        return open_photo(photo, 4 * side).resize((side, side), Image.Resampling.LANCZOS)

    def read_photos(self, squares: Sequence[Image.Image], lead: str) -> list[Opening]:
        """The model's memory after each photo and the first words of a request."""
        inputs = self._processor(
            text=[self._before_request + lead] * len(squares),
            images=[[square] for square in squares],
            do_image_splitting=False,
            size={"longest_edge": squares[0].width},
            return_tensors="pt",
        )
        return self.layers.read_photos(inputs)
