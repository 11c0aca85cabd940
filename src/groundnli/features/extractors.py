"""The features of photos: from the store where it has them, and from the backbone where not."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from more_itertools import chunked

from groundnli.core.errors import GroundnliError, PhotoError, needing_extra
from groundnli.core.examples import Example, Photo
from groundnli.features.store import Features, FeatureStore
from groundnli.formats.photos import open_photo, photo_digest
from groundnli.runtime.hub import model_signature
from groundnli.runtime.processes import PerProcess
from groundnli.runtime.progress import track

if TYPE_CHECKING:
    from groundnli.features.backbones import Backbone

DEFAULT_BACKBONE = "resnet18.a1_in1k"

Found = Features | GroundnliError

_BATCH = 16


class Extractor(ABC):
    def __init__(self, maker: str, store_root: Path | None) -> None:
        self.maker = maker
        self.store = FeatureStore(maker, store_root)

    def features(self, examples: Sequence[Example], *, keep: bool = False) -> list[Found]:
        """Each example's features, or why it has none. With `keep`, new ones are stored."""
        photos = {example.photo_key: example.image for example in examples}
        digests = {key: _digest(photo) for key, photo in photos.items()}
        keys = [
            self._key(digest, example) if isinstance(digest, str) else digest
            for example in examples
            for digest in [digests[example.photo_key]]
        ]
        missing = {
            key: example
            for key, example in zip(keys, examples, strict=True)
            if isinstance(key, str) and key not in self.store
        }
        features = self._compute(list(missing.values()))
        if keep and missing:
            features = track(features, "Extracting features", len(missing))
        computed = zip(missing, features, strict=True)
        found: dict[str, Found] = {}
        for chunk in map(dict, chunked(computed, _BATCH)):
            found |= self._kept(chunk) if keep else chunk
        for key in keys:
            if isinstance(key, str) and key not in found:
                found[key] = self.store[key]
        return [found[key] if isinstance(key, str) else key for key in keys]

    def _kept(self, chunk: Mapping[str, Found]) -> dict[str, Found]:
        """Store the features, so that they leave memory, and give back the errors."""
        self.store.add({key: f for key, f in chunk.items() if not isinstance(f, GroundnliError)})
        return {key: f for key, f in chunk.items() if isinstance(f, GroundnliError)}

    def _key(self, digest: str, example: Example) -> str:
        return digest

    @abstractmethod
    def _compute(self, examples: Sequence[Example]) -> Iterator[Found]: ...


class BackboneExtractor(Extractor, PerProcess):
    def __init__(
        self, backbone: str, device: str | None = None, store_root: Path | None = None
    ) -> None:
        super().__init__(model_signature(backbone), store_root)
        self._name, self._device = backbone, device

    @cached_property
    def _backbone(self) -> Backbone:
        with needing_extra("torch", "Extracting a photo's features"):
            from groundnli.features.backbones import Backbone
            from groundnli.runtime.torch_devices import choose_device

        return Backbone(self._name, choose_device(self._device))

    def _compute(self, examples: Sequence[Example]) -> Iterator[Found]:
        for batch in chunked(examples, _BATCH):
            errors, pixels = {}, []
            for place, example in enumerate(batch):
                assert example.image is not None
                try:
                    pixels.append(self._backbone.pixels(open_photo(example.image)))
                except PhotoError as error:
                    errors[place] = error
            features = iter(self._backbone.features(pixels) if pixels else ())
            yield from (errors.get(place) or next(features) for place in range(len(batch)))


def _digest(photo: Photo | None) -> str | PhotoError:
    assert photo is not None
    try:
        return photo_digest(photo)
    except PhotoError as error:
        return error
