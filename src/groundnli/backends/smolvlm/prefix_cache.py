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


class PrefixCache:
    """The processor's `lead` is read in the same pass as the photo."""

    def __init__(self, model: Model, processor: Processor) -> None:
        self._model, self._processor, self._lead = model, processor, processor.lead
        self._entries: OrderedDict[tuple[str, tuple[int, ...]], KVCache] = OrderedDict()
        self._decoder = ThreadPoolExecutor(1)
        self._prefetched: dict[str, Future[Floats]] = {}

    def prefetch(self, photos: Sequence[Photo]) -> None:
        """Decode these in a thread, while the model works on others."""
        for photo in photos:
            with suppress(PhotoError):  # It is reported when its own turn comes.
                digest = photo_digest(photo)
                if (digest, self._lead) not in self._entries and digest not in self._prefetched:
                    self._prefetched[digest] = self._decoder.submit(self._processor.pixels, photo)
        # Some were left by callers that stopped early.
        self._prefetched = dict(list(self._prefetched.items())[-_MAX_ENTRIES:])

    def encode(self, photos: Sequence[Photo]) -> None:
        """Run the model, in one batch, on those that are not cached."""
        by_key = {(photo_digest(photo), self._lead): photo for photo in photos}
        new = {key: photo for key, photo in by_key.items() if key not in self._entries}
        if new:
            pixels = [
                future.result()
                if (future := self._prefetched.pop(digest, None))
                else self._processor.pixels(photo)
                for (digest, _), photo in new.items()
            ]
            caches = self._model.prefill(self._processor.photo_prompt, np.stack(pixels))
            self._entries.update(zip(new, caches, strict=True))

    def continuations(self, photo: Photo, texts: Sequence[list[int]]) -> list[Continuation]:
        """For each text, the cache that it goes on from and the tokens that are left."""
        lead = self._lead
        prefixes = [lead if tuple(text[: len(lead)]) == lead else () for text in texts]
        caches = {prefix: self.after(photo, prefix) for prefix in dict.fromkeys(prefixes)}
        return [(caches[p], text[len(p) :]) for p, text in zip(prefixes, texts, strict=True)]

    def after(self, photo: Photo, prefix: Sequence[int]) -> KVCache:
        key = photo_digest(photo), tuple(prefix)
        if key[1] == self._lead:
            self.encode([photo])
        elif key not in self._entries:
            bare = self._model.crop(self.after(photo, self._lead), len(self._lead))
            self._entries[key] = self._model.extend(bare, np.array([prefix]))[0] if prefix else bare
        self._entries.move_to_end(key)
        while len(self._entries) > _MAX_ENTRIES:
            self._entries.popitem(last=False)
        return self._entries[key]
