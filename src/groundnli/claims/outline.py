"""A claim's sentences, each with its key and the headings that it stands under."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from groundnli.claims.blocks import PARAGRAPH_RANK, Block
from groundnli.claims.clauses import trimmed
from groundnli.claims.negation import is_negated
from groundnli.claims.refusals import is_refusal
from groundnli.claims.sentences import Layout, plain
from groundnli.claims.small_talk import is_courtesy, names_a_section
from groundnli.claims.tagging import Tokens, finite_verb, is_clause, tagged, text_of
from groundnli.core.parts import Span

_LONGEST_KEY = 5
"""In tokens, and so for a heading that names a topic."""
_INTRODUCTION_RANK = PARAGRAPH_RANK - 1
"""Of a line that introduces one paragraph, and no list."""


class Topic(NamedTuple):
    """A heading, or a line that introduces a list."""

    text: str
    span: Span
    leads_in: bool
    """It is the start of a sentence that its items end, as "The hotel offers:" is."""


class Sentence(NamedTuple):
    tokens: Tokens
    """Of a field, those of its value."""
    span: Span
    kind: str
    topics: Sequence[Topic]
    is_item: bool
    """It is in a list, or is all that its heading has under it."""
    key_start: int | None = None
    """Where it begins, if that is with its key."""
    owner: str = ""
    key: str = ""


def sentences_of(layout: Layout) -> Iterator[Sentence]:
    blocks = [(block, own) for block in layout.blocks if (own := _spans(layout, block))]
    above: list[tuple[int, Topic | None]] = []
    for (block, spans), (after, _) in pairwise([*blocks, (Block(0, 0, rank=0), [])]):
        above = [(rank, topic) for rank, topic in above if rank < _rank(block)]
        topics = [topic for _, topic in above if topic]
        above = [(rank, topic) for rank, topic in above if rank != _INTRODUCTION_RANK]
        for span in spans:
            tokens = tagged(layout.visible, *span)
            if block.kind == "key" or (block.value_start and span[0] == block.start):
                yield Sentence(tokens, span, "key", (), False)
            elif span == spans[-1] and _is_heading(block, tokens, after):
                yield Sentence(tokens, span, "heading", (), False)
                is_above_prose = block.rank == _rank(after) == PARAGRAPH_RANK
                rank = _INTRODUCTION_RANK if is_above_prose else block.rank
                above.append((rank, _topic(tokens, span)))
            else:
                is_item = _rank(block) > PARAGRAPH_RANK or (bool(topics) and tokens[-1].is_word)
                start = block.start if block.value_start and span == spans[0] else None
                said = Sentence(
                    tokens, span, "text", topics, is_item, start, block.owner, block.key
                )
                yield said if block.kind == "field" else _with_key(said)


def _spans(layout: Layout, block: Block) -> list[Span]:
    """A field with no value is only its key."""
    spans = [] if block.is_null else layout.sentences(block)
    is_bare_key = block.value_start and not spans
    has_words = any(map(str.isalnum, layout.visible[block.start : block.end]))
    return [(block.start, block.end)] if is_bare_key and has_words else spans


def _rank(block: Block) -> int:
    return PARAGRAPH_RANK + 1 if block.kind in ("field", "key") else block.rank


def _is_heading(block: Block, tokens: Tokens, after: Block) -> bool:
    """What has nothing under it, or is a whole sentence, is judged like any other text."""
    if block.kind == "field" or is_refusal(text_of(tokens)):
        return False
    has_colon = any(token.text == ":" for token in tokens)
    if (has_colon or block.kind == "heading") and names_a_section(text_of(tokens)):
        return True
    if tokens[-1].text == ":":
        return _rank(after) >= block.rank
    introduces_list = _rank(after) > max(block.rank, PARAGRAPH_RANK) and tokens[-1].is_word
    is_marked = block.kind == "heading" and _rank(after) > block.rank
    return (is_marked or (introduces_list and not has_colon)) and not is_clause(tokens)


def _topic(tokens: Tokens, span: Span) -> Topic | None:
    words = trimmed(tokens)
    text = plain(text_of(words))
    if names_a_section(text) or is_courtesy(text):
        return None
    if finite_verb(words) is not None and tokens[-1].text == ":":
        is_unfinished = not words[-1].is_noun or "following" in text or is_negated(text)
        return Topic(text, span, leads_in=True) if is_unfinished else None
    return Topic(text, span, leads_in=False) if len(words) <= _LONGEST_KEY else None


def _with_key(sentence: Sentence) -> Sentence:
    """ "Boots: green" is a field too."""
    tokens = sentence.tokens
    colon = next((n for n, token in enumerate(tokens[: _LONGEST_KEY + 1]) if token.text == ":"), 0)
    key, value = trimmed(tokens[:colon]), tokens[colon + 1 :]
    if not (key and trimmed(value)) or tokens[colon].end == value[0].start:
        return sentence
    if names_a_section(text := plain(text_of(key))):
        return sentence._replace(tokens=value)
    is_prose = is_clause(key) or is_refusal(text_of(tokens)) or key[0].tag.startswith("VB")
    return (
        sentence if is_prose else sentence._replace(tokens=value, key=text, key_start=key[0].start)
    )
