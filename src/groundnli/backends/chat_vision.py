"""Any transformers vision model that has a chat template, through its own processor."""

import logging
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property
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

from groundnli.backends.loading import identity_of, load_weights, opening_model, too_long
from groundnli.backends.protocols import Identity, Query
from groundnli.backends.special_tokens import as_text
from groundnli.core.errors import GroundnliError, PhotoError, first_line
from groundnli.core.examples import Photo
from groundnli.formats.photos import open_photo
from groundnli.runtime.hardware import Compute
from groundnli.runtime.hub import PROCESSOR, model_folder

log = logging.getLogger(__name__)

_QUESTIONS_A_BATCH = 8
_DESCRIPTION_TOKENS = 48


class ChatVision:
    """Its weights load when they are first needed."""

    def __init__(self, name: str, compute: Compute) -> None:
        # Which layers can do with eight bits is known only of the models that we have tuned.
        self._name, self._compute = name, compute.in_torch

    @property
    def identity(self) -> Identity:
        return identity_of(self._name, self._compute)

    def length_problem(self, text: str) -> GroundnliError | None:
        return too_long(len(self._chat.tokens(text)))

    def margins(self, queries: Sequence[Query]) -> Iterator[list[float] | GroundnliError]:
        for query in queries:
            try:
                yield self._chat.margins(open_photo(query.photo), query.questions)
            except PhotoError as error:
                yield error

    def describe(self, photo: Photo, request: str, count: int = 1, seed: int = 0) -> list[str]:
        picture = open_photo(photo)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            texts = [self._chat.write(picture, request, sample=n > 0) for n in range(count)]
        return [" ".join(text.partition(".")[0].split()) + "." for text in texts]

    @cached_property
    def _chat(self) -> "_Chat":
        return _Chat(self._name, self._compute)


class _Chat:
    def __init__(self, name: str, compute: Compute) -> None:
        with opening_model(name) as folder:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
                raise GroundnliError(
                    f"{name} is a {config.model_type} model, which answers nothing about photos."
                )
            folder = model_folder(name, PROCESSOR)
            self._processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
            if not self._processor.chat_template:
                raise GroundnliError(f"The vision model {name} has no chat template.")
            self._model = load_weights(AutoModelForImageTextToText, folder, compute)
        self._name, self._tokenizer = name, self._processor.tokenizer
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._special = list(self._tokenizer.added_tokens_encoder)
        self._yes, self._no = self._spellings("yes"), self._spellings("no")
        self.reuses_photo: bool | None = None
        """Found out on the first photo that has several questions."""

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    @torch.inference_mode()
    def margins(self, photo: Image, questions: Sequence[str]) -> list[float]:
        logits = None
        if len(questions) > 1 and self.reuses_photo is None:
            logits = self._if_reuse_is_sound(photo, questions)
            self.reuses_photo = logits is not None
        elif len(questions) > 1 and self.reuses_photo:
            logits = self._after_shared_opening(photo, questions)
        logits = self._plainly(photo, questions) if logits is None else logits
        margins = logits[:, self._yes].logsumexp(1) - logits[:, self._no].logsumexp(1)
        if not margins.isfinite().all():
            raise GroundnliError(f"{self._name} overflows in {self._model.dtype}. Use float32.")
        return margins.tolist()

    @torch.inference_mode()
    def write(self, photo: Image, request: str, *, sample: bool) -> str:
        inputs = self._inputs(photo, [request])
        written = self._generate(inputs, max_new_tokens=_DESCRIPTION_TOKENS, do_sample=sample)
        skipped = 0 if self._model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        return str(self._tokenizer.decode(written.sequences[0, skipped:], skip_special_tokens=True))

    def _plainly(self, photo: Image, questions: Sequence[str]) -> Tensor:
        """(questions, vocabulary). Only `generate` knows each architecture's way with padding."""
        batches = (self._inputs(photo, batch) for batch in chunked(questions, _QUESTIONS_A_BATCH))
        settings = {"max_new_tokens": 1, "do_sample": False, "output_logits": True}
        return torch.cat([self._generate(batch, **settings).logits[0].float() for batch in batches])

    def _after_shared_opening(self, photo: Image, questions: Sequence[str]) -> Tensor | None:
        """The same, with the photo read once. None if the prompts differ before its end."""
        prompts = [self.tokens(self._template(photo, [question])[0]) for question in questions]
        shared = ilen(longest_common_prefix(prompt[:-1] for prompt in prompts))
        tails = [torch.tensor(prompt[shared:], device=self._model.device) for prompt in prompts]
        inputs = self._inputs(photo, questions[:1])
        ids = inputs["input_ids"]
        if not ids[0, -len(tails[0]) :].equal(tails[0]):
            return None
        opening = {
            name: value[:, : -len(tails[0])] if _is_by_token(value, ids) else value
            for name, value in inputs.items()
        }
        cache = self._model(**opening, use_cache=True, logits_to_keep=1).cache
        rows = []
        for batch in chunked(tails, _QUESTIONS_A_BATCH):
            own = deepcopy(cache)
            own.batch_repeat_interleave(len(batch))
            # No token sees the padding after it, so that needs no mask.
            padded = pad_sequence(batch, batch_first=True, padding_value=float(tails[0][-1]))
            logits = self._model(input_ids=padded, cache=own, use_cache=True).logits
            rows += [logits[row, len(tail) - 1].float() for row, tail in enumerate(batch)]
        return torch.stack(rows)

    def _if_reuse_is_sound(self, photo: Image, questions: Sequence[str]) -> Tensor | None:
        try:
            logits = self._after_shared_opening(photo, questions)
        except Exception as error:  # Each architecture that cannot do it fails in its own way.
            log.debug("%s cannot reuse a photo: %s", self._name, first_line(error))
            return None
        if logits is None:
            return None
        (plain,) = self._plainly(photo, questions[-1:])
        allowed = max(1e-4, 4 * torch.finfo(self._model.dtype).eps)
        return logits if (logits[-1] - plain).norm() <= allowed * plain.norm() else None

    def _inputs(self, photo: Image, questions: Sequence[str]) -> Any:
        try:
            inputs = self._template(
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

    def _template(self, photo: Image, questions: Sequence[str], **settings: Any) -> Any:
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

    def _spellings(self, word: str) -> list[int]:
        forms = [space + form for form in (word, word.title(), word.upper()) for space in ("", " ")]
        tokens = {token for form in forms for token in self.tokens(form)}
        found = sorted(t for t in tokens if self._tokenizer.decode([t]).strip().lower() == word)
        if not found:
            raise GroundnliError(f'The vision model {self._name} has no token for "{word}".')
        return found


def _is_by_token(value: Any, ids: Tensor) -> bool:
    return isinstance(value, Tensor) and value.shape == ids.shape
