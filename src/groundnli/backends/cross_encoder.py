"""The text back end: any pretrained three-way NLI cross-encoder."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from groundnli.backends.batching import of_like_length
from groundnli.backends.converted.deberta import ConvertedDeberta, is_convertible
from groundnli.backends.loading import identity_of, load_weights, opening_model
from groundnli.backends.protocols import Identity, LogProbabilities
from groundnli.backends.special_tokens import as_text
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import LABELS
from groundnli.runtime.hardware import Compute
from groundnli.runtime.hub import PINNED, model_type

_BATCH_TOKENS = 1024


class CrossEncoder:
    """Its weights load when they are first needed."""

    def __init__(self, name: str, compute: Compute) -> None:
        self._name, self._compute = name, compute

    @property
    def identity(self) -> Identity:
        is_deberta = self._name in PINNED or model_type(self._name) == "deberta-v2"
        return identity_of(self._name, self._compute if is_deberta else self._compute.in_torch)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[LogProbabilities | GroundnliError]:
        return self._network.infer(pairs) if pairs else []

    @cached_property
    def _network(self) -> "_Network":
        return _Network(self._name, self._compute)


class _Network:
    def __init__(self, name: str, compute: Compute) -> None:
        with opening_model(name) as folder:
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            places = {label.lower(): place for place, label in config.id2label.items()}
            if set(places) != set(LABELS):
                raise GroundnliError(
                    f"The text model {name} is not an NLI model: its config names the labels "
                    f"{', '.join(list(config.id2label.values())[:5])}, not {', '.join(LABELS)}."
                )
            self._tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            load = partial(load_weights, AutoModelForSequenceClassification, folder)
            self._logits: Callable[[Any], Tensor] = (
                ConvertedDeberta(name, config, compute.weight_bits, load)
                if compute.weight_bits and is_convertible(config)
                else _in_torch(load(compute))
            )
        self._order = [places[label] for label in LABELS]
        self._max_tokens = min(
            self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512)
        )

    @torch.inference_mode()
    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[LogProbabilities | GroundnliError]:
        encoded = [
            self._tokenizer(self._as_text(premise), self._as_text(claim), verbose=False)
            for premise, claim in pairs
        ]
        lengths = [len(pair["input_ids"]) for pair in encoded]
        results: dict[int, LogProbabilities | GroundnliError] = {
            place: GroundnliError(
                f"the premise and the claim are {length:,} tokens together, "
                f"and the text model reads at most {self._max_tokens:,}"
            )
            for place, length in enumerate(lengths)
            if length > self._max_tokens
        }
        fitting = [place for place in range(len(pairs)) if place not in results]
        for batch in of_like_length(fitting, lengths, _BATCH_TOKENS):
            inputs = self._tokenizer.pad([encoded[place] for place in batch], return_tensors="pt")
            rows = self._logits(inputs)[:, self._order].log_softmax(-1).tolist()
            for place, row in zip(batch, rows, strict=True):
                results[place] = dict(zip(LABELS, row, strict=True))
        return [results[place] for place in range(len(pairs))]

    def _as_text(self, text: str) -> str:
        # Asking the tokenizer to split special tokens is not enough: to DeBERTa's, `[SEP]` is
        # also an ordinary piece.
        return as_text(text, self._tokenizer.all_special_tokens)


def _in_torch(model: Any) -> Callable[[Any], Tensor]:
    if model.config.model_type == "deberta-v2" and model.config.relative_attention:
        for layer in model.base_model.encoder.layer:
            layer.attention.self.register_forward_pre_hook(_only_near, with_kwargs=True)
    return lambda inputs: model(**inputs.to(model.device)).logits.float()


def _only_near(attention: Any, args: Any, kwargs: dict[str, Any]) -> None:
    """DeBERTa scores each token against 512 distances, though a short text has only a few."""
    distances = kwargs["rel_embeddings"]
    middle = len(distances) // 2
    attention.pos_ebd_size = reach = min(args[0].shape[1], middle)
    kwargs["rel_embeddings"] = distances[middle - reach : middle + reach]
