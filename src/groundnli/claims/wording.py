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
FUNCTION_WORDS = _DETERMINERS | _LINKS | {"of", "be", "being", "it", "he", "she", "they", "or"}


def words_of(claim: str) -> list[str]:
    """The claim as a caption would have it, without the marks that could end its quotation."""
    words = re.sub(r'["\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}]', "", claim)
    text = words.strip().rstrip(".! ") or claim
    text = text.lower() if text.isupper() else text
    return (text[:1].upper() + text[1:]).split()


def bare(word: str) -> str:
    return re.sub(r"^\W+|\W+$", "", word)


def is_content(word: str) -> bool:
    return bare(word).lower() not in FUNCTION_WORDS | {""}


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


def denial(claim: str) -> str:
    """A negated claim from its negation on: "not wearing a hat"."""
    found = re.search(r"\b(?:no|not|never|none|nobody|cannot|\w+n\Wt)\b.*", claim, re.IGNORECASE)
    return (found[0] if found else claim).rstrip(". ")
