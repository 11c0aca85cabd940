"""A negated statement as plain things that a photo must, or must not, show.

The untouched vision model ignores a "not". So what is denied is asked about in its positive form,
and everything around it must hold as well. Any other negation is passed on as written. A judge
with an adapter takes only what must hold from here.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from more_itertools import split_at, strip

from groundnli.claims.tagging import (
    AUXILIARIES,
    Tokens,
    finite_verb,
    is_clause,
    noun_phrases,
    tagged,
    text_of,
)
from groundnli.claims.wording import FRAME_WORDS, FUNCTION_WORDS

_LACKING = ("with no", "without", "free of", "devoid of", "empty of", "lacking", "lacks", "lack")
_NEGATORS = {
    **dict.fromkeys(("no sign of", "no signs of", "no trace of", "not a single", "not one"), ""),
    **dict.fromkeys(("no one", "nobody"), "a person"),
    **dict.fromkeys(_LACKING, "with"),
    **dict.fromkeys(("no longer", "none of", "neither of", "neither", "no", "zero"), ""),
    **dict.fromkeys(("not", "n't", "never", "absent", "missing", "nowhere"), ""),
    **dict.fromkeys(("false that", "untrue that"), ""),
    "nothing": "something",
    "cannot": "can",
}
"""Each with what takes its place in the positive form. Longer ones come first."""
_DENY_NOTHING = ("not only", "not far", "not just", "no more", "no fewer", "no less", "nothing but")
_SAYING = frozenset("says say saying reads reading read".split())
_POSITIVE = {"ca": "can", "wo": "will", "anyone": "a person", "anybody": "a person"}
_POSITIVE |= {"anything": "something", "any": "", "either": "", "even": ""}
_EMPTY = (
    FRAME_WORDS | FUNCTION_WORDS | AUXILIARIES | {",", ".", "ca", "wo", "'s", "any", "at", "all"}
)
_JOINERS = ("and", "but", "yet", "only", "just", "instead", ";")


class Assertion(NamedTuple):
    text: str
    holds: bool = True
    is_negated: bool = False
    """It still has a negation in it, whose reach is unclear, as in "not without a hat"."""


class _Negator(NamedTuple):
    words: str
    start: int
    end: int


def is_negated(text: str) -> bool:
    return _first_negator(tagged(text)) is not None


def assertions_of(statement: str) -> list[Assertion]:
    """All of them must hold."""
    if not is_negated(statement):
        return [Assertion(statement)]
    found = dict.fromkeys(_assertions(tagged(statement.rstrip(". "))))
    return [own for own in found if own.text] or [Assertion(statement, is_negated=True)]


def denial_in(text: str) -> str:
    """From its negation on: "not wearing a hat"."""
    tokens = tagged(text)
    negator = _first_negator(tokens)
    return text_of(tokens[negator.start - (negator.words == "n't") :]) if negator else text


def _assertions(tokens: Tokens) -> Iterator[Assertion]:
    if not (negator := _first_negator(tokens)):
        yield Assertion(text_of(tokens) if _trimmed(tokens) else "")
        return
    before, after = tokens[: negator.start], tokens[negator.end :]
    if before and before[-1].word in (*_JOINERS, ","):  # "a dog and no cat"
        yield Assertion(text_of(_trimmed(before[:-1])))
        before = []
    scope, rest = _scope(after, ends_at_noun=negator.words in _LACKING)
    verbs = [token for token in (*before, *scope) if finite_verb([token]) == 0]
    if negator.words in _LACKING and _trimmed(scope):
        yield from _lacking(before, scope, rest)
        return
    is_complex = any(token.word in ("that", "who", "which", "if", "all") for token in before[1:])
    is_complex |= negator.words.endswith("that")
    if is_complex or len(verbs) > 1 + (negator.words == "n't") or _first_negator(scope):
        yield Assertion(text_of(tokens), is_negated=True)
        yield from _things(before)
        return
    subject = before[: finite_verb(before)]
    if negator.words not in ("absent", "missing", "nowhere") and _trimmed(scope):
        yield Assertion(text_of(subject) if _trimmed(subject) else "")
    yield from _taken_for_granted(scope)
    lead = [*before, *tagged(_NEGATORS[negator.words])]
    for number, choice in enumerate(_choices(scope)):
        yield _denied([*lead, *choice] if number == 0 or not choice[-1].is_noun else choice)
    if rest := list(strip(rest, lambda token: token.word in (*_JOINERS, ","))):
        carried = [] if is_clause(rest) else subject if finite_verb(rest) == 0 else before
        yield from _assertions(tagged(f"{_positive(carried)} {text_of(rest)}"))


def _lacking(host: Tokens, lacked: Tokens, rest: Tokens) -> Iterator[Assertion]:
    """ "A man without a hat waves" shows a man who waves, and no man with a hat."""
    host = _trimmed(host)
    for choice in filter(None, _choices(lacked)):
        yield _denied([*host, *tagged("with" if host else ""), *choice])
    if finite_verb(rest) is not None or (rest and rest[0].tag.startswith("VB")):
        yield from _assertions(tagged(f"{text_of(host)} {text_of(rest)}"))
    else:
        yield Assertion(text_of(host))
        yield from _assertions(_trimmed(rest))


def _first_negator(tokens: Tokens) -> _Negator | None:
    """None in a quotation, or with a capital inside a sentence, as in "Coke Zero"."""
    words, is_quoted = [token.word for token in tokens], False
    has_case = any(token.text.islower() for token in tokens)
    for place, token in enumerate(tokens):
        is_quoted ^= token.text in '"\u201c\u201d'
        if token.word in _SAYING:
            return None
        ahead = " ".join(words[place : place + 3]) + " "
        found = next((own for own in _NEGATORS if ahead.startswith(own + " ")), None)
        if not found or is_quoted or (place and has_case and token.text.istitle()):
            continue
        end, before = place + len(found.split()), words[place - 1] if place else ""
        is_other_sense = (
            ahead.startswith((*_DENY_NOTHING, "no ,", "no ."))
            or before in ("a", "the")  # "a no parking sign", "the missing piece"
            or (found in ("absent", "missing") and before not in AUXILIARIES)
            or (found == "zero" and not (tokens[end:] and tokens[end].is_plural))
            or (found == "no" and words[end + 1 : end + 2] == ["sign"])
        )
        if not is_other_sense:
            has_object = found == "missing" and words[end:] and words[end] != "from"
            return _Negator("lacking" if has_object else found, place, end)
    return None


def _scope(after: Tokens, *, ends_at_noun: bool) -> tuple[Tokens, Tokens]:
    """What a negator denies, and what comes after that."""
    words = [token.word for token in after]
    last_or = max((n for n, word in enumerate(words) if word in ("or", "nor")), default=-1)
    for place, token in enumerate(after):
        rest = after[place + 1 :]
        is_listed = token.word == "and" and bool(rest) and all(own.is_noun for own in rest)
        if (token.word in _JOINERS and not is_listed) or (token.word == "," and place > last_or):
            return after[:place], after[place:]
        goes_on = rest and (rest[0].is_noun or rest[0].word in ("or", "nor", "of", "and", ","))
        if ends_at_noun and token.is_noun and not goes_on:
            return after[: place + 1], rest
    return after, []


def _choices(scope: Tokens) -> list[Tokens]:
    """ "No cats or dogs" denies each."""
    choices = split_at(scope, lambda token: token.word in ("or", "nor", "and", ","))
    return list(filter(None, choices)) or [[]]


def _things(tokens: Tokens) -> Iterator[Assertion]:
    return (Assertion(text_of(own)) for own in noun_phrases(tokens) if _trimmed(own))


def _taken_for_granted(scope: Tokens) -> Iterator[Assertion]:
    """The sofa, in "no dog on the sofa"."""
    governed = {token.start for before, token in pairwise(scope) if before.tag == "IN"}
    for phrase in noun_phrases(scope):
        if phrase[0].word == "the" and phrase[0].start in governed:
            yield from _things(phrase)


def _denied(tokens: Tokens) -> Assertion:
    return Assertion(_positive(_trimmed(tokens)), holds=False)


def _positive(tokens: Tokens) -> str:
    words = (_POSITIVE.get(token.word, token.text) for token in tokens)
    return " ".join(filter(None, words)).replace(" '", "'")


def _trimmed(tokens: Tokens) -> Tokens:
    """Without words at either end such as "I can see" and "in the image". An article stays."""
    telling = [place for place, token in enumerate(tokens) if token.word not in _EMPTY]
    if not telling:
        return []
    has_article = telling[0] > 0 and tokens[telling[0] - 1].word in ("a", "an", "the")
    return tokens[telling[0] - has_article : telling[-1] + 1]
