"""What the models are given."""

from typing import NamedTuple

from torch import Tensor

CHARACTERS = 256
"""Character numbers are below this. Zero pads, as it does among words."""


class Sentences(NamedTuple):
    words: Tensor
    """(batch, steps): word numbers, padded on the right."""
    spellings: Tensor
    """(distinct words, letters): character numbers of each word that the batch holds."""
    spelled_as: Tensor
    """(batch, steps): each word's row in `spellings`."""

    @property
    def mask(self) -> Tensor:
        return self.words != 0


class Batch(NamedTuple):
    """A source that a model does not read is an empty tensor."""

    claim: Sentences
    premise: Sentences
    pooled: Tensor
    """(batch, width): one vector for the photo."""
    regions: Tensor
    """(batch, 49, width): the cells of the backbone's last feature map."""
    labels: Tensor
    """(batch,): places in `LABELS`."""
    targets: Tensor
    """What a model's logits should pick: the labels, or for a generator each next word."""


class Sizes(NamedTuple):
    """The widths that follow from the data and the backbone, not from the recipe."""

    words: int
    word_width: int
    pooled: int
    region: int
    written_words: int = 0
    """A generator writes only the first so many of the words."""
