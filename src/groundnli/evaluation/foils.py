"""The wrong photos and premises that an audit shows a judge."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from more_itertools import sliced
from numpy.typing import ArrayLike

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.formats.rows import read_lines

WRONG_PHOTOS = ("least_similar", "random", "most_similar")

_SAME_PICTURE = 0.99
"""A photo this alike is a copy under another name, and no foil."""


def read_foils(path: Path) -> dict[str, str]:
    """Lines that each name a photo and its foil."""
    foils: dict[str, str] = {}
    for number, line in read_lines(path):
        mark = next((mark for mark in "\t,;" if mark in line), None)
        names = [name.strip() for name in line.split(mark) if name.strip()]
        if len(names) not in (0, 2):
            raise GroundnliError(f"{path}, row {number}: expected a photo and its foil.")
        if names:
            foils[names[0]] = names[1]
    return foils


def choose_foils(vectors: ArrayLike, seed: int) -> dict[str, list[int]]:
    """For each kind of foil, the place of each photo's. vectors: (photos, width)"""
    unit = np.array(vectors, dtype=np.float32)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True).clip(min=1e-12)
    draw = np.random.default_rng(seed).random
    foils: dict[str, list[int]] = {kind: [] for kind in WRONG_PHOTOS}
    for places in sliced(range(len(unit)), 512):
        cosines = unit[list(places)] @ unit.T
        # A copy is taken only if there is nothing else, and the photo itself never.
        unfit = 10.0 * (cosines > _SAME_PICTURE)
        unfit[range(len(places)), list(places)] = np.inf
        for kind, cost in zip(WRONG_PHOTOS, (cosines, draw(cosines.shape), -cosines), strict=True):
            foils[kind] += (cost + unfit).argmin(axis=1).tolist()
    return foils


def with_photos(examples: Sequence[Example], donors: Mapping[Hashable, Example]) -> list[Example]:
    """Each example with the photo of its own photo's donor."""
    return [
        replace(example, image=donor.image, image_name=donor.image_name)
        for example in examples
        for donor in [donors[example.photo_key]]
    ]


def with_swapped_premises(examples: Sequence[Example], seed: int) -> list[Example] | None:
    """Each example with a premise written for another photo. None if there is no other."""
    premises = {e.photo_key or e.premise: e.premise for e in examples if e.premise}
    keys = random.Random(seed).sample(list(premises), len(premises))
    if len(keys) < 2:
        return None
    next_premise = {key: premises[keys[place - 1]] for place, key in enumerate(keys)}
    return [
        replace(e, premise=next_premise[e.photo_key or e.premise]) if e.premise else e
        for e in examples
    ]


def true_claims_on_wrong_photos(examples: Sequence[Example], seed: int) -> list[Example]:
    """Each true claim with another of the examples' photos, and so labelled false."""
    owners = {example.photo_key: example for example in examples if example.image is not None}
    keys = random.Random(seed).sample(list(owners), len(owners))
    donors = {key: owners[keys[place - 1]] for place, key in enumerate(keys)}
    true = {
        (example.photo_key, example.claim): replace(example, label=False, premise=None, group=None)
        for example in examples
        if example.label in (True, "entailment") and example.image is not None and len(keys) > 1
    }
    return with_photos(list(true.values()), donors)
