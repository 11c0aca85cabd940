"""A vision chat model in torch, asked yes-or-no questions about a photo."""

import logging
import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from more_itertools import chunked, ilen, longest_common_prefix
from PIL.Image import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForImageTextToText,
    AutoProcessor,
)

from groundnli.backends.loading import opening_model
from groundnli.backends.special_tokens import as_text
from groundnli.backends.torch_loading import from_pretrained, load_model, no_hub_kernels
from groundnli.core.errors import GroundnliError, PhotoError, first_line
from groundnli.formats.photos import blank_photo, open_photo
from groundnli.runtime.hardware import Compute
from groundnli.runtime.hub import PROCESSOR, model_folder

log = logging.getLogger(__name__)

_BATCH_QUESTIONS = 8
_DESCRIPTION_TOKENS = 48
_OPEN_THINKING = re.compile(r"([<\[])(think(?:ing)?[>\]])\s*$", re.IGNORECASE)


class ChatModel:
    def __init__(self, name: str, compute: Compute) -> None:
        with opening_model(name) as folder:
            config = from_pretrained(AutoConfig, folder)
            if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
                raise GroundnliError(
                    f"{name} is a {config.model_type} model, which answers nothing about photos."
                )
            folder = model_folder(name, PROCESSOR)
            self._processor = from_pretrained(AutoProcessor, folder)
            if not self._processor.chat_template:
                raise GroundnliError(f"The vision model {name} has no chat template.")
            self._model = load_model(AutoModelForImageTextToText, folder, compute)
        self._name, self._tokenizer = name, self._processor.tokenizer
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._special = list(self._tokenizer.added_tokens_encoder)
        self._yes, self._no = self._token_ids_of("yes"), self._token_ids_of("no")
        self._close_thinking()
        self.reuses_photo: bool | None = None
        """Found out on the first photo that has several questions."""

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    @torch.inference_mode()
    @no_hub_kernels()
    def margins(self, photo: Image, questions: Sequence[str]) -> list[float]:
        logits = None
        if len(questions) > 1 and self.reuses_photo is None:
            logits = self._verified_shared_prefix_logits(photo, questions)
            self.reuses_photo = logits is not None
        elif len(questions) > 1 and self.reuses_photo:
            logits = self._shared_prefix_logits(photo, questions)
        logits = self._full_prompt_logits(photo, questions) if logits is None else logits
        margins = logits[:, self._yes].logsumexp(1) - logits[:, self._no].logsumexp(1)
        if not margins.isfinite().all():
            raise GroundnliError(f"{self._name} overflows in {self._model.dtype}. Use float32.")
        return margins.tolist()

    @torch.inference_mode()
    @no_hub_kernels()
    def answers(self, photo: Image, request: str, count: int, seed: int) -> list[str]:
        """The greedy answer, then sampled ones."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return [self._answer(photo, request, sample=index > 0) for index in range(count)]

    def _close_thinking(self) -> None:
        """Some templates always open `<think>`, so the next token would be a thought's first word
        and not the answer. An empty thought is added to them."""
        (prompt,) = self._chat_prompts(open_photo(blank_photo()), ["?"])
        if tag := _OPEN_THINKING.search(prompt):
            template = self._processor.chat_template
            source = template["default"] if isinstance(template, dict) else template
            closing = f"\n{tag[1]}/{tag[2]}\n\n"
            # Jinja drops a template's last newline, but only at its very end.
            self._processor.chat_template = source.removesuffix("\n") + f"{{{{ {closing!r} }}}}"

    def _answer(self, photo: Image, request: str, *, sample: bool) -> str:
        inputs = self._inputs(photo, [request])
        written = self._generate(inputs, max_new_tokens=_DESCRIPTION_TOKENS, do_sample=sample)
        skipped = 0 if self._model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return str(self._tokenizer.decode(written.sequences[0, skipped:], skip_special_tokens=True))

    def _full_prompt_logits(self, photo: Image, questions: Sequence[str]) -> Tensor:
        """(questions, vocabulary). Only `generate` knows each architecture's way with padding."""
        batches = (self._inputs(photo, batch) for batch in chunked(questions, _BATCH_QUESTIONS))
        settings = {"max_new_tokens": 1, "do_sample": False, "output_logits": True}
        return torch.cat([self._generate(batch, **settings).logits[0].float() for batch in batches])

    def _shared_prefix_logits(self, photo: Image, questions: Sequence[str]) -> Tensor | None:
        """The same, with the photo read once. None if the prompts differ before its end."""
        prompts = [self.encode(self._chat_prompts(photo, [question])[0]) for question in questions]
        shared = ilen(longest_common_prefix(prompt[:-1] for prompt in prompts))
        suffixes = [torch.tensor(prompt[shared:], device=self._model.device) for prompt in prompts]
        inputs = self._inputs(photo, questions[:1])
        ids = inputs["input_ids"]
        if not ids[0, -len(suffixes[0]) :].equal(suffixes[0]):
            return None
        prefix = {
            name: value[:, : -len(suffixes[0])] if _is_per_token(value, ids) else value
            for name, value in inputs.items()
        }
        cache = self._model(**prefix, use_cache=True, logits_to_keep=1).cache
        rows = []
        for batch in chunked(suffixes, _BATCH_QUESTIONS):
            copy = deepcopy(cache)
            copy.batch_repeat_interleave(len(batch))
            # No token sees the padding after it, so that needs no mask.
            padded = pad_sequence(batch, batch_first=True, padding_value=float(suffixes[0][-1]))
            logits = self._model(input_ids=padded, cache=copy, use_cache=True).logits
            rows += [logits[row, len(suffix) - 1].float() for row, suffix in enumerate(batch)]
        return torch.stack(rows)

    def _verified_shared_prefix_logits(
        self, photo: Image, questions: Sequence[str]
    ) -> Tensor | None:
        """None unless sharing the photo's KV cache gives the same logits as not sharing it."""
        try:
            logits = self._shared_prefix_logits(photo, questions)
        except Exception as error:  # Each architecture that cannot do it fails in its own way.
            log.debug("%s cannot reuse a photo: %s", self._name, first_line(error))
            return None
        if logits is None:
            return None
        (plain,) = self._full_prompt_logits(photo, questions[-1:])
        allowed = max(1e-4, 4 * torch.finfo(self._model.dtype).eps)
        return logits if (logits[-1] - plain).norm() <= allowed * plain.norm() else None

    def _inputs(self, photo: Image, questions: Sequence[str]) -> Any:
        try:
            inputs = self._chat_prompts(
                photo,
                questions,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                processor_kwargs={"padding": True},
            )
        except ValueError as error:  # Such as a photo that is too narrow for it.
            raise PhotoError(f"{self._name} cannot read the photo: {first_line(error)}") from None
        return inputs.to(self._model.device, self._model.dtype)

    def _chat_prompts(self, photo: Image, questions: Sequence[str], **settings: Any) -> Any:
        texts = [{"type": "text", "text": as_text(text, self._special)} for text in questions]
        chats = [
            [{"role": "user", "content": [{"type": "image", "image": photo}, text]}]
            for text in texts
        ]
        if "enable_thinking" in str(self._processor.chat_template):
            settings["enable_thinking"] = False
        return self._processor.apply_chat_template(chats, add_generation_prompt=True, **settings)

    def _generate(self, inputs: Any, **settings: Any) -> Any:
        pad = self._tokenizer.pad_token_id
        return self._model.generate(
            **inputs, **settings, num_beams=1, pad_token_id=pad, return_dict_in_generate=True
        )

    def _token_ids_of(self, word: str) -> list[int]:
        forms = [space + form for form in (word, word.title(), word.upper()) for space in ("", " ")]
        tokens = {token for form in forms for token in self.encode(form)}
        found = sorted(t for t in tokens if self._tokenizer.decode([t]).strip().lower() == word)
        if not found:
            raise GroundnliError(f'The vision model {self._name} has no token for "{word}".')
        return found


def _is_per_token(value: Any, ids: Tensor) -> bool:
    return isinstance(value, Tensor) and value.shape == ids.shape
