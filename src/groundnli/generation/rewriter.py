"""Asks an instruction-tuned T5 for sentences that follow from a premise, or do not."""

import re
from collections.abc import Sequence

import torch
from more_itertools import chunked
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from groundnli.backends.loading import opening_model
from groundnli.backends.torch_loading import from_pretrained, load_model
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import Label
from groundnli.runtime.hardware import Compute

_REQUESTS: dict[Label, str] = {
    "entailment": "Write a short hypothesis that is entailed by the premise.",
    "neutral": "Write a hypothesis that is possibly true but not certain.",
    "contradiction": "Write a hypothesis that contradicts the premise.",
}
_NO_ANSWER = re.compile(
    r"premise|hypothesis|possible to|unlikely|^\W*(\w+\W*){0,2}$", re.IGNORECASE
)
_NEW_TOKENS = 20
_BATCH = 24


class Rewriter:
    def __init__(self, name: str, compute: Compute) -> None:
        with opening_model(name) as folder:
            self._tokenizer = from_pretrained(AutoTokenizer, folder)
            self._model = load_model(AutoModelForSeq2SeqLM, folder, compute)
        if self._model.dtype == torch.float16:
            self._model.float()  # T5's activations overflow in half precision.

    @torch.inference_mode()
    def rewrite(self, premises: Sequence[str], label: Label, seed: int) -> list[str]:
        """One sample for each premise, less those that are unfinished or no answer."""
        texts = []
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            for batch in chunked(premises, _BATCH):
                texts += self._sample(batch, label)
        return [
            text[:1].upper() + text[1:].rstrip(".") + "."
            for text in texts
            if not _NO_ANSWER.search(text)
        ]

    def _sample(self, premises: Sequence[str], label: Label) -> list[str]:
        # With the space, `</s>` and `<extra_id_0>` in a premise are only text.
        prompts = [f"Premise: {p.replace('<', '< ')}\n{_REQUESTS[label]}" for p in premises]
        inputs = self._tokenizer(prompts, return_tensors="pt", padding=True, verbose=False)
        length, most = inputs["input_ids"].shape[1], self._tokenizer.model_max_length
        if length > most:
            raise GroundnliError(
                f"the premise makes {length:,} tokens, and the writer reads {most}"
            )
        written = self._model.generate(
            **inputs.to(self._model.device),
            max_new_tokens=_NEW_TOKENS,
            do_sample=True,
            top_k=20,
            temperature=0.9,
        )
        finished = written[(written == self._tokenizer.eos_token_id).any(dim=1)]
        return [
            text.strip()
            for text in self._tokenizer.batch_decode(finished, skip_special_tokens=True)
        ]
