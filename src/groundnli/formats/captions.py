"""Replacing a pair's premise by another caption of the same photo."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from groundnli.core.examples import Example
from groundnli.formats.examples import ExampleFile

Captions = Mapping[str, Sequence[Example]]
"""By the photo's file name. A caption's text is its example's `claim`."""


def read_captions(path: Path) -> Captions:
    captions = defaultdict(list)
    for caption in ExampleFile(path).read(required=["image"]):
        if caption.image_name and caption.claim and not caption.problem:
            captions[PurePath(caption.image_name).name].append(caption)
    return captions


def with_other_captions(
    examples: Iterable[Example], captions: Captions, seed: int
) -> Iterator[Example]:
    """Each example whose photo has another caption, with that caption as its premise."""
    choose = random.Random(seed).choice
    for example in examples:
        others = [
            caption
            for caption in captions.get(PurePath(example.photo_name or "").name, ())
            if _letters(caption.claim) != _letters(example.premise or "")
            and (caption.caption_id is None or caption.caption_id != example.caption_id)
        ]
        if others:
            other = choose(others)
            # Flickr30k puts a space before punctuation, and SNLI's premises have none.
            premise = re.sub(r" (?=[.,;:!?]|'s\b)", "", other.claim)
            yield replace(example, premise=premise, caption_id=other.caption_id)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
