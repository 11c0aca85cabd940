"""Putting texts of like length together, so that little of a batch is padding."""

from collections.abc import Iterable, Iterator, Sequence


def of_like_length(
    places: Iterable[int], lengths: Sequence[int], most_tokens: int, most_texts: int | None = None
) -> Iterator[list[int]]:
    """Batches of places, the longest texts first. `most_tokens` counts the padding too."""
    waiting = sorted(places, key=lengths.__getitem__, reverse=True)
    while waiting:
        size = max(1, most_tokens // lengths[waiting[0]])
        batch = waiting[:size][:most_texts]
        yield batch
        del waiting[: len(batch)]
