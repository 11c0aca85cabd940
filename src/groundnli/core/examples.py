"""A claim, and the sources that it is judged against."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Any, Literal

from PIL.Image import Image

from groundnli.core.arrays import as_picture, is_array
from groundnli.core.labels import Gold
from groundnli.core.premises import BETWEEN_PASSAGES, passages_of, record_text

Pointer = dict[str, Any]
Photo = str | PathLike[str] | bytes | Image
Source = Literal["image", "premise"]
Use = Literal["image", "premise", "both"]

BOTH: frozenset[Source] = frozenset({"image", "premise"})
SOURCE_NAMES: dict[Source, str] = {"image": "photo", "premise": "premise"}


def sources_of(use: Use) -> frozenset[Source]:
    return BOTH if use == "both" else frozenset({use})


@dataclass(frozen=True, slots=True)
class Example:
    """A claim with an optional premise, photo and gold label.

    >>> Example("A dog runs.", image="dog.jpg", label="entailment")
    """

    claim: str
    premise: str | None = field(default=None, kw_only=True)
    """A list of passages, or a record, becomes its text."""
    image: Photo | None = field(default=None, kw_only=True)
    """A NumPy array or a torch tensor becomes a PIL image."""
    question: str | None = field(default=None, kw_only=True)
    """What the claim is an answer to."""
    reference: str | None = field(default=None, kw_only=True)
    """A good answer, for the verdict's `coverage`."""
    label: Gold | None = field(default=None, kw_only=True)
    id: str | None = field(default=None, kw_only=True)
    caption_id: str | None = field(default=None, kw_only=True)
    group: str | None = field(default=None, kw_only=True)
    extra: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    spans: Sequence[tuple[int, int, str]] | None = field(default=None, kw_only=True)
    """Gold labels within the claim: each start, end and kind, such as "false"."""
    passages: Sequence[str] = field(default=(), kw_only=True, repr=False)
    """Those that the premise was joined from."""
    image_name: str | None = field(default=None, kw_only=True)
    """The photo as its table names it, without the folder of photos."""
    origin: str | None = field(default=None, kw_only=True)
    """Where it was read, for messages: `claims.csv, row 41`."""
    source: Pointer | None = field(default=None, kw_only=True)
    """Its row in the input, as results point at it."""
    problem: str | None = field(default=None, kw_only=True)
    """Why its row could not be read. Such an example gets an error, never a verdict."""

    def __post_init__(self) -> None:
        if is_array(self.image):
            object.__setattr__(self, "image", as_picture(self.image))
        given: Any = self.premise
        if isinstance(given, Mapping):
            object.__setattr__(self, "premise", record_text(given) if given else None)
        elif not isinstance(given, str | None):
            object.__setattr__(self, "passages", passages_of(given))
            object.__setattr__(self, "premise", BETWEEN_PASSAGES.join(self.passages))

    @property
    def sources(self) -> frozenset[Source]:
        present: dict[Source, bool] = {
            "image": self.image is not None,
            "premise": bool(self.premise and self.premise.strip()),
        }
        return frozenset(source for source in present if present[source])

    @property
    def photo_name(self) -> str | None:
        """What to call the photo in output. One that is held in memory has no name."""
        if self.image_name is None and isinstance(self.image, str | PathLike):
            return fspath(self.image)
        return self.image_name

    @property
    def photo_key(self) -> Hashable:
        """Equal for examples that name or hold the same photo. Reads no file."""
        if isinstance(self.image, str | PathLike):
            return fspath(self.image)
        return self.image if isinstance(self.image, bytes | None) else id(self.image)

    def locate(self, message: str) -> str:
        return f"{self.origin}: {message}" if self.origin else message


def well_formed(text: str) -> str:
    """Of the same length, with half of an emoji replaced. No tokenizer or encoder takes one."""
    return text if text.isascii() else re.sub(r"[\ud800-\udfff]", "\ufffd", text)
