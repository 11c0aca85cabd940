"""What the judge asks of a model. A back end owns its caching and batching, and no prompt."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, runtime_checkable

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.labels import Label

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

    from groundnli.backends.adapter import Adapter

Precision = Literal["auto", "float32"]
LogProbabilities = dict[Label, float]
"""A back end that gives only a label has minus infinity for the others."""
Margin = float | GroundnliError
"""Infinite where the back end gives only its answer, and an error where it gives none."""

SERVED = "endpoint:"
"""Before the name of a model that is behind an endpoint."""


@dataclass(frozen=True)
class Identity:
    """All that decides a back end's answers. None stands for not known."""

    model: str
    revision: str | None = None
    dtype: str | None = None


class Query(NamedTuple):
    photo: Photo
    questions: Sequence[str]
    captions: Sequence[Sequence[str]] = ()
    """Each as its words. Only `Likelihoods` and `Adapters` read them."""
    side: int | None = None
    """The pixels that the photo is scaled to, if not the model's own. Only `Adapters` heed it."""


class AdapterLogits(NamedTuple):
    """The log-odds that a caption is true, and that each of its words is."""

    claim: float
    words: list[float]


class Weighed(NamedTuple):
    margins: list[float]
    logprobs: list[list[float]]
    """The log-probability of each word of each caption."""
    blank_logprobs: list[list[float]]
    """The same, with a blank photo."""


class VisionBackend(Protocol):
    """A query whose photo cannot be read yields an error in place of its answers."""

    @property
    def identity(self) -> Identity: ...

    def length_problem(self, text: str) -> GroundnliError | None:
        """Why a text cannot be put in a question, if it cannot."""

    def margins(self, queries: Sequence[Query]) -> Iterator[Sequence[Margin] | GroundnliError]:
        """logit(Yes) - logit(No), for each question of each query."""


@runtime_checkable
class GetsReady(Protocol):
    def get_ready(self) -> None:
        """Questions are about to come. It returns at once."""


@runtime_checkable
class Likelihoods(Protocol):
    def weigh(self, queries: Sequence[Query], request: str) -> Iterator[Weighed | GroundnliError]:
        """The margins and, in the same pass, the captions' likelihoods as answers to `request`."""


@runtime_checkable
class Adapters(Protocol):
    def adapter_logits(
        self, queries: Sequence[Query], adapter: "Adapter"
    ) -> Iterator[list[AdapterLogits] | GroundnliError]:
        """For each caption of each query."""


@runtime_checkable
class Descriptions(Protocol):
    def describe(self, photo: Photo, request: str, count: int = 1, seed: int = 0) -> list[str]:
        """The likeliest one-sentence answer, then sampled ones."""


@runtime_checkable
class HiddenStates(Protocol):
    def states(
        self, queries: Sequence[Query], depth: float
    ) -> "Iterator[list[NDArray[float32]] | GroundnliError]":
        """The state just before each answer, taken at `depth` (0 to 1) of the layers."""


class TextBackend(Protocol):
    @property
    def identity(self) -> Identity: ...

    def infer(
        self, pairs: Sequence[tuple[str, str]]
    ) -> Iterable[LogProbabilities | GroundnliError]:
        """What each (premise, claim) is, or why it cannot be read."""


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> "NDArray[float32]":
        """(texts, 2, width): the mean of each text's token states, and their maximum."""
