"""What a study holds, and who sees what in which order."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from more_itertools import divide
from pydantic import BaseModel

from groundnli.core.examples import Source

Kind = Literal["rating", "tagging", "mismatch"]

TAGS, TEXT, PHOTO = "tags", "text", "photo"
"""The conditions of a tagging study and of a mismatch study."""


class Trial(NamedTuple):
    item: int
    condition: str


class Item(BaseModel):
    id: str
    premise: str | None
    photo: str | None
    """Its file in the study's own folder of photos."""
    label: str | None
    sentences: dict[str, str]
    """For each condition, the sentence that is judged."""


class Choice(BaseModel):
    name: str
    meaning: str = ""
    example: str = ""


class Design(BaseModel):
    format: Literal[1] = 1
    kind: Kind
    instructions: str
    consent: str
    items: list[Item]
    shows: dict[str, list[Source]]
    """For each condition, the sources that stand beside its sentence."""
    choices: list[Choice]
    groups: list[list[Trial]]
    """What each group of people sees, in order."""
    seed: int
    spares: list[Item] = []
    """Each can take the place of an unfit item, until someone joins."""


def latin_square(items: int, conditions: Sequence[str]) -> list[list[Trial]]:
    """All see the items in one order, in blocks. Each group has another condition for a block."""
    blocks = [list(block) for block in divide(len(conditions), range(items))]
    return [
        [
            Trial(item, conditions[(place + group) % len(conditions)])
            for place, block in enumerate(blocks)
            for item in block
        ]
        for group in range(len(conditions))
    ]


def shared_out(items: int, people: int, steps: Sequence[str]) -> list[list[Trial]]:
    """Each item goes to two people, with all of its steps. Partners change from item to item."""
    groups: list[list[Trial]] = [[] for _ in range(people)]
    for item in range(items):
        partner = (item + 1 + item // people % (people - 1)) % people
        for person in (item % people, partner):
            groups[person] += [Trial(item, step) for step in steps]
    return [group for group in groups if group]
