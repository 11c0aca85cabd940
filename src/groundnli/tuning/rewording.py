"""A caption and its false twin in other words, so that the judge can be asked a text as written."""

from collections.abc import Iterator, Sequence
from random import Random

from groundnli.claims.tagging import noun_phrases, tagged
from groundnli.tuning.photos import Claim

LEAD_IN_SHARE = 0.15
"""Of all claims, whatever their label."""
NEGATED_SHARE = 0.5
"""Of the twins that can be negated."""
WITH_DENIAL_SHARE = 0.12

_LEAD_INS = (
    *("The image shows", "The photo also features", "In this picture,", "I can see"),
    *("Additionally,", "Overall,", "It appears that", "It looks like", "Most likely", "Perhaps"),
    *("I think", "Description:", "Main subject:", "I like how", "Note that", "Yes,"),
)
_DENIALS = ("with no", "without any")
_MAX_NEGATED_WORDS = 11


def with_lead_in(claim: Claim, draw: Random) -> Claim:
    """Some claims get an opening that changes nothing."""
    if draw.random() >= LEAD_IN_SHARE:
        return claim
    first, *rest = claim.words
    return _inserted(claim._replace(words=(first.lower(), *rest)), 0, draw.choice(_LEAD_INS))


def with_negation(true: Claim, twin: Claim, absent: Sequence[str], draw: Random) -> Iterator[Claim]:
    """At times, both claims with a "not", which swaps their labels, or with a true denial, which
    does not. `absent` are things that the photo lacks."""
    tokens = tagged(" ".join(true.words))
    phrases = noun_phrases(tokens)
    if len(tokens) != len(true.words) or not phrases or phrases[0][0] is not tokens[0]:
        return
    verb, (changed,) = len(phrases[0]), twin.false_words
    has_be = tokens[verb:] and tokens[verb].word in ("is", "are")
    can_negate = verb + bool(has_be) <= changed and len(tokens) <= _MAX_NEGATED_WORDS
    if can_negate and (has_be or tokens[verb].tag == "VBG") and draw.random() < NEGATED_SHARE:
        be = "are" if phrases[0][-1].is_plural else "is"
        place, words = (
            (verb + 1, "not") if has_be else (verb, draw.choice([f"{be} not", f"{be}n't"]))
        )
        yield _inserted(twin._replace(words=true.words, kind="negated"), place, words)
        yield _inserted(Claim(twin.words, True, "negated"), place, words)
    elif absent and draw.random() < WITH_DENIAL_SHARE:
        denial = f"{draw.choice(_DENIALS)} {draw.choice(absent)}"
        place = draw.choice([verb, len(tokens)])
        yield from (_inserted(own._replace(kind="denial"), place, denial) for own in (true, twin))


def _inserted(claim: Claim, place: int, text: str) -> Claim:
    new = text.split()
    return claim._replace(
        words=(*claim.words[:place], *new, *claim.words[place:]),
        false_words=tuple(n + len(new) * (n >= place) for n in claim.false_words),
    )
