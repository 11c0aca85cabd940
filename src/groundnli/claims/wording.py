"""A claim's words and phrases."""

import re
from collections.abc import Sequence

from more_itertools import split_before

_DETERMINERS = frozenset("a an the this these those his her its their some".split())
_LINKS = frozenset(
    """about above across against along among and are around as at atop behind below beneath beside
    between but by down during for from had has have in inside into is near next on onto outside
    over past that there through to toward towards under underneath up was were which while who
    with""".split()
)
_JOINERS = frozenset("or whilst whereas yet although though where".split())
FUNCTION_WORDS = _DETERMINERS | _LINKS | _JOINERS | {"of", "be", "being", "it", "he", "she", "they"}
FRAME_WORDS = frozenset(
    """image photo photograph picture scene frame shot i we you see seen spot find found show shows
    shown contain contains include includes depict depicts depicted pictured feature features appear
    appears seem seems visible present here anywhere sight view whatsoever""".split()
)
"""They only say that something is in the photo."""

_QUOTES = dict.fromkeys(map(ord, '"\u201c\u201d'))
_OUTER_MARKS = re.compile(r"^\W+|(?<=\w)\W+$")


def words_of(claim: str) -> list[str]:
    """The claim as a caption would have it, without the marks that could end its quotation."""
    text = claim.translate(_QUOTES).strip().rstrip(".! ") or claim
    text = text.lower() if text.isupper() else text
    return (text[:1].upper() + text[1:]).split()


def bare(word: str) -> str:
    return _OUTER_MARKS.sub("", word)


def is_content(word: str) -> bool:
    lowered = bare(word).lower()
    return bool(lowered) and lowered not in FUNCTION_WORDS


def phrases_of(words: Sequence[str]) -> list[range]:
    """The places of each phrase's words: "a man", "holding an oar", "a red surfboard"."""
    plain = [bare(word).lower() for word in words]

    def starts_phrase(place: int) -> bool:
        is_verb = plain[place].endswith("ing") and plain[place - 1] not in _DETERMINERS
        return plain[place] in _LINKS or is_verb or not words[place - 1][-1].isalnum()

    pieces = split_before(range(len(words)), starts_phrase)
    phrases = [range(piece[0] + (plain[piece[0]] in _LINKS), piece[-1] + 1) for piece in pieces]
    return [phrase for phrase in phrases if any(is_content(words[place]) for place in phrase)]


def text_of(words: Sequence[str], phrase: range) -> str:
    return " ".join(words[phrase.start : phrase.stop]).rstrip(",;:.!?")
