"""Running the vision tower on a smaller photo than it was made for.

Its position embeddings are shrunk to the smaller grid of patches, and its output is stretched back,
so that the connector and the language model get what they expect.
"""

from functools import cache

import numpy as np

from groundnli.backends.smolvlm.model import Floats


@cache
def shrinking(full: int, small: int) -> Floats:
    """(small, full): it picks the nearest. Averaged positions took the output further off."""
    nearest = ((np.arange(small) + 0.5) * full / small).astype(int)
    return np.asarray(np.eye(full)[nearest], np.float32)


@cache
def stretching(full: int, small: int) -> Floats:
    """(full, small): linear interpolation. With equal sizes, both are the identity."""
    centres = ((np.arange(full) + 0.5) * small / full - 0.5).clip(0, small - 1)
    return np.asarray(np.maximum(0, 1 - abs(centres[:, None] - np.arange(small))), np.float32)
