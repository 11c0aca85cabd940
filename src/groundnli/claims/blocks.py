"""What the readers of markdown and of JSON both give: the blocks of a text."""

from typing import Literal, NamedTuple

PARAGRAPH_RANK = 10
"""Headings have a lower rank, and the items of lists a higher one for each level."""


class Block(NamedTuple):
    """A stretch of text that no sentence runs out of."""

    start: int
    end: int
    kind: Literal["text", "heading", "key", "field"] = "text"
    """A field is a table's cell or a JSON value. A key is a header or key that fields carry."""
    rank: int = PARAGRAPH_RANK
    owner: str = ""
    """What a field is about: the name in its row, or in its object."""
    key: str = ""
    value_start: int | None = None
    """Where the field's value begins, if the block takes in its key or its row's name."""
    path: str = ""
    """A field's name for people, such as `items.1.qty`."""
    is_null: bool = False
