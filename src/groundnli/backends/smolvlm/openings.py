"""The model's memory after a photo and the start of a prompt, kept for the photos last seen."""

from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import torch
from PIL.Image import Image

from groundnli.backends.smolvlm.layers import Opening
from groundnli.backends.smolvlm.network import Network
from groundnli.core.errors import PhotoError
from groundnli.core.examples import Photo
from groundnli.formats.photos import photo_digest

_KEPT = 32


class Openings:
    """`lead` is how most questions begin. It is read in the same pass as the photo."""

    def __init__(self, network: Network, lead: str) -> None:
        self._network, self._lead = network, lead
        self._lead_tokens = tuple(network.tokens(lead))
        self._kept: OrderedDict[tuple[str, tuple[int, ...]], Opening] = OrderedDict()
        self._decoder = ThreadPoolExecutor(1)
        self._squares: dict[str, Future[Image]] = {}

    def expect(self, photos: Sequence[Photo]) -> None:
        """These are decoded while the model works on others."""
        for photo in photos:
            with suppress(PhotoError):  # It is reported when its own turn comes.
                digest = photo_digest(photo)
                if (digest, self._lead_tokens) not in self._kept and digest not in self._squares:
                    self._squares[digest] = self._decoder.submit(self._network.square, photo)
        # Some were left by callers that stopped early.
        self._squares = dict(list(self._squares.items())[-_KEPT:])

    def encode(self, photos: Sequence[Photo]) -> None:
        """In one batch, those that are not kept."""
        named = {(photo_digest(photo), self._lead_tokens): photo for photo in photos}
        new = {key: photo for key, photo in named.items() if key not in self._kept}
        if new:
            squares = [
                ahead.result()
                if (ahead := self._squares.pop(digest, None))
                else self._network.square(photo)
                for (digest, _), photo in new.items()
            ]
            read = self._network.read_photos(squares, self._lead)
            self._kept.update(zip(new, read, strict=True))

    def continuations(
        self, photo: Photo, texts: Sequence[list[int]]
    ) -> list[tuple[Opening, list[int]]]:
        """For each text, the opening that it goes on from and the tokens that are left."""
        lead = self._lead_tokens
        starts = [lead if tuple(text[: len(lead)]) == lead else () for text in texts]
        openings = {start: self.after(photo, start) for start in dict.fromkeys(starts)}
        return [(openings[s], text[len(s) :]) for s, text in zip(starts, texts, strict=True)]

    def after(self, photo: Photo, tokens: Sequence[int]) -> Opening:
        key = photo_digest(photo), tuple(tokens)
        if key[1] == self._lead_tokens:
            self.encode([photo])
        elif key not in self._kept:
            layers = self._network.layers
            bare = layers.shortened(self.after(photo, self._lead_tokens), len(self._lead_tokens))
            self._kept[key] = layers.extended(bare, torch.tensor([tokens]))[0] if tokens else bare
        self._kept.move_to_end(key)
        while len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        return self._kept[key]
