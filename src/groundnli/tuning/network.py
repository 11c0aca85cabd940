"""The language model with a trainable adapter, and its loss."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, rms_norm
from transformers import AutoModelForImageTextToText, DynamicCache

from groundnli.backends.adapter import LINEAR_MAPS, Adapter, AdapterInfo
from groundnli.backends.smolvlm.config import TextConfig
from groundnli.backends.smolvlm.processor import Processor
from groundnli.backends.smolvlm.torch_lora import with_lora
from groundnli.backends.smolvlm.torch_model import embed_prompt
from groundnli.backends.torch_loading import load_model
from groundnli.runtime.hardware import Compute
from groundnli.runtime.torch_devices import fastest_dtype
from groundnli.tuning.photos import Claim

RANK = 8
LABEL_SMOOTHING = 0.03
"""Some twins are true after all, and some captions false."""
WORD_LOSS_WEIGHT = 0.3

_MARGIN_TO_LOGIT = 0.25
_RIDGE_PENALTY = 3
_TRUE_WORD_LOGIT = 3


class Pack(NamedTuple):
    """Claims about one photo, which run as one sequence."""

    image_tokens: Any
    claims: Sequence[Claim]


class Network:
    """Only `weights` is trained. The model itself is frozen."""

    def __init__(
        self, folder: Path, processor: Processor, device: torch.device, start: Adapter | None
    ) -> None:
        # Gradients would underflow in float16.
        compute = Compute(str(device), "torch", fastest_dtype(device) == torch.bfloat16)
        model = load_model(AutoModelForImageTextToText, folder, compute).requires_grad_(False)
        self._body, self._text, self._processor = model.model, model.model.text_model, processor
        del self._body.vision_model
        yes, no = (processor.encode(word)[0] for word in (" Yes", " No"))
        self._yes_minus_no = model.lm_head.weight[yes].float() - model.lm_head.weight[no].float()
        self._adapted = TextConfig(num_hidden_layers=len(self._text.layers)).adapted_layers
        tensors = {n: torch.tensor(t) for n, t in start.tensors.items()} if start else self._fresh()
        self._names, self._device = list(tensors), device
        self.weights = nn.ParameterList(tensor.float().to(device) for tensor in tensors.values())

    def adapter(self, info: AdapterInfo) -> Adapter:
        return Adapter(info, {n: t.half().numpy(force=True) for n, t in self._tensors.items()})

    def logits(self, pack: Pack) -> tuple[Tensor, list[Tensor]]:
        """Of each claim, and of each claim's words."""
        states, ends, word_ends = self._states(pack, self._adapted.stop)
        heads = self._tensors["heads"]
        logits = _normed(states) @ heads[:-1] + heads[-1]
        return logits[ends, 0], [logits[own, 1] for own in word_ends]

    def loss(self, pack: Pack) -> Tensor:
        """Summed over the claims. A false claim teaches its words only if it says which fail."""
        logits, word_logits = self.logits(pack)
        loss = torch.zeros((), device=self._device)
        for claim, logit, words in zip(pack.claims, logits, word_logits, strict=True):
            target = abs(claim.is_true - LABEL_SMOOTHING)
            own = binary_cross_entropy_with_logits(logit, torch.full_like(logit, target))
            if claim.is_true or claim.false_words:
                are_true = words.new_tensor([n not in claim.false_words for n in range(len(words))])
                of_words = binary_cross_entropy_with_logits(words, are_true, reduction="sum")
                own = own + WORD_LOSS_WEIGHT * of_words
            loss = loss + claim.weight * own
        return loss

    @torch.no_grad()
    def start_from_margins(self, packs: Sequence[Pack]) -> None:
        """Fit the claim's head to the untouched model's margin of Yes over No, by ridge."""
        inputs, margins = [], []
        for pack in packs:
            both, ends, _ = self._states(pack, self._adapted.stop, len(self._text.layers))
            lower, top = both[:, ends]
            inputs.append(_normed(lower))
            margins.append(self._text.norm(top).float() @ self._yes_minus_no)
        x, y = torch.cat(inputs).cpu(), _MARGIN_TO_LOGIT * torch.cat(margins).cpu()
        centred = x - x.mean(0)
        gram = centred.T @ centred + _RIDGE_PENALTY * torch.eye(x.shape[1])
        weights = torch.linalg.solve(gram, centred.T @ (y - y.mean()))
        self._tensors["heads"][:, 0] = torch.cat([weights, -(x.mean(0) @ weights)[None]])

    @property
    def _tensors(self) -> dict[str, Tensor]:
        return dict(zip(self._names, self.weights, strict=True))

    def _fresh(self) -> dict[str, Tensor]:
        tensors = {"heads": torch.zeros(len(self._yes_minus_no) + 1, 2)}
        tensors["heads"][-1, 1] = _TRUE_WORD_LOGIT
        maps = [name for group in LINEAR_MAPS.values() for name in group]
        for name in (f"{layer}.{name}" for layer in self._adapted for name in maps):
            outputs, inputs = self._text.layers.get_submodule(name).weight.shape
            tensors[f"{name}.a"] = torch.randn(inputs, RANK) / inputs**0.5
            tensors[f"{name}.b"] = torch.zeros(RANK, outputs)
        return tensors

    def _states(self, pack: Pack, *depths: int) -> tuple[Tensor, list[int], list[list[int]]]:
        """The claims' states after so many layers, with the index of each claim's last token and
        of each word's. Every claim sees the photo and its own earlier tokens, and no other claim.
        """
        ids, owners, positions, ends = (list[int]() for _ in range(4))
        word_ends = []
        prompt = self._processor.photo_prompt
        for number, claim in enumerate(pack.claims):
            own, own_ends = self._processor.claim_tokens(claim.words)
            word_ends.append([len(ids) + end for end in own_ends])
            ids += own
            owners += [number] * len(own)
            positions += range(len(prompt), len(prompt) + len(own))
            ends.append(len(ids) - 1)
        cache, owner = DynamicCache(), self._tensor(owners)
        with torch.no_grad():
            embedded = embed_prompt(self._body, prompt, self._tensor(pack.image_tokens)[None])
            causal = torch.ones(len(prompt), len(prompt), dtype=torch.bool).tril()
            self._run(embedded, range(len(prompt)), self._tensor(causal), cache, depths)
        same_claim = (owner[:, None] == owner).tril()
        mask = torch.cat([same_claim.new_ones(len(ids), len(prompt)), same_claim], dim=1)
        with with_lora(self._text.layers, self._tensors):
            embedded = self._text.embed_tokens(self._tensor([ids]))
            return self._run(embedded, positions, mask, cache, depths), ends, word_ends

    def _run(
        self, x: Tensor, positions: Sequence[int], mask: Tensor, cache: Any, depths: Sequence[int]
    ) -> Tensor:
        """x: (1, tokens, width) -> (tokens, width), or one such for each of several depths"""
        rotary, states = self._text.rotary_emb(x, self._tensor([list(positions)])), []
        for depth, layer in enumerate(self._text.layers[: max(depths)], 1):
            x = layer(x, attention_mask=mask[None, None], position_embeddings=rotary, cache=cache)
            states += [x[0]] * depths.count(depth)
        return torch.stack(states).squeeze(0)

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self._device)


def _normed(states: Tensor) -> Tensor:
    return rms_norm(states.float(), states.shape[-1:], eps=0)
