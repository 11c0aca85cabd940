"""A source as passages: the sentences of a text, and the values of a table or a record."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from math import ceil

from more_itertools import divide

from groundnli.claims.blocks import PARAGRAPH_RANK, Block
from groundnli.claims.fields import truth_of
from groundnli.claims.overlap import stems_in
from groundnli.claims.sentences import Layout, layout_of, plain
from groundnli.core.parts import Place, Span
from groundnli.core.premises import BETWEEN_PASSAGES
from groundnli.values.units import UNITS

TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,2}|\S")
"""An estimate of a tokenizer's tokens that seldom counts too few."""

_MAX_PASSAGE_TOKENS = 90
_LONGEST_HEADING = 40
_MAX_NAMED_FIELDS = 12
_NUMBERED = re.compile(
    r"^\W{0,3}(?:(?:passage|document|source) ?(\d\d?)\b|(?<=\[)(\d\d?)\])", re.I | re.M
)


@dataclass(frozen=True)
class Passage:
    span: Span
    text: str
    """As the text model reads it. A field has its key."""
    place: Place
    owner: str = ""
    """The name of its row or its object, or its heading."""
    key: str = ""
    truth: bool | None = None
    """Of a field that is a yes or a no."""
    is_null: bool = False
    is_field: bool = False
    """It is one value, and not a sentence."""

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(stems_in(self.text))

    @cached_property
    def length(self) -> int:
        return len(TOKEN.findall(self.text))


def passages_in(text: str, listed: Sequence[str]) -> list[Passage]:
    """`listed` are the passages that the text was joined from, if it was."""
    is_listed = BETWEEN_PASSAGES.join(listed) == text
    starts = [0, *accumulate(len(own) + len(BETWEEN_PASSAGES) for own in listed)]
    sections = list(zip(starts, listed, strict=False)) if is_listed else [(0, text)]
    marks = [] if is_listed else list(_NUMBERED.finditer(text))
    passages = []
    for number, (start, section) in enumerate(sections, 1):
        for own in _passages(layout_of(section)):
            span = start + own.span[0], start + own.span[1]
            marked = bisect_right(marks, span[1] - 1, key=re.Match.start)
            own_number = (
                number
                if is_listed
                else marked and int(marks[marked - 1].group(marks[marked - 1].lastindex or 0))
            )
            place = replace(own.place, passage=own_number or None)
            passages.append(replace(own, span=span, place=place))
    return passages or [Passage((0, len(text)), text.strip(), Place())]


def _passages(layout: Layout) -> Iterator[Passage]:
    heading = ""
    # A name that is on very many fields would make them all look alike.
    owners = Counter(block.owner for block in layout.blocks)
    common = {owner for owner, count in owners.items() if count > _MAX_NAMED_FIELDS}
    for block in (b._replace(owner="") if b.owner in common else b for b in layout.blocks):
        if block.kind == "heading":
            heading = (
                _shown(layout, block[:2]) if block.end - block.start < _LONGEST_HEADING else ""
            )
        spans = [short for span in layout.sentences(block) for short in _shortened(layout, span)]
        if block.kind == "field":
            yield from (_field(layout, block, span, is_whole=len(spans) == 1) for span in spans)
        elif block.kind != "key":
            # An item of a list says little without its heading.
            owner = heading if block.rank > PARAGRAPH_RANK else ""
            for span in spans:
                text = ": ".join(filter(None, [owner.rstrip(":"), _shown(layout, span)]))
                yield Passage(span, _ended(text), Place(), owner)


def _field(layout: Layout, block: Block, span: Span, *, is_whole: bool) -> Passage:
    value, (key, _, last) = _shown(layout, span), block.key.rpartition(" ")
    # The 84.5 of `total_eur` is in euros.
    if key and last.lower().strip("()") in UNITS and value.replace(".", "").isdecimal():
        value = f"{value} {last.strip('()')}"
    else:
        key = " ".join(dict.fromkeys(block.key.split())) or block.path.rpartition(".")[2]
    if (truth := truth_of(value)) is not None:
        value = "yes" if truth else "no"
    is_value = is_whole and len(value) < 100
    owner = block.owner if is_value else ""
    text = ": ".join(filter(None, [" ".join(filter(None, [owner, key])), value]))
    span = (block.start, span[1]) if is_value else span
    place = Place(field=block.path or None)
    text = _ended(text[:1].upper() + text[1:])
    return Passage(span, text, place, owner, key, truth, block.is_null, is_value)


def _shortened(layout: Layout, sentence: Span) -> Iterator[Span]:
    tokens = [token.span() for token in TOKEN.finditer(layout.visible, *sentence)]
    for run in map(list, divide(ceil(len(tokens) / _MAX_PASSAGE_TOKENS), tokens)):
        yield run[0][0], run[-1][1]


def _shown(layout: Layout, span: Span) -> str:
    return plain(layout.visible[slice(*span)])


def _ended(text: str) -> str:
    return f"{text}." if text[-1:].isalnum() or text.endswith("%") else text
