"""What a claim's wording tells by itself: its phrases, its negation, and if a photo can show it."""

import re
from collections.abc import Sequence

from more_itertools import split_at, split_before

_DETERMINERS = frozenset("a an the this these those his her its their some".split())
_LINKS = frozenset(
    """about above across against along among and are around as at atop behind below beneath beside
    between but by down during for from had has have in inside into is near next on onto outside
    over past that there through to toward towards under underneath up was were which while who
    with""".split()
)
FUNCTION_WORDS = _DETERMINERS | _LINKS | {"of", "be", "being", "it", "he", "she", "they", "or"}

_POSITIVE_FORMS = [
    (r"^(?:nobody|no one)\b", "Somebody"),
    (r"\b(is|are|was|were|see|shows) (?:nobody|no one)\b", r"\1 somebody"),
    (r"^none of\b", "Some of"),
    (r"^no (?=\w+(?: \w+)? (?:are|were)\b)", "Some "),
    (r"^no(?= \w+(?: \w+)? (?:is|was|has|can|appears)\b)", "A"),
    (r"\b(there is|there was|there's) no\b", r"\1 a"),
    (r"\b(are|were|is|has|have|wears?|wearing|shows|contains) no\b", r"\1"),
    (r"\b(?:cannot|can't)\b", "can"),
    (
        r"\b(is|are|was|were|do|does|did|has|have|can)(?:n't| not| never)\b(?:( \w+)? any\b)?",
        r"\1\2",
    ),
]

_BEYOND_SIGHT = re.compile(
    r"""\b(
      # who people are to each other
      mother|mom|father|dad|parents?|sons?|daughters?|sisters?|brothers?|siblings?|twins|cousins?
      |wife|husband|(?:girl|boy)friend|friends?|grand(?:ma|pa|mother|father|son|daughter|child\w*)
      |uncle|aunt|niece|nephew|married|related|neighbou?rs?|co-?workers?|colleagues?|boss|owners?
      |strangers?|named|famous|professional\w*|favou?rite|homeless|rich|poor|born|lives|owns
      # what goes on in their minds
      |wants?|wish\w*|hop(?:es?|ing)\b(?!\ over)|think\w*|believ\w+|knows?|likes
      |loves?|hates?|feel\w*
      |enjoy\w*|dream\w*|remember\w*|plan(?:s|ning)|decid\w+|trying|tries|hungry|thirsty|tired|bored
      |sad|nervous|worried|late|lost|learn\w*|practic\w+|wait\w*\ for|prepar\w+\ (?:to|for)
      # why, and what comes before or after
      |because|in\ order|so\ that|for\ (?:his|her|their|fun|money|charity)|about\ to|going\ to|will
      |on\ (?:his|her|their)\ way|after|before|just|first\ time|yesterday|tomorrow|today|tonight
      |ago|every|always|usually|often|(?:last|next)\ (?:week|month|year|night)|years?\ old
      |(?:mon|tues|wednes|thurs|fri|satur|sun)day|birthday|vacation|holiday|anniversary
      |bought|costs?|expensive|won|winning|championship|competition|contest
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)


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


def positive_form(claim: str) -> str | None:
    """What a negated claim denies. None if the claim, as a whole, denies nothing."""
    text = claim.strip().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for pattern, replacement in _POSITIVE_FORMS:
        positive, found = re.subn(pattern, replacement, text, count=1, flags=re.IGNORECASE)
        # In "a man who is not tall sleeps", only a part is denied.
        if found and not re.search(
            rf"\b(?:who|that|which|and|but|while|says?|reads?)\b.*{pattern}", text
        ):
            return re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", positive)
    return None


def beyond_sight(claim: str) -> str | None:
    """The words, if any, that speak of kinship, minds, reasons or other times, or that ask."""
    if found := _BEYOND_SIGHT.search(claim):
        return found[0]
    return claim if claim.rstrip().endswith("?") else None


def denial(claim: str) -> str:
    """A negated claim from its negation on: "not wearing a hat"."""
    found = re.search(r"\b(?:no|not|never|none|nobody|cannot|\w+n\Wt)\b.*", claim, re.IGNORECASE)
    return (found[0] if found else claim).rstrip(". ")


def words_not_in(claim: str, premise: str) -> list[str]:
    """The claim's runs of words that the premise lacks. Words that begin alike count as one."""
    stems = {bare(word).lower()[:4] for word in premise.split()}
    runs = split_at(claim.split(), lambda w: not is_content(w) or bare(w).lower()[:4] in stems)
    return [bare(" ".join(run)) for run in runs if run]
