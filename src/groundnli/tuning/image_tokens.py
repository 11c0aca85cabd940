"""The vision tower's tokens for each photo. They are stored, since training never changes them."""

from collections.abc import Iterator, Sequence

from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.core.errors import PhotoError
from groundnli.core.examples import Example
from groundnli.features.extractors import Extractor, Found
from groundnli.features.store import as_features
from groundnli.runtime.hub import model_signature


class ImageTokenExtractor(Extractor):
    def __init__(self, model: SmolVLM, side: int) -> None:
        identity = model.identity
        name = f"{model_signature(identity.model)}@{identity.revision}#1:image_tokens@{side}"
        super().__init__(name, None)
        self._model, self._side = model, side

    def _compute(self, examples: Sequence[Example]) -> Iterator[Found]:
        for example in examples:
            assert example.image is not None
            try:
                yield from as_features(tokens=self._model.image_tokens([example.image], self._side))
            except PhotoError as error:
                yield error
