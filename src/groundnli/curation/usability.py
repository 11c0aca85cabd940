"""One message for a file that no row of could be judged, in place of an error on every row."""

import logging
from os.path import isfile

from more_itertools import spy

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.messages import option
from groundnli.core.validation import Requirements
from groundnli.jobs.datasets import Dataset

log = logging.getLogger(__name__)

_ROWS_SHOWN_LINES = 32


def refuse_if_unusable(judge: Judge, data: Dataset) -> None:
    """It reads only as far as the first usable row."""
    file, requirements = data.file, Requirements.of(judge)
    head, examples = spy(file.read(required=data.required_fields(judge.needs)), _ROWS_SHOWN_LINES)
    is_of_caption_files = file.path.is_dir() and not file.shards
    if is_of_caption_files and any("\n" in example.claim for example in head):
        log.warning(
            "Some caption files have several lines. If each is a caption of its own, pass %s.",
            option("caption_per_line"),
        )
    first = None
    for example in examples:
        if _is_usable(example, requirements):
            return
        first = first if first and first.claim else example
    if first is None:
        return
    if not first.claim:
        advice = f"Name its column with {option('columns', {'claim': 'NAME'})}"
        advice = "Put a .txt file beside each photo" if is_of_caption_files else advice
        raise GroundnliError(f"{file.path} has no claim in any row. {advice}.")
    if first.image is None or "image" not in judge.sources:
        raise GroundnliError(
            f"{file.path} has no photo or premise to check by. Name its column with "
            f"{option('columns', {'image': 'NAME'})} or {option('columns', {'premise': 'NAME'})}; "
            f"it has {', '.join(first.extra)[:200] or 'no other'}."
        )
    if "://" in str(first.image):
        raise GroundnliError(
            f"{file.path} gives its photos by URL, and none is fetched. Download them with "
            "img2dataset, and check the shards that it writes."
        )
    raise GroundnliError(
        f"None of the photos of {file.path} is there ({first.image!s}: no such file). "
        f"Name their folder with {option('images')}."
    )


def _is_usable(example: Example, requirements: Requirements) -> bool:
    """A row with a fault of its own is left to say so itself."""
    if example.problem or not example.claim:
        return bool(example.problem)
    photo = example.image if "image" in requirements.sources else None
    has_photo = isinstance(photo, bytes) or (photo is not None and isfile(str(photo)))  # noqa: PTH113
    return (
        has_photo
        or not requirements.sources
        or bool(example.premise and "premise" in requirements.sources)
    )
