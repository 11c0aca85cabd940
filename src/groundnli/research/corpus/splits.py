"""Dividing pairs so that no photo lies on two sides."""

import random
from collections.abc import Callable, Hashable, Sequence

from more_itertools import map_reduce

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example


def split_by_photo(
    examples: Sequence[Example],
    shares: Sequence[float],
    seed: int,
    photo_of: Callable[[Example], Hashable],
) -> list[list[Example]]:
    """One part for each share, in the examples' order. Pairs with no photo go by premise."""

    def key(place: int) -> Hashable:
        return photo_of(examples[place]) or examples[place].premise or place

    groups = list(map_reduce(range(len(examples)), key).values())
    wanted = [part for part, share in enumerate(shares) if share]
    if len(groups) < len(wanted):
        raise GroundnliError(
            f"{len(wanted)} parts need as many photos, and there are {len(groups)}."
        )
    random.Random(seed).shuffle(groups)
    parts: list[list[int]] = [[] for _ in shares]
    for group in groups:
        emptiest = min(wanted, key=lambda part: len(parts[part]) / shares[part])
        parts[emptiest] += group
    return [[examples[place] for place in sorted(part)] for part in parts]
