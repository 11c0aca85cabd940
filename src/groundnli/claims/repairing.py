"""Cutting the contradicted parts out of a claim, so that what is left still reads well."""

import re
from collections.abc import Sequence
from itertools import pairwise

from more_itertools import split_when

from groundnli.claims.sentences import blanked, sentence_spans
from groundnli.claims.tagging import is_clause, tagged
from groundnli.core.parts import Part, Span

_POINTS_BACK = re.compile(
    r"(?:he|she|it|they|his|her|its|their|these|those|both|another|one of)\b", re.IGNORECASE
)
_LEANS = re.compile(r"(?:which|who|such as|including)\b", re.IGNORECASE)
_MIN_WORDS = 3


def is_contradicted(part: Part) -> bool:
    return part.label == "contradiction"


def proposed_repair(claim: str, parts: Sequence[Part]) -> str | None:
    """The claim without its contradicted parts. None if it has none, or only a stub is left."""
    if not any(map(is_contradicted, parts)) or (cuts := cuts_in(claim, parts)) is None:
        return None
    text = claim
    for start, end in reversed(cuts):
        rest = text[end:]
        if claim[start].isupper():
            rest = rest[:1].upper() + rest[1:]
        text = text[:start] + rest
    return text.strip()


def cuts_in(claim: str, parts: Sequence[Part]) -> list[Span] | None:
    """The spans to delete. None unless a supported fact, or one of several words, is left."""
    cuts: list[Span] = []
    kept: list[Part] = []
    lost_its_topic = False
    for start, end in sentence_spans(claim):
        own = [part for part in parts if start <= part.start and part.end <= end]
        staying = _staying(claim, own, lost_its_topic)
        within = _within_sentence(own, staying) if staying else []
        if any(_splits_markup(claim, cut) for cut in within):
            staying = []
        cuts += [_whole_sentence(claim, start, end)] if own and not staying else within
        lost_its_topic = bool(own) and own[0] not in staying
        kept += staying
    says_something = any(
        part.label == "entailment" or len(claim[part.start : part.end].split()) >= _MIN_WORDS
        for part in kept
        if part.label
    )
    # A part that lies in no sentence, as one of a judge of the user's own may, cannot be cut.
    is_clean = all(
        any(start <= part.start and part.end <= end for start, end in cuts)
        for part in filter(is_contradicted, parts)
    )
    return _merged(cuts) if says_something and is_clean else None


def _splits_markup(claim: str, cut: Span) -> bool:
    """Whether the cut has markup other than whole pairs of asterisks."""
    text = re.sub(r"(\*{1,3})(\w[^*]*)\1", r"\2", claim[slice(*cut)])
    return "*" in text or blanked(text) != text


def _staying(claim: str, parts: Sequence[Part], lost_its_topic: bool) -> list[Part]:
    """A part that cannot stand without a contradicted one, as "which is brown", goes with it."""
    is_list = not any(is_clause(tagged(claim, part.start, part.end)) for part in parts)
    staying: list[Part] = []
    for place, part in enumerate(parts):
        words, follows_cut = claim[part.start : part.end], place and parts[place - 1] not in staying
        is_orphan = bool(_POINTS_BACK.match(words)) and (
            follows_cut or (lost_its_topic and not place)
        )
        is_orphan |= bool(follows_cut and (_LEANS.match(words) or not (part.label or is_list)))
        stands = staying or not place or is_clause(tagged(words)) or (is_list and _is_tag(words))
        if stands and not is_orphan and not is_contradicted(part):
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
