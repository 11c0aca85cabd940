"""The protocol that the pretrained generator and trained runs follow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Photo, Source
from groundnli.core.labels import LABELS, Label, Probabilities


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    label: Label
    """The label that was asked for."""
    probabilities: Probabilities | None = None
    """What the judge that verified it says, if one did."""

    def to_dict(self) -> dict[str, Any]:
        """The object that `groundnli generate --json` prints."""
        return {"text": self.text, "label": self.label, "probabilities": self.probabilities}


@dataclass(frozen=True)
class Decoding:
    """How a trained run picks its words."""

    method: Literal["greedy", "beam", "sample"] = "beam"
    beam_width: int = 5
    seed: int = 0

    def __str__(self) -> str:
        details = {"greedy": "", "beam": f":{self.beam_width}", "sample": f":seed{self.seed}"}
        return self.method + details[self.method]


class Generator(ABC):
    """Turns a premise or a photo, a label and a count into sentences."""

    sources: frozenset[Source] = BOTH
    """The sources that it reads."""
    needs: frozenset[Source] = frozenset()
    """Those among them that it cannot do without."""
    labels: tuple[Label, ...] = LABELS
    """The labels that it can write for."""

    @property
    def signature(self) -> str:
        return f"{type(self).__module__}.{type(self).__qualname__}"

    @abstractmethod
    def generate_many(
        self, requests: Iterable[Example], n: int = 1
    ) -> Iterator[list[Sentence] | GroundnliError]:
        """Up to `n` sentences for each request's sources and label. Its claim is not read."""

    def perplexity(self, examples: Sequence[Example]) -> float | None:
        """Of the examples' claims, for a generator that can tell."""
        return None

    def generate(
        self,
        image: Photo | None = None,
        premise: str | None = None,
        label: Label = "entailment",
        n: int = 1,
    ) -> list[Sentence]:
        """Up to `n` sentences, the best first. Bad input raises `GroundnliError`.

        >>> generator.generate(premise="A beagle races over a lawn.")[0].text
        'A dog is outside.'
        """
        (sentences,) = self.generate_many(
            [Example("", premise=premise, image=image, label=label)], n
        )
        if isinstance(sentences, GroundnliError):
            raise sentences
        return sentences
