"""The default judge's models, and the back ends that run them."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from groundnli.backends.protocols import (
    SERVED,
    Encoder,
    Identity,
    Precision,
    TextBackend,
    VisionBackend,
)
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Source
from groundnli.judging.features.prompts import QUESTION_LEAD, question_by_premise
from groundnli.runtime.hub import model_type

if TYPE_CHECKING:
    from groundnli.backends.endpoint.server import Server
    from groundnli.backends.ocr import Ocr
    from groundnli.runtime.hardware import Compute

DEFAULT_VISION_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
SNLI_TEXT_MODEL = "cross-encoder/nli-deberta-v3-small"
"""Trained on SNLI, so it follows that data set's conventions."""
BASE_TEXT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LARGE_TEXT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Backend = TypeVar("Backend")


class Endpoint(NamedTuple):
    address: str
    concurrency: int


class Backends:
    """Lazily built back ends. Instances that share `cache` share the loaded weights."""

    def __init__(
        self,
        names: Mapping[Source, str],
        device: str | None = None,
        precision: Precision = "auto",
        cache: dict[Any, Any] | None = None,
        endpoint: Endpoint | None = None,
    ) -> None:
        self.names, self._device, self._precision = names, device, precision
        self._cache, self.endpoint = {} if cache is None else cache, endpoint

    def is_served(self, source: Source) -> bool:
        return self.names[source].startswith(SERVED)

    @cached_property
    def has_likelihoods(self) -> bool:
        """Whether the vision model is of the SmolVLM family, whose back end has every ability."""
        name = self.names["image"]
        if self.is_served("image"):
            return False
        return name == DEFAULT_VISION_MODEL or model_type(name) in ("idefics3", "smolvlm", None)

    @cached_property
    def server(self) -> "Server":
        from groundnli.backends.endpoint.server import Server

        assert self.endpoint is not None
        return self._shared(Server, *self.endpoint)

    @cached_property
    def compute(self) -> "Compute":
        from groundnli.runtime.hardware import choose_compute

        return choose_compute(self._device, shortcuts=self._precision == "auto")

    @cached_property
    def vision(self) -> VisionBackend:
        name = self.names["image"]
        if self.is_served("image"):
            from groundnli.backends.endpoint.backend import ServedVision

            return self._shared(ServedVision, self.server, name)
        if self.has_likelihoods:
            from groundnli.backends.smolvlm.backend import SmolVLM

            return self._shared(SmolVLM, name, self.compute, QUESTION_LEAD)
        from groundnli.backends.chat_vision import ChatVision

        return self._shared(ChatVision, name, self.compute)

    @cached_property
    def encoder(self) -> Encoder:
        from groundnli.backends.sentence_encoder import SentenceEncoder

        return self._shared(SentenceEncoder, SENTENCE_ENCODER, self.compute.device)

    @cached_property
    def ocr(self) -> "Ocr":
        from groundnli.backends.ocr import Ocr

        return self._shared(Ocr)

    @cached_property
    def text(self) -> TextBackend:
        name = self.names["premise"]
        if self.is_served("premise"):
            from groundnli.backends.endpoint.backend import ServedText

            return self._shared(ServedText, self.server, name, question_by_premise)
        from groundnli.backends.cross_encoder import CrossEncoder

        return self._shared(CrossEncoder, name, self.compute)

    def identity(self, source: Source) -> Identity:
        return (self.vision if source == "image" else self.text).identity

    def vision_with(self, ability: type) -> Any:
        """The vision back end, which must have one of the abilities in `protocols`."""
        if not isinstance(self.vision, ability):
            raise GroundnliError(
                f"This takes a vision model with {ability.__name__}, "
                f"which {self.names['image']} lacks."
            )
        return self.vision

    def _shared(self, kind: type[Backend], *settings: Any) -> Backend:
        backend: Backend = self._cache.setdefault((kind, *settings), kind(*settings))
        return backend
