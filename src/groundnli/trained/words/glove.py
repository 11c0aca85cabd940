"""Reading word vectors in GloVe's text format."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groundnli.core.errors import GroundnliError
from groundnli.formats.rows import read_lines


def read_glove(path: Path, wanted: Collection[str]) -> dict[str, NDArray[np.float32]]:
    """The vectors of the `wanted` lower-case words. A cased word serves where that is all."""
    vectors: dict[str, NDArray[np.float32]] = {}
    width = 0
    for number, line in read_lines(path):
        first, _, rest = line.rstrip().partition(" ")
        if not first or (not width and first.isdigit() and rest.isdigit()):
            continue  # A blank line, or the two counts that word2vec and fastText begin with.
        width = width or len(rest.split())
        if first not in wanted and (first.lower() not in wanted or first.lower() in vectors):
            continue
        values = rest.split()
        if len(values) > width:
            continue  # The 840B file has a few entries of several words, such as ". . ."
        try:
            vectors[first.lower()] = np.array(values, dtype=np.float32).reshape(width)
        except ValueError:
            raise GroundnliError(
                f"{path}, row {number}: expected a word and {width} numbers."
            ) from None
    if not vectors or not width:
        raise GroundnliError(f"{path} has a GloVe vector for none of the training words.")
    return vectors
