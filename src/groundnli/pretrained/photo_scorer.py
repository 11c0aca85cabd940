"""Scores claims against a photo by asking a vision-language model a yes-or-no question."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from more_itertools import constrained_batches
from PIL import Image
from torch import Tensor
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor, Cache

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.limits import MAX_CLAIM_TOKENS
from groundnli.pretrained.loading import load_weights, opening_model
from groundnli.pretrained.packed_attention import PACKED_ATTENTION, Pack
from groundnli.pretrained.scores import YES_MARGIN, Scores
from groundnli.vision.photos import open_photo, photo_digest

QUESTION = 'Does this image show "{claim}"? Answer yes or no.'

_ARCHITECTURES = ("idefics3", "smolvlm")
_PHOTOS_KEPT = 16
_PACKED_TOKENS = 2 * MAX_CLAIM_TOKENS


class PhotoScorer:
    """Encodes a photo once, with the start of the question, and reuses that for each claim."""

    def __init__(self, name: str, device: torch.device) -> None:
        with opening_model(name) as folder:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if config.model_type not in _ARCHITECTURES:
                raise GroundnliError(
                    f"--vision-model {name} is a {config.model_type} model. "
                    "Name one of the SmolVLM or Idefics3 family."
                )
            self._processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
            model = load_weights(AutoModelForImageTextToText, folder, device)
        self._model, self._device = model.model, device
        self._model.text_model.set_attn_implementation(PACKED_ATTENTION)
        self._encoded: OrderedDict[str, Cache] = OrderedDict()

        content = [{"type": "image"}, {"type": "text", "text": QUESTION}]
        prompt = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        # The cuts fall before spaces, where the whole prompt's tokens would break too.
        self._opening, after = prompt.split(' "{claim}"?')
        self._closing = self._tokens(after, special=True)

        # In sixteen bits each logit would be rounded to the nearest eighth.
        rows = model.lm_head.weight.detach()
        yes, no = (rows[self._tokens(word)[0]].float() for word in (" Yes", " No"))
        self._yes_less_no = yes - no

    def score(self, photo: Photo, claims: Sequence[str]) -> list[Scores | GroundnliError]:
        """logit(Yes) - logit(No) for each claim. A photo that cannot be read raises."""
        return [
            state
            if isinstance(state, GroundnliError)
            else {YES_MARGIN: float(state @ self._yes_less_no)}
            for state in self.answer_states(photo, claims)
        ]

    @torch.inference_mode()
    def answer_states(
        self, photo: Photo, claims: Sequence[str], depth: float = 1
    ) -> list[Tensor | GroundnliError]:
        """The hidden state just before each answer, taken at `depth` (0 to 1) of the layers."""
        opening = self._encode(photo)
        quoted = [self._tokens(f' "{claim}"?') for claim in claims]
        questions = [ids + self._closing for ids in quoted if len(ids) <= MAX_CLAIM_TOKENS]
        packs = constrained_batches(questions, _PACKED_TOKENS)
        states = iter([state for pack in packs for state in self._ask(opening, pack, depth)])
        return [
            next(states)
            if len(ids) <= MAX_CLAIM_TOKENS
            else GroundnliError(
                f"the claim is {len(ids):,} tokens, and the photo model reads at most "
                f"{MAX_CLAIM_TOKENS}. Split it with --sentences"
            )
            for ids in quoted
        ]

    def _encode(self, photo: Photo) -> Cache:
        digest = photo_digest(photo)
        if digest not in self._encoded:
            # The processor would reach the same square by way of a far larger one.
            side = self._processor.image_processor.max_image_size["longest_edge"]
            square = open_photo(photo).resize((side, side), Image.Resampling.LANCZOS)
            inputs = self._processor(
                text=self._opening,
                images=[square],
                do_image_splitting=False,
                size={"longest_edge": side},
                return_tensors="pt",
            )
            self._encoded[digest] = self._model(**inputs.to(self._device), use_cache=True).cache
            if len(self._encoded) > _PHOTOS_KEPT:
                self._encoded.popitem(last=False)
        self._encoded.move_to_end(digest)
        return self._encoded[digest]

    def _ask(self, opening: Cache, questions: Sequence[list[int]], depth: float) -> Tensor:
        """Run the questions as one sequence, in which each sees only the opening and itself."""
        lengths = [len(question) for question in questions]
        ids = torch.tensor([token for question in questions for token in question])
        positions = opening.get_seq_length() + torch.cat([torch.arange(n) for n in lengths])
        states = self._model.text_model(
            input_ids=ids[None].to(self._device),
            position_ids=positions[None].to(self._device),
            pack=Pack(opening, lengths),
            use_cache=False,
            output_hidden_states=True,
        ).hidden_states
        at_depth: Tensor = states[round(depth * (len(states) - 1))]
        return at_depth[0, torch.tensor(lengths).cumsum(0) - 1].float()

    def _tokens(self, text: str, *, special: bool = False) -> list[int]:
        """Unless `special`, `<image>` in the text is only text."""
        ids: list[int] = self._processor.tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=not special, verbose=False
        )
        return ids
