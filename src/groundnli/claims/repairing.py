"""Cutting the contradicted parts out of a claim, so that what is left still reads well."""

import re
from collections.abc import Sequence
from itertools import pairwise

from more_itertools import map_reduce

from groundnli.claims.blocks import Block
from groundnli.claims.overlap import words_in
from groundnli.claims.sentences import Layout, layout_of, sentence_spans
from groundnli.claims.tagging import is_clause, is_known, tagged
from groundnli.core.parts import Part, Span

_POINTING_BACK = frozenset("he she it they his her its their these those both another".split())
_LEANING = ("which ", "who ", "such as ", "including ")
_NUMBERED_LINE = re.compile(r"^([ \t]*)(\d{1,3})(?=[.)] )", re.MULTILINE)
_MIN_WORDS = 3


def is_contradicted(part: Part) -> bool:
    return part.label == "contradiction"


def proposed_repair(claim: str, parts: Sequence[Part]) -> str | None:
    """The claim without its contradicted parts. None if it has none, or only a stub is left."""
    if not any(map(is_contradicted, parts)) or (cuts := cuts_in(claim, parts)) is None:
        return None
    text = _renumbered(claim, cuts)
    for start, end in reversed(cuts):
        rest = text[end:]
        if claim[start].isupper():
            rest = rest[:1].upper() + rest[1:]
        # Of a pair of asterisks, the cut may take only one.
        mark = "**" * (claim.count("**", start, end) % 2)
        text = text[:start] + mark + rest
    return text.replace("\0", "").strip()


def cuts_in(claim: str, parts: Sequence[Part]) -> list[Span] | None:
    """The spans to delete. None if only a stub would be left, or the claim is JSON."""
    layout, spans = layout_of(claim), sentence_spans(claim)
    fields = [block for block in layout.blocks if block.kind == "field"]
    by_sentence = map_reduce(parts, lambda part: _holding(spans, part))
    cuts: list[Span] = []
    lost_its_topic = False
    for span, own in by_sentence.items():
        staying = _staying(claim, own, lost_its_topic)
        if staying != own and (span is None or _holding([f[:2] for f in fields], own[0])):
            # A table loses the whole row. JSON, or a judge's own parts, cannot be cut.
            line = _line(claim, own[0].start, own[-1].end)
            if "|" not in claim[slice(*line)]:
                return None
            cuts.append(line)
        elif span:
            cuts += _within(own, staying) if staying else [_sentence(claim, layout, *span)]
        lost_its_topic = own[0] not in staying
    cuts = _merged([*cuts, *_emptied_headings(claim, layout, _merged(cuts))])
    kept = (part for part in parts if not _holding(cuts, part))
    return cuts if any(_says_something(claim, part) for part in kept) else None


def _holding(spans: Sequence[Span], stretch: Part | Block) -> Span | None:
    return next(((a, b) for a, b in spans if a <= stretch.start and stretch.end <= b), None)


def _says_something(claim: str, part: Part) -> bool:
    """ "Emma." and "Emma Watson, Paris 2019" do not."""
    tokens = tagged(claim, part.start, part.end)
    has_noun = any(
        token.is_noun and token.text.islower() and is_known(token.word) for token in tokens
    )
    is_telling = len(tokens) >= _MIN_WORDS and (has_noun or is_clause(tokens))
    return part.kind == "fact" and (part.label == "entailment" or is_telling)


def _staying(claim: str, parts: Sequence[Part], lost_its_topic: bool) -> list[Part]:
    """A part that cannot stand without a contradicted one, as "which is brown", goes with it."""
    is_list = not any(is_clause(tagged(claim, part.start, part.end)) for part in parts)
    staying: list[Part] = []
    for place, part in enumerate(parts):
        words, follows_cut = claim[part.start : part.end], place and parts[place - 1] not in staying
        points_back = not _POINTING_BACK.isdisjoint(words_in(words)[:1])
        is_orphan = points_back and (follows_cut or (lost_its_topic and not place))
        is_orphan |= bool(
            follows_cut and (words.startswith(_LEANING) or not (part.label or is_list))
        )
        stands = staying or not place or is_clause(tagged(words)) or (is_list and _is_tag(words))
        if stands and not is_orphan and not is_contradicted(part):
            staying.append(part)
    return staying


def _is_tag(words: str) -> bool:
    return all(token.tag not in ("IN", "WDT", "WP") for token in tagged(words)[:1])


def _within(parts: Sequence[Part], staying: Sequence[Part]) -> list[Span]:
    """Each cut takes the words that joined it to the part before."""
    first = parts.index(staying[0])
    opening = [(parts[0].start, staying[0].start)] if first else []
    pairs = pairwise(parts[first:])
    return opening + [(before.end, part.end) for before, part in pairs if part not in staying]


def _sentence(claim: str, layout: Layout, start: int, end: int) -> Span:
    """With its line, and so its list marker, if it has the line to itself."""
    first, last = _line(claim, start, end)
    if not words_in(layout.visible[first:start] + layout.visible[end:last]):
        return first, last
    start = len(claim[:start].rstrip("*_"))
    return start, len(claim) - len(claim[end:].lstrip("*_").lstrip(" "))


def _line(claim: str, start: int, end: int) -> Span:
    return claim.rfind("\n", 0, start) + 1, claim.find("\n", end) + 1 or len(claim)


def _emptied_headings(claim: str, layout: Layout, cuts: Sequence[Span]) -> list[Span]:
    """The lines of the headings under which everything is cut, with the blank lines after."""
    emptied, blocks = list[Span](), layout.blocks
    for place in reversed(range(len(blocks))):
        heading = blocks[place]
        if heading.kind == "heading" or layout.visible[slice(*heading[:2])].rstrip().endswith(":"):
            rest = blocks[place + 1 :]
            end = next((n for n, own in enumerate(rest) if own.rank <= heading.rank), len(rest))
            if end and all(_holding([*cuts, *emptied], own) for own in rest[:end]):
                stop = _line(claim, 0, rest[end - 1].end)[1]
                stop = len(claim) - len(claim[stop:].lstrip("\r\n"))
                emptied.append((_line(claim, heading.start, heading.end)[0], stop))
    return emptied


def _renumbered(claim: str, cuts: Sequence[Span]) -> str:
    """With no gaps where the cuts take items from a list. NULs keep its length the same."""
    lost: dict[str, int] = {}

    def number(item: re.Match[str]) -> str:
        indent, own = item[1], int(item[2])
        lost[indent] = lost.get(indent, 0) if own > 1 else 0
        lost[indent] += any(start <= item.start() < end for start, end in cuts)
        return indent + str(max(0, own - lost[indent])).rjust(len(item[2]), "\0")

    return _NUMBERED_LINE.sub(number, claim)


def _merged(cuts: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(cuts):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
