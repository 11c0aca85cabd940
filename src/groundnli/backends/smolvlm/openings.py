"""The model's cache after a photo and the start of a prompt, kept for the photos last seen."""

from collections import OrderedDict
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch

from groundnli.backends.smolvlm.network import Network
from groundnli.core.examples import Photo
from groundnli.formats.photos import photo_digest

_KEPT = 48

Opening = Any


class Openings:
    """`lead` is how most questions begin. It is read in the same pass as the photo."""

    def __init__(self, network: Network, lead: str) -> None:
        self._network, self._lead = network, lead
        self._lead_tokens = tuple(network.tokens(lead))
        self._kept: OrderedDict[tuple[str, tuple[int, ...]], Opening] = OrderedDict()

    def encode(self, photos: Sequence[Photo]) -> None:
        """In one batch, those that are not kept."""
        named = {(photo_digest(photo), self._lead_tokens): photo for photo in photos}
        new = {key: photo for key, photo in named.items() if key not in self._kept}
        if not new:
            return
        together = self._network.read_photos(list(new.values()), self._lead)
        for place, key in enumerate(new):
            self._kept[key] = deepcopy(together)
            self._kept[key].batch_select_indices(torch.tensor([place], device=self._network.device))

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
            cache = deepcopy(self.after(photo, self._lead_tokens))
            cache.crop(-len(self._lead_tokens))
            if tokens:
                ids = torch.tensor([tokens], device=self._network.device)
                self._network.body.text_model(input_ids=ids, cache=cache, use_cache=True)
            self._kept[key] = cache
        self._kept.move_to_end(key)
        while len(self._kept) > _KEPT:
            self._kept.popitem(last=False)
        return self._kept[key]
