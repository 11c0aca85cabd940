"""A text's layout: what is left without markup, its blocks, and their sentences."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sentencex import get_sentence_boundaries

from groundnli.claims.blocks import Block
from groundnli.claims.json_blocks import read_json
from groundnli.claims.markdown_blocks import read_markdown
from groundnli.claims.marks import Citation, without_marks
from groundnli.claims.overlap import words_in
from groundnli.core.examples import well_formed
from groundnli.core.parts import Span
from groundnli.core.thinking import without_thinking

MAX_SENTENCE_CHARACTERS = 700
"""A longer sentence is cut, so that every model can read it, and splitting takes linear time."""

_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), 0x85, 0x2028, 0x2029], " ") | {13: "\n"}
_JSON_ESCAPE = re.compile(r'\\(?:u([0-9a-fA-F]{4})|(?=["/]))')
_LINE = re.compile(r"[^\n]+")


class Layout(NamedTuple):
    visible: str
    """Of the text's length, with blanks for thinking, markup and citation marks."""
    blocks: Sequence[Block]
    """In order. Every visible word is in one, but for the boxes of JSON."""
    citations: Sequence[Citation]

    def sentences(self, block: Block) -> list[Span]:
        """Of a field, those of its value."""
        start, spans = block.value_start or block.start, list[Span]()
        text = self.visible[start : block.end].replace("\n", " ")
        for first, last in _bounded(text, (0, len(text)), 5 * MAX_SENTENCE_CHARACTERS):
            for found in get_sentence_boundaries("en", text[first:last]):
                ends = first + found["start_index"], first + found["end_index"]
                spans += _bounded(text, ends, MAX_SENTENCE_CHARACTERS)
        return [(start + a, start + b) for a, b in spans if any(map(str.isalnum, text[a:b]))]


@lru_cache(maxsize=64)
def layout_of(text: str) -> Layout:
    text = well_formed(without_thinking(text)).replace("\r\n", " \n").translate(_CONTROLS)
    text, in_json, fields = read_json(text)
    text, citations = without_marks(text)
    visible, blocks = read_markdown(blanked(text, in_json))
    characters = list(visible)
    for start, end in in_json:
        characters[start:end] = text[start:end]
    blocks = [block for block in blocks if block.end] + fields
    # Markdown drops some text, such as a row's spare cells, and leaves fenced text unread.
    rest = blanked(visible, [(block.start, block.end) for block in blocks])
    blocks += [Block(*line.span()) for line in _LINE.finditer(rest) if words_in(line[0])]
    return Layout("".join(characters), sorted(blocks), citations)


def sentence_spans(text: str) -> list[Span]:
    """A field's first sentence takes in its key."""
    layout, spans = layout_of(text), []
    for block in layout.blocks:
        own = layout.sentences(block)
        if block.value_start is not None:
            own = [(block.start, own[0][1] if own else block.end), *own[1:]]
        spans += own
    return spans


def blanked(text: str, spans: Sequence[Span]) -> str:
    """With line breaks in the place of these spans."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\n" * (end - start)
    return "".join(characters)


def plain(text: str) -> str:
    """On one line, with its escapes read and no stray marks of emphasis."""
    text = _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", text)
    text = unicodedata.normalize("NFC", well_formed(html.unescape(text)))
    return " ".join(text.replace("`", "").replace("**", "").split())


def _bounded(text: str, span: Span, limit: int) -> Iterator[Span]:
    """The span without the blanks at its ends. If too long, it is cut at the best places."""
    start, end = span
    while start < end:
        stop = end
        if end - start > limit:
            cuts = (text.rfind(m, start + limit // 2, start + limit) for m in (". ", ", ", " "))
            stop = next((cut + 1 for cut in cuts if cut > 0), start + limit)
        if stripped := (piece := text[start:stop]).strip():
            first = start + len(piece) - len(piece.lstrip())
            yield first, first + len(stripped)
        start = stop
