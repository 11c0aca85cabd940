"""A SmolVLM model that encodes a photo once, whatever is then asked about it."""

from collections import OrderedDict
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from itertools import product
from typing import Any

import torch
from more_itertools import constrained_batches, flatten, split_into
from PIL import Image
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.limits import MAX_CLAIM_TOKENS
from groundnli.pretrained.loading import load_weights, opening_model
from groundnli.pretrained.packed_attention import PACKED_ATTENTION, Pack
from groundnli.vision.photos import blank_photo, open_photo, photo_digest

QUESTION = 'Does this image show "{claim}"? Answer yes or no.'
CAPTION_REQUEST = "Describe this image in one short sentence."

_ARCHITECTURES = ("idefics3", "smolvlm")
_OPENINGS_KEPT = 48
_PACKED_TOKENS = 2 * MAX_CLAIM_TOKENS
_CAPTION_TOKENS = 32
_SENSITIVE_LAYERS = 4

Opening = Any
"""The model's cache after a photo and the start of a prompt."""
Continuation = tuple[Opening, list[int]]
Likelihoods = list[list[float]]
"""The log-probability of each word of each caption."""


class VisionModel:
    """Its methods raise `PhotoError` for a photo that cannot be read."""

    def __init__(self, name: str, device: torch.device) -> None:
        with opening_model(name) as folder:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if config.model_type not in _ARCHITECTURES:
                raise GroundnliError(
                    f"--vision-model {name} is a {config.model_type} model. "
                    "Name one of the SmolVLM or Idefics3 family."
                )
            self._processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
            model = load_weights(AutoModelForImageTextToText, folder, device, _tolerant_parts)
        self._model, self._output, self._device = model.model, model.lm_head, device
        self._model.text_model.set_attn_implementation(PACKED_ATTENTION)
        # A batch of photos keeps a GPU busy. A CPU is busy with one.
        self.photos_at_once = 1 if device.type == "cpu" else 8
        self._openings: OrderedDict[tuple[str, str], Opening] = OrderedDict()

        # The cuts fall before spaces, where the whole prompt's tokens would break too.
        self._before_claim, after_claim = self._prompt(QUESTION).split(' "{claim}"?')
        self._after_claim = self._tokens(after_claim, special=True)
        *self._caption_request, self._before_caption = self._after_photo(
            self._prompt(CAPTION_REQUEST)
        )

        # In sixteen bits each logit would be rounded to the nearest eighth.
        rows = self._output.weight.detach()
        yes, no = (rows[self._tokens(word)[0]].float() for word in (" Yes", " No"))
        self._yes_less_no = yes - no

    def length_problem(self, claim: str) -> GroundnliError | None:
        length = len(self._tokens(f' "{claim}"?'))
        if length <= MAX_CLAIM_TOKENS:
            return None
        return GroundnliError(
            f"the claim is {length:,} tokens, and the photo model reads at most "
            f"{MAX_CLAIM_TOKENS}. Split it with --sentences"
        )

    def yes_margins(self, photo: Photo, claims: Sequence[str]) -> list[float]:
        """logit(Yes) - logit(No), asked whether the photo shows each claim."""
        return [float(state @ self._yes_less_no) for state in self.answer_states(photo, claims)]

    @torch.inference_mode()
    def answer_states(self, photo: Photo, claims: Sequence[str], depth: float = 1) -> list[Tensor]:
        """The hidden state just before each answer, taken at `depth` (0 to 1) of the layers."""
        return [row[-1].float() for row in self._read(self._questions(photo, claims), depth)]

    @torch.inference_mode()
    def margins_and_likelihoods(
        self, photo: Photo, claims: Sequence[str], captions: Sequence[Sequence[str]]
    ) -> tuple[list[float], Likelihoods, Likelihoods]:
        """The claims' `yes_margins`, and the captions' likelihoods with the photo and a blank one.

        They share a pass, since a short pass spends most of its time fetching the weights.
        """
        pieces = [[self._tokens(f" {word}") for word in words] for words in captions]
        tokens = [[self._before_caption, *flatten(words)][:-1] for words in pieces]
        texts = [
            *self._questions(photo, claims),
            *product((self._captioning(photo), self._blank), tokens),
        ]
        answers, seeing, blind = split_into(self._read(texts), [len(claims), len(captions), None])
        return (
            [float(states[-1].float() @ self._yes_less_no) for states in answers],
            list(map(self._word_likelihoods, pieces, seeing)),
            list(map(self._word_likelihoods, pieces, blind)),
        )

    @torch.inference_mode()
    def captions(self, photo: Photo, count: int = 1, seed: int = 0) -> list[str]:
        """The likeliest caption, then sampled ones. Each is cut at its first full stop."""
        cache, tokenizer = deepcopy(self._captioning(photo)), self._processor.tokenizer
        cache.batch_repeat_interleave(count)
        draws = torch.Generator().manual_seed(seed)
        written = torch.full((count, 1), self._before_caption)
        for _ in range(_CAPTION_TOKENS):
            last = written[:, -1:].to(self._device)
            state = self._model.text_model(input_ids=last, cache=cache, use_cache=True)[0][:, -1]
            logits, tokens = self._output(state).float().cpu().topk(20)
            ranks = torch.multinomial(logits.softmax(-1), 1, generator=draws)
            ranks[0] = 0
            written = torch.cat([written, tokens.gather(1, ranks)], dim=1)
            texts = [text.replace("<", ".") for text in tokenizer.batch_decode(written[:, 1:])]
            if all("." in text for text in texts):
                break
        # One that ran out of tokens is cut back to its last whole clause.
        ends = [text.partition(".")[0] if "." in text else text.rsplit(",", 1)[0] for text in texts]
        return [" ".join(text.split()) + "." for text in ends]

    @torch.inference_mode()
    def encode(self, photos: Sequence[Photo]) -> None:
        """Encode, in one batch, those that are not yet."""
        new = {("asking", photo_digest(photo)): photo for photo in photos}
        new = {key: photo for key, photo in new.items() if key not in self._openings}
        if not new:
            return
        # The processor would reach the same square by way of a far larger one.
        side = self._processor.image_processor.max_image_size["longest_edge"]
        squares = [
            [open_photo(photo, 4 * side).resize((side, side), Image.Resampling.LANCZOS)]
            for photo in new.values()
        ]
        inputs = self._processor(
            text=[self._before_claim] * len(new),
            images=squares,
            do_image_splitting=False,
            size={"longest_edge": side},
            return_tensors="pt",
        )
        together = self._model(**inputs.to(self._device), use_cache=True).cache
        for place, key in enumerate(new):
            self._openings[key] = deepcopy(together)
            self._openings[key].batch_select_indices(torch.tensor([place], device=self._device))

    def _questions(self, photo: Photo, claims: Sequence[str]) -> list[Continuation]:
        opening = self._asking(photo)
        return [(opening, self._tokens(f' "{claim}"?') + self._after_claim) for claim in claims]

    def _word_likelihoods(self, words: list[list[int]], states: Tensor) -> list[float]:
        totals = self._output(states).float().logsumexp(-1)
        chosen = (states.float() * self._output.weight[list(flatten(words))].float()).sum(-1)
        return [sum(word) for word in split_into((chosen - totals).tolist(), map(len, words))]

    def _asking(self, photo: Photo) -> Opening:
        self.encode([photo])
        return self._recall(("asking", photo_digest(photo)))

    def _captioning(self, photo: Photo) -> Opening:
        key = "captioning", photo_digest(photo)
        if key not in self._openings:
            cache = deepcopy(self._asking(photo))
            cache.crop(-len(self._after_photo(self._before_claim)))
            request = torch.tensor([self._caption_request], device=self._device)
            self._model.text_model(input_ids=request, cache=cache, use_cache=True)
            self._openings[key] = cache
        return self._recall(key)

    @cached_property
    def _blank(self) -> Opening:
        return self._captioning(blank_photo())

    def _recall(self, key: tuple[str, str]) -> Opening:
        self._openings.move_to_end(key)
        while len(self._openings) > _OPENINGS_KEPT:
            self._openings.popitem(last=False)
        return self._openings[key]

    def _read(self, texts: Sequence[Continuation], depth: float = 1) -> list[Tensor]:
        """Each text's hidden states. They run packed, and each sees only its opening and itself."""
        states: list[Tensor] = []
        packs = constrained_batches(
            texts, _PACKED_TOKENS, get_len=lambda text: len(text[1]), strict=False
        )
        for pack in packs:
            lengths = [len(own) for _, own in pack]
            ids = torch.tensor([token for _, own in pack for token in own])
            positions = torch.cat([o.get_seq_length() + torch.arange(len(own)) for o, own in pack])
            layers = self._model.text_model(
                input_ids=ids[None].to(self._device),
                position_ids=positions[None].to(self._device),
                pack=Pack([opening for opening, _ in pack], lengths),
                use_cache=False,
                output_hidden_states=True,
            ).hidden_states
            states += layers[round(depth * (len(layers) - 1))][0].split(lengths)
        return states

    def _prompt(self, request: str) -> str:
        content = [{"type": "image"}, {"type": "text", "text": request}]
        prompt: str = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        return prompt

    def _after_photo(self, prompt: str) -> list[int]:
        return self._tokens(prompt.partition("<image>")[2], special=True)

    def _tokens(self, text: str, *, special: bool = False) -> list[int]:
        """Unless `special`, `<image>` in the text is only text."""
        ids: list[int] = self._processor.tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=not special, verbose=False
        )
        return ids


def _tolerant_parts(model: Any) -> list[nn.Module]:
    """In eight bits, the language model's attention and first layers add most of the error."""
    later_layers = model.model.text_model.layers[_SENSITIVE_LAYERS:]
    return [model.model.vision_model.encoder, *(layer.mlp for layer in later_layers)]
