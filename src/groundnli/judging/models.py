"""The default judge's back ends, each made when it is first needed."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from groundnli.backends.protocols import Identity, Precision, TextBackend, VisionBackend
from groundnli.core.errors import GroundnliError
from groundnli.judging.prompts import QUESTION_LEAD
from groundnli.judging.signals import Role

if TYPE_CHECKING:
    from groundnli.runtime.hardware import Compute

DEFAULT_VISION_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
DEFAULT_TEXT_MODEL = "cross-encoder/nli-deberta-v3-small"


class Models:
    def __init__(
        self, names: Mapping[Role, str], device: str | None = None, precision: Precision = "auto"
    ) -> None:
        self.names, self._device, self._precision = names, device, precision
        self._texts: dict[str, TextBackend] = {}

    @cached_property
    def compute(self) -> "Compute":
        from groundnli.runtime.hardware import choose_compute

        return choose_compute(self._device, shortcuts=self._precision == "auto")

    @cached_property
    def vision(self) -> VisionBackend:
        from groundnli.backends.smolvlm.backend import SmolVLM

        return SmolVLM(self.names["image"], self.compute, QUESTION_LEAD)

    def text(self, role: Role = "premise") -> TextBackend:
        from groundnli.backends.cross_encoder import CrossEncoder

        name = self.names[role]
        return self._texts.setdefault(name, CrossEncoder(name, self.compute))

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
