"""Any transformers vision model that has a chat template, through its own processor."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from groundnli.backends.loading import identity_of, length_error
from groundnli.backends.protocols import Identity, Query
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Photo
from groundnli.formats.photos import open_photo
from groundnli.runtime.hardware import Compute, require_torch
from groundnli.runtime.processes import PerProcess

if TYPE_CHECKING:
    from groundnli.backends.torch_chat import ChatModel


class ChatVision(PerProcess):
    """Its weights load when they are first needed."""

    def __init__(self, name: str, compute: Compute) -> None:
        self._name, self._compute = name, compute.in_torch

    @property
    def identity(self) -> Identity:
        return identity_of(self._name, self._compute)

    def length_problem(self, text: str) -> GroundnliError | None:
        return length_error(len(self._model.encode(text)))

    def margins(self, queries: Sequence[Query]) -> Iterator[list[float] | GroundnliError]:
        for query in queries:
            try:
                yield self._model.margins(open_photo(query.photo), query.questions)
            except PhotoError as error:
                yield error

    def describe(self, photo: Photo, request: str, count: int = 1, seed: int = 0) -> list[str]:
        texts = self._model.answers(open_photo(photo), request, count, seed)
        return [" ".join(text.partition(".")[0].split()) + "." for text in texts]

    @cached_property
    def _model(self) -> "ChatModel":
        require_torch(f"The model {self._name}")
        from groundnli.backends.torch_chat import ChatModel

        return ChatModel(self._name, self._compute)
