"""The text back end: any pretrained three-way NLI cross-encoder."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from groundnli.backends.batching import length_batches
from groundnli.backends.loading import identity_of, opening_model, read_json
from groundnli.backends.onnx.deberta import OnnxDeberta, is_convertible
from groundnli.backends.protocols import Identity, LogProbabilities
from groundnli.backends.special_tokens import as_text
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import LABELS
from groundnli.runtime.hardware import Compute, require_torch
from groundnli.runtime.hub import PINNED, model_config
from groundnli.runtime.processes import PerProcess

_BATCH_TOKENS = 1024

Encoding = Mapping[str, list[int]]
"""A tokenized pair: `input_ids`, and whatever else the model takes for each token."""


class Classifier(Protocol):
    """A sequence classifier and its tokenizer, in either runtime."""

    special_tokens: list[str]

    def tokenize(self, premise: str, claim: str) -> Encoding: ...

    def logits(self, pairs: Sequence[Encoding]) -> NDArray[np.float32]:
        """(pairs, labels)"""


class CrossEncoder(PerProcess):
    """Its weights load when they are first needed."""

    def __init__(self, name: str, compute: Compute) -> None:
        self._name, self._preferred = name, compute

    @property
    def identity(self) -> Identity:
        return identity_of(self._name, self._compute)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[LogProbabilities | GroundnliError]:
        return self._model.infer(pairs) if pairs else []

    @cached_property
    def _compute(self) -> Compute:
        # With no config, loading fails and says why.
        config = {} if self._name in PINNED else model_config(self._name)
        return self._preferred if not config or is_convertible(config) else self._preferred.in_torch

    @cached_property
    def _model(self) -> "_NliModel":
        return _NliModel(self._name, self._compute)


class _NliModel:
    def __init__(self, name: str, compute: Compute) -> None:
        if compute.runtime == "torch":
            require_torch(f"The model {name}")
        if name not in PINNED and (config := model_config(name)):
            _label_order(name, config)  # A model for another task is refused before its download.
        with opening_model(name) as folder:
            config = read_json(folder / "config.json")
            self._label_order = _label_order(name, config)
            self._max_tokens = int(
                min(
                    read_json(folder / "tokenizer_config.json").get("model_max_length") or np.inf,
                    config.get("max_position_embeddings", 512),
                )
            )
            self.classifier: Classifier
            if compute.runtime == "onnx":
                self.classifier = OnnxDeberta(name, folder, compute)
            else:
                from groundnli.backends.torch_text import TorchClassifier

                self.classifier = TorchClassifier(folder, compute)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[LogProbabilities | GroundnliError]:
        encoded = [self.tokenize(premise, claim) for premise, claim in pairs]
        lengths = [len(pair["input_ids"]) for pair in encoded]
        results: dict[int, LogProbabilities | GroundnliError] = {
            index: GroundnliError(
                f"the premise and the claim are {length:,} tokens together, "
                f"and the text model reads at most {self._max_tokens:,}"
            )
            for index, length in enumerate(lengths)
            if length > self._max_tokens
        }
        fitting = [index for index in range(len(pairs)) if index not in results]
        for batch in length_batches(fitting, lengths, _BATCH_TOKENS):
            logits = self.classifier.logits([encoded[index] for index in batch])
            logprobs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
            for index, row in zip(batch, logprobs[:, self._label_order].tolist(), strict=True):
                results[index] = dict(zip(LABELS, row, strict=True))
        return [results[index] for index in range(len(pairs))]

    def tokenize(self, premise: str, claim: str) -> Encoding:
        # Asking the tokenizer to split special tokens is not enough: to DeBERTa's, `[SEP]` is
        # also an ordinary piece.
        special = self.classifier.special_tokens
        return self.classifier.tokenize(as_text(premise, special), as_text(claim, special))


def _label_order(name: str, config: Mapping[str, Any]) -> list[int]:
    """The index of each of our labels among the model's outputs."""
    id2label = config.get("id2label") or {}
    indices = {label.lower(): int(index) for index, label in id2label.items()}
    if set(indices) != set(LABELS):
        raise GroundnliError(
            f"The text model {name} is not an NLI model: its config names the labels "
            f"{', '.join(list(id2label.values())[:5]) or 'of no task'}, not {', '.join(LABELS)}."
        )
    return [indices[label] for label in LABELS]
