"""The KV caches after a photo and the start of a prompt, kept for the photos last seen."""

from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from groundnli.backends.smolvlm.model import Continuation, Floats, KVCache, Model
from groundnli.backends.smolvlm.processor import Processor
from groundnli.core.errors import PhotoError
from groundnli.core.examples import Photo
from groundnli.formats.photos import photo_digest

_MAX_ENTRIES = 32

Side = int | None
"""In pixels. None is the model's own."""


class PrefixCache:
    """The processor's `lead` is read in the same pass as the photo."""

    def __init__(self, model: Model, processor: Processor) -> None:
        self._model, self._processor, self._lead = model, processor, processor.lead
        self._entries: OrderedDict[tuple[str, Side, tuple[int, ...]], KVCache] = OrderedDict()
        self._decoder = ThreadPoolExecutor(1)
        self._prefetched: dict[tuple[str, Side], Future[Floats]] = {}

    def prefetch(self, photos: Sequence[Photo], side: Side) -> None:
        """Decode these in a thread, while the model works on others."""
        for photo in photos:
            with suppress(PhotoError):  # It is reported when its own turn comes.
                key = photo_digest(photo), side
                if (*key, self._lead) not in self._entries and key not in self._prefetched:
                    pixels = self._decoder.submit(self._processor.pixels, photo, side)
                    self._prefetched[key] = pixels
        # Some were left by callers that stopped early.
        self._prefetched = dict(list(self._prefetched.items())[-_MAX_ENTRIES:])

    def encode(self, photos: Sequence[Photo], side: Side) -> None:
        """Run the model, in one batch, on those that are not cached."""
        by_key = {(photo_digest(photo), side, self._lead): photo for photo in photos}
        new = {key: photo for key, photo in by_key.items() if key not in self._entries}
        if new:
            pixels = [
                future.result()
                if (future := self._prefetched.pop(key[:2], None))
                else self._processor.pixels(photo, side)
                for key, photo in new.items()
            ]
            prompt = self._processor.photo_prompt
            caches = self._model.prefill(prompt, np.stack(pixels))
            self._entries.update(zip(new, caches, strict=True))

    def continuations(
        self, photo: Photo, side: Side, texts: Sequence[list[int]]
    ) -> list[Continuation]:
        """For each text, the cache that it goes on from and the tokens that are left."""
        lead = self._lead
        prefixes = [lead if tuple(text[: len(lead)]) == lead else () for text in texts]
        caches = {prefix: self.after(photo, side, prefix) for prefix in dict.fromkeys(prefixes)}
        return [(caches[p], text[len(p) :]) for p, text in zip(prefixes, texts, strict=True)]

    def after(self, photo: Photo, side: Side, prefix: Sequence[int]) -> KVCache:
        key = photo_digest(photo), side, tuple(prefix)
        if tuple(prefix) == self._lead:
            self.encode([photo], side)
        elif key not in self._entries:
            bare = self._model.crop(self.after(photo, side, self._lead), len(self._lead))
            self._entries[key] = self._model.extend(bare, np.array([prefix]))[0] if prefix else bare
        self._entries.move_to_end(key)
        while len(self._entries) > _MAX_ENTRIES:
            self._entries.popitem(last=False)
        return self._entries[key]
