"""Cutting the false parts out of a claim, so that what is left still reads well."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from more_itertools import split_when

from groundnli.claims.sentences import blanked, sentence_spans
from groundnli.claims.tagging import is_clause, tagged
from groundnli.core.parts import Part, Span

_POINTS_BACK = re.compile(
    r"(?:he|she|it|they|his|her|its|their|these|those|both|another|one of)\b", re.IGNORECASE
)
_LEANS = re.compile(r"(?:which|who|such as|including)\b", re.IGNORECASE)
_PARTS_OF_REASONING = 3
_CUT_BELOW = 0.4
"""A part's support. On dev answers, a higher one removed no more false text."""


def is_to_cut(part: Part) -> bool:
    if part.probabilities:
        return part.label != "entailment" and part.probabilities["entailment"] < _CUT_BELOW
    return part.label != "entailment"


def proposed_repair(claim: str, parts: Sequence[Part]) -> str | None:
    """None if there is nothing to cut, or if what would be left is not sound."""
    return repaired(claim, parts) if any(part.label and is_to_cut(part) for part in parts) else None


def repaired(
    claim: str, parts: Sequence[Part], is_false: Callable[[Part], bool] = is_to_cut
) -> str | None:
    """None if what would be left is not sound."""
    if (cuts := cuts_in(claim, parts, is_false)) is None:
        return None
    text = claim
    for start, end in reversed(cuts):
        rest = text[end:]
        if claim[start].isupper():
            rest = rest[:1].upper() + rest[1:]
        text = text[:start] + rest
    return text.strip()


def cuts_in(
    claim: str, parts: Sequence[Part], is_false: Callable[[Part], bool]
) -> list[Span] | None:
    """A supported fact must be left, or most of a long answer, which may be all reasoning."""
    cuts: list[Span] = []
    kept: list[Part] = []
    lost_its_topic = False
    for start, end in sentence_spans(claim):
        own = [part for part in parts if start <= part.start and part.end <= end]
        staying = _staying(claim, own, is_false, lost_its_topic)
        # A cut within markup could leave half of it.
        if staying != own and blanked(claim)[start:end] != claim[start:end]:
            staying = []
        if own and not staying:
            cuts.append(_whole_sentence(claim, start, end))
        elif staying != own:
            cuts += _within_sentence(own, staying)
        lost_its_topic = bool(own) and own[0] not in staying
        kept += staying
    is_reasoning = len(kept) >= max(_PARTS_OF_REASONING, len(parts) / 2)
    is_sound = is_reasoning or any(part.label == "entailment" for part in kept)
    return _merged(cuts) if is_sound else None


def _staying(
    claim: str, parts: Sequence[Part], is_false: Callable[[Part], bool], lost_its_topic: bool
) -> list[Part]:
    """What leans on a false part goes with it."""
    is_list = not any(is_clause(tagged(claim, part.start, part.end)) for part in parts)
    staying: list[Part] = []
    for place, part in enumerate(parts):
        words, follows_cut = claim[part.start : part.end], place and parts[place - 1] not in staying
        is_orphan = bool(_POINTS_BACK.match(words)) and (
            follows_cut or (lost_its_topic and not place)
        )
        is_orphan |= bool(follows_cut and (_LEANS.match(words) or not (part.label or is_list)))
        stands = staying or not place or is_clause(tagged(words)) or (is_list and _is_tag(words))
        if stands and not is_orphan and not (part.label and is_false(part)):
            staying.append(part)
    return staying


def _is_tag(words: str) -> bool:
    return tagged(words)[0].tag not in ("IN", "WDT", "WP")


def _within_sentence(parts: Sequence[Part], staying: Sequence[Part]) -> list[Span]:
    """Each cut takes the words that joined it to the part before."""
    first = parts.index(staying[0])
    opening = [(parts[0].start, staying[0].start)] if first else []
    pairs = pairwise(parts[first:])
    return opening + [(before.end, part.end) for before, part in pairs if part not in staying]


def _whole_sentence(claim: str, start: int, end: int) -> Span:
    """With its line, and so its list marker, if it has the line to itself."""
    line_start, line_end = claim.rfind("\n", 0, start) + 1, f"{claim}\n".index("\n", end)
    clean = blanked(claim)
    if not any(map(str.isalnum, clean[line_start:start] + clean[end:line_end])):
        return line_start, min(line_end + 1, len(claim))
    start = len(claim[:start].rstrip("*_"))
    return start, len(claim) - len(claim[end:].lstrip("*_").lstrip(" "))


def _merged(cuts: Sequence[Span]) -> list[Span]:
    runs = split_when(cuts, lambda before, after: before[1] < after[0])
    return [(run[0][0], run[-1][1]) for run in runs]
