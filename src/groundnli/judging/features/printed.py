"""Print features: a picture's lines of text, given to the same checks as a premise."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from more_itertools import split_when

from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import noun_phrases, tagged, text_of
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.parts import Place
from groundnli.formats.photos import open_photo
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.passages import Passage
from groundnli.judging.features.premise import Asked, index_of, read_passages
from groundnli.judging.features.records import PrintFeatures
from groundnli.judging.features.retrieval import Index
from groundnli.judging.splitting import Fact
from groundnli.values.finding import values_in
from groundnli.values.unseeable import printed_values, quotations_in

if TYPE_CHECKING:
    from groundnli.backends.ocr import Line

MIN_PAPER_SHARE = 0.6
MIN_EDGE_SHARE = 0.01
"""A picture is mostly print if that much of it is one shade, and that much is sharp edges."""

_THUMBNAIL = 256
_SHADE, _EDGE = 8, 60
_SAYING = frozenset("says reads lists states mentions includes announces warns".split())
_CARRIERS = frozenset(
    """receipt bill invoice ticket pass sign board notice poster label menu page document letter
    card form table chart slide screen screenshot text note banner""".split()
)
"""What print is on. The vision model is asked about that, and the text model about the rest."""


def read_print(config: JudgeConfig, facts: Sequence[Fact]) -> Iterator[PrintFeatures | None]:
    """For each fact. None if it has no photo, or needs no print and its picture has little."""
    pictures: dict[Hashable, _Picture] = {}
    # A served model is large enough to read for itself.
    reads = not config.backends.is_served("image")
    for fact in facts:
        photo = fact.example.image
        if reads and photo is not None and fact.is_readable and not fact.is_comment:
            picture = pictures.setdefault(fact.example.photo_key, _Picture(config, photo))
            yield _features(config, fact, picture)
        else:
            yield None


@dataclass
class _Picture:
    config: JudgeConfig
    photo: Photo

    @cached_property
    def is_page(self) -> bool:
        return is_mostly_print(self.photo)

    @cached_property
    def index(self) -> Index:
        return Index(passages_of(self.config.backends.ocr.lines(self.photo)), None)


def _features(config: JudgeConfig, fact: Fact, picture: _Picture) -> PrintFeatures | None:
    statement = fact.piece.statement
    quotations, values = quotations_in(statement), printed_values(statement)
    if fact.example.premise:  # What it holds needs no print.
        premise = index_of(config, fact).whole
        quotations = [text for text in quotations if not premise.has_words(text)]
        values = [value for value in values if not premise.holds(value)]
    if not (quotations or values or picture.is_page):
        return None
    index, carrier = picture.index, carrier_of(statement)
    unread = [text for text in quotations if not index.whole.has_words(text)]
    unread += [value.text for value in values if not index.whole.holds(value)]
    has_number = any(value.kind != "name" for value in values)
    stems = set(stems_in(statement))
    is_mostly_printed = 2 * len(stems & index.stems) > len(stems)
    is_about_page = bool(values or carrier or is_mostly_printed) and picture.is_page
    text = None
    if stems & index.stems or (index.passages and (values or quotations) and not unread):
        lead = f"{carrier[:1].upper()}{carrier[1:]} says: " if carrier else ""
        (found,) = read_passages(config, [Asked(statement, index, lead=lead)])
        text = None if isinstance(found, GroundnliError) else replace(found, passages=())
    return PrintFeatures(
        tuple(unread),
        is_about_print=bool(quotations) or has_number,
        print_decides=is_about_page and bool(index.passages) and not quotations,
        text=text,
    )


def carrier_of(statement: str) -> str:
    """Its phrase for what the print is on, such as "the red sign", if it tells what that says."""
    tokens = tagged(statement)
    if any(own.word in _SAYING for own in tokens) or printed_values(statement):
        for phrase in noun_phrases(tokens):
            for place, token in enumerate(phrase):
                if token.text in _CARRIERS:
                    return text_of(phrase[: place + 1])
    return ""


def is_mostly_print(photo: Photo) -> bool:
    picture = open_photo(photo, _THUMBNAIL).convert("L")
    picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
    grey = np.asarray(picture, dtype=int)
    is_paper = np.abs(grey - np.median(grey)) < _SHADE
    is_edge = np.abs(np.diff(grey, axis=1, prepend=grey[:, :1])) > _EDGE
    return bool(is_paper.mean() > MIN_PAPER_SHARE and is_edge.mean() > MIN_EDGE_SHARE)


def passages_of(lines: Sequence["Line"]) -> list[Passage]:
    """One for each row of print. Under a row of labels, each value goes with its own."""
    widths = [line.box[2] - line.box[0] for line in lines]
    # On a tilted page, a price would otherwise land in the row above or below its item's.
    slope = (
        np.average([line.slope for line in lines], weights=np.square(widths) + 1e-9) if lines else 0
    )

    def middle(line: "Line") -> float:
        left, top, right, bottom = line.box
        return float(top + bottom - slope * (left + right)) / 2

    def starts_row(above: "Line", below: "Line") -> bool:
        heights = (own.box[3] - own.box[1] for own in (above, below))
        return middle(below) - middle(above) > min(heights) / 2

    rows = split_when(sorted(lines, key=middle), starts_row)
    rows_left = [sorted(row, key=lambda line: line.box[0]) for row in rows]
    groups: list[Sequence[Line]] = []
    while rows_left:
        row = rows_left.pop(0)
        if rows_left and _labels(row, rows_left[0]):
            groups += zip(row, rows_left.pop(0), strict=True)
        else:
            groups.append(row)
    return [_passage(number, group) for number, group in enumerate(groups)]


def _labels(row: Sequence["Line"], below: Sequence["Line"]) -> bool:
    """Whether it is plain words, each above a value, as "Gate" and "Seat" are on a ticket."""
    if not 1 < len(row) == len(below) or any(_has_value(line) for line in row):
        return False
    is_above = (
        a.box[0] < b.box[2] and b.box[0] < a.box[2] for a, b in zip(row, below, strict=True)
    )
    return _has_value(below[0]) and all(is_above)


def _has_value(line: "Line") -> bool:
    return bool(values_in(line.text))


def _passage(number: int, lines: Sequence["Line"]) -> Passage:
    lefts, tops, rights, bottoms = zip(*(line.box for line in lines), strict=True)
    texts = [line.text.strip() for line in lines]
    place = Place(print=" ".join(texts), box=(min(lefts), min(tops), max(rights), max(bottoms)))
    text = f"{' '.join(texts[:-1]).rstrip(':')}: {texts[-1]}" if texts[1:] else texts[0]
    return Passage((number, number), f"{text.rstrip('.')}.", place, key=text, is_field=True)
