"""Where a judge looked: the regions whose hiding changes its support for a claim most."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageStat

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.formats.photos import open_photo

_GRID, _WINDOW = 5, 2
"""Overlapping windows of 2 x 2 cells are hidden: a single cell seldom hides a whole thing."""
_RISE_WEIGHT = 0.25
"""Hiding mere clutter raises a claim's support too, so a rise counts for less than a fall."""
_LEAST_CHANGE = 0.02
"""In log-odds."""
_LONGEST_SIDE = 1024
_HIGHLIGHT = (255, 140, 0)


class Occlusion:
    STEPS = (_GRID - _WINDOW + 1) ** 2

    def __init__(self, judge: Judge, example: Example) -> None:
        if example.image is None or "image" not in judge.sources:
            raise GroundnliError("Explaining takes a photo, and a judge that reads it.")
        self._judge, self._example = judge, example
        self._photo = open_photo(example.image)
        self._photo.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        self._changes, self._covers = np.zeros((2, _GRID, _GRID))
        self._full_support = self._support(self._photo)

    def steps(self) -> Iterator[int]:
        """Hide each window in turn. Yields how many are done."""
        fill = tuple(round(band) for band in ImageStat.Stat(self._photo).mean)
        xs, ys = ([round(side * n / _GRID) for n in range(_GRID + 1)] for side in self._photo.size)
        for done, (row, column) in enumerate(product(range(_GRID - _WINDOW + 1), repeat=2), 1):
            hidden = self._photo.copy()
            hidden.paste(fill, (xs[column], ys[row], xs[column + _WINDOW], ys[row + _WINDOW]))
            cells = np.s_[row : row + _WINDOW, column : column + _WINDOW]
            fall = self._full_support - self._support(hidden)
            self._changes[cells] += max(fall, -fall * _RISE_WEIGHT)
            self._covers[cells] += 1
            yield done

    @property
    def matters(self) -> bool:
        """Whether any region stands out from the others."""
        changes = self._changes / self._covers
        return bool(changes.max() - np.median(changes) > _LEAST_CHANGE)

    def heat(self) -> NDArray[np.float64]:
        """(rows, columns), from 0 to 1. Hiding anything has an effect, so the median is zero."""
        changes = self._changes / self._covers
        above: NDArray[np.float64] = (changes - np.median(changes)).clip(min=0)
        return above / (above.max() or 1.0)

    def overlay(self) -> Image.Image:
        """The photo as it is, if no region matters."""
        if not self.matters:
            return self._photo
        cells = Image.fromarray((255 * self.heat()).astype(np.uint8))
        lit = Image.blend(self._photo, Image.new("RGB", self._photo.size, _HIGHLIGHT), 0.35)
        dimmed = ImageEnhance.Brightness(ImageEnhance.Color(self._photo).enhance(0.2)).enhance(0.5)
        return Image.composite(
            lit, dimmed, cells.resize(self._photo.size, Image.Resampling.BICUBIC)
        )

    def _support(self, photo: Image.Image) -> float:
        """The log-odds of entailment."""
        (verdict,) = self._judge.check_many([replace(self._example, image=photo)])
        said = verdict.evidence.get("image") or verdict.probabilities
        if not said:
            raise GroundnliError(
                verdict.error or "Explaining takes a judge that gives probabilities."
            )
        return math.log((said["entailment"] + 1e-6) / (1 - said["entailment"] + 1e-6))
