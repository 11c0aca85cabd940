"""The default judge's back ends, each made when it is first needed."""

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
from groundnli.judging.readers.prompts import QUESTION_LEAD, question_by_premise
from groundnli.judging.signals import (
    BY_PHRASES,
    DESCRIBED,
    PRESETS,
    WHOLE_PREMISE,
    WHOLE_PRESETS,
    Preset,
    Role,
    Signals,
)
from groundnli.runtime.hub import model_type

if TYPE_CHECKING:
    from groundnli.backends.endpoint.server import Server
    from groundnli.runtime.hardware import Compute

DEFAULT_VISION_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
SNLI_TEXT_MODEL = "cross-encoder/nli-deberta-v3-small"
"""It keeps SNLI's conventions, and is lost in a premise of more than three sentences."""
BASE_TEXT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LARGE_TEXT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Backend = TypeVar("Backend")


def default_names(
    preset: Preset, premise_signals: Signals, calibrated: Mapping[Role, Identity]
) -> dict[Role, str]:
    """A calibration chooses among our text models. It cannot make another download."""
    text = LARGE_TEXT_MODEL if preset == "accurate" else BASE_TEXT_MODEL
    if premise_signals == WHOLE_PREMISE:
        text = SNLI_TEXT_MODEL
    elif (own := calibrated.get("premise")) and own.model in (BASE_TEXT_MODEL, LARGE_TEXT_MODEL):
        text = own.model
    return {"image": DEFAULT_VISION_MODEL, "premise": text, "description": SNLI_TEXT_MODEL}


def is_tuned(vision_model: str) -> bool:
    """Whether it is of the family that has a back end of its own, with every ability."""
    if vision_model.startswith(SERVED):
        return False
    family = ("idefics3", "smolvlm", None)
    return vision_model == DEFAULT_VISION_MODEL or model_type(vision_model) in family


def photo_signals(preset: Preset, vision_model: str, *, whole: bool) -> Signals:
    """Those of the preset that the model's back end has."""
    if preset == "fast" or is_tuned(vision_model):
        return (WHOLE_PRESETS if whole else PRESETS)[preset]
    # A description would need a text model from the hub.
    describes = preset == "accurate" and not vision_model.startswith(SERVED)
    return {**BY_PHRASES, **(DESCRIBED if describes else {})}


class Endpoint(NamedTuple):
    address: str
    concurrency: int


class Models:
    """Those that are given the same `made` share their back ends."""

    def __init__(
        self,
        names: Mapping[Role, str],
        device: str | None = None,
        precision: Precision = "auto",
        made: dict[Any, Any] | None = None,
        endpoint: Endpoint | None = None,
    ) -> None:
        self.names, self._device, self._precision = names, device, precision
        self._made, self.endpoint = {} if made is None else made, endpoint

    def is_served(self, role: Role) -> bool:
        return self.names[role].startswith(SERVED)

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
        if is_tuned(name):
            from groundnli.backends.smolvlm.backend import SmolVLM

            return self._shared(SmolVLM, name, self.compute, QUESTION_LEAD)
        from groundnli.backends.chat_vision import ChatVision

        return self._shared(ChatVision, name, self.compute)

    @cached_property
    def encoder(self) -> Encoder:
        from groundnli.backends.sentence_encoder import SentenceEncoder

        return self._shared(SentenceEncoder, SENTENCE_ENCODER, self.compute.device)

    def text(self, role: Role = "premise") -> TextBackend:
        if self.is_served(role):
            from groundnli.backends.endpoint.backend import ServedText

            return self._shared(ServedText, self.server, self.names[role], question_by_premise)
        from groundnli.backends.cross_encoder import CrossEncoder

        return self._shared(CrossEncoder, self.names[role], self.compute)

    def identity(self, role: Role) -> Identity:
        return (self.vision if role == "image" else self.text(role)).identity

    def vision_with(self, ability: type) -> Any:
        """The vision back end, which must have one of the abilities in `protocols`."""
        if not isinstance(self.vision, ability):
            raise GroundnliError(
                f"This takes a vision model with {ability.__name__}, "
                f"which {self.names['image']} lacks."
            )
        return self.vision

    def _shared(self, kind: type[Backend], *settings: Any) -> Backend:
        backend: Backend = self._made.setdefault((kind, *settings), kind(*settings))
        return backend
