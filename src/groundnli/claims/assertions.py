"""A statement as plain things that a photo does or does not show.

The vision model ignores polarity and is put off by hedges, so neither may reach it.
"""

import re
from typing import NamedTuple

from groundnli.claims.tagging import Tokens, finite_verb, noun_phrases, tagged, text_of

_APPEARANCES = [
    (r"^(?:i (?:think|believe|guess)|it (?:appears|seems|looks|is likely)(?: to me)?)"
     r"(?: that| like| as if| as though)? (?!to\b)(?=\w+ \w)", ""),
    (r"\bwhat (?:appears?|seems?|looks?) (?:to be|like) ", ""),
    (r"\b(?:does|do)(n't| not) (?:appear|seem) to be\b", r"is\1"),
    (r"\b(?:appears|seems) to be\b|(?<=^there )(?:seems|looks) like\b", "is"),
    (r"\b(?:appear|seem) to be\b", "are"),
    (r"\b(?:appears|seems) to have\b", "has"),
    (r"\b(?:appear|seem) to have\b", "have"),
]  # fmt: skip
_GUESSES = [
    (r"\b(?:most )?(?:probably|possibly|presumably|perhaps|maybe|apparently|seemingly) ", ""),
    (r"\b(?:most )?likely (?:to be )?", ""),
    (r"\b(?:may|might|could|must) (?:also )?be\b", "is"),
]
_FRAME = re.compile(
    r"""^(?:(?:the|this)\ (?:\w+\ )?(?:image|photo\w*|picture|scene|shot)\ (?:also\ |clearly\ )?
        (?:shows|features|depicts|displays|captures|contains|includes|portrays|presents|showcases
          |is\ of|is\ about)
      |(?:i|we|you|one)\ (?:can\ )?(?:also\ )?see
      |(?:this|it)\ is\ an?\ (?:image|photo\w*|picture)\ of)(?:\ that)?:?\ """,
    re.VERBOSE | re.IGNORECASE,
)
_IN_PHOTO = re.compile(
    r",? (?:anywhere |present |visible |depicted |shown )*(?:in|from) (?:the|this) "
    r"(?:image|photo\w*|picture|scene|frame|shot)\b| (?:in sight|in view|at all|whatsoever)\b"
    r"| (?:here|anywhere)$",
    re.IGNORECASE,
)

_ABSENT = re.compile(
    r"(.+?) (?:is|are) (?:\w+ly )?(?:absent|missing|lacking|nowhere|not (?:present|visible|shown"
    r"|seen|there|pictured|depicted))(?: to be (?:seen|found)| from .*)?$",
    re.IGNORECASE,
)
_LACKING = re.compile(
    r"\b(?:without|with no|(?:devoid|free|empty|clear|bare) of|lack(?:s|ing)?|(?:is|are) missing)\b"
    r"(?: (?:any|even)\b)?",
    re.IGNORECASE,
)
_NEGATOR = re.compile(
    r"""(?P<person>\b(?:nobody|no[ -]one|not\ a\ soul)\b) | (?P<thing>\bnothing\b(?!\ but))
    |(?P<determiner>\b(?:no(?:\ (?:signs?|traces?|evidence)\ of(?:\ any)?)?|zero
        |neither(?:\ of)?|none\ of
        |not\ (?:a\ single|one|any|even))\b(?![-.]|\ longer|\ (?:more|fewer|less)\ than))
    |(?P<verb>\bcannot\b|n't\b|\b(?:not(?!\ only|\ far|\ just)|never|no\ longer|fails?\ to)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_SEEING = re.compile(
    r"^(?:(?:i|we|you|one) (?:can|do|could) (?:see|spot|find)"
    r"|(?:the|this) (?:image|photo\w*|picture|scene) (?:does )?"
    r"(?:show|contain|include|depict|feature|ha[sv]e?)s?)\b"
    r"| (?:(?:can|could) be (?:seen|found|spotted)|(?:is|are) (?:visible|present|shown|pictured)"
    r"|appears?|to be seen|visible|present)$",
    re.IGNORECASE,
)
_QUOTED = re.compile(
    r'["\u201c][^"\u201d]*["\u201d]|\b(?:says?|reads?|saying|reading)\b.*'
    r"|(?:^|\b(?:a|the) )no \w+ (?:sign|zone)\b(?! is| can)",
    re.IGNORECASE,
)


class Assertion(NamedTuple):
    text: str
    holds: bool = True
    presupposed: bool = False
    """It counts only if the photo is plainly against it: "the dog", in "the dog is not red"."""


def unframed(statement: str) -> str:
    """Without "The image shows" and "appears to be", which no source has to state."""
    statement = statement.replace("\u2019", "'")
    for pattern, replacement in _APPEARANCES:
        statement = re.sub(pattern, replacement, statement, flags=re.IGNORECASE)
    return _FRAME.sub("", statement) or statement


def unhedged(statement: str) -> str:
    for pattern, replacement in _GUESSES:
        statement = re.sub(pattern, replacement, statement, flags=re.IGNORECASE)
    return statement


def is_hedged(words: str) -> bool:
    hedges = (pattern for pattern, _ in [*_APPEARANCES, *_GUESSES])
    return any(re.search(hedge, words, re.IGNORECASE) for hedge in hedges)


def is_negated(text: str) -> bool:
    return bool(_NEGATOR.search(text) or _LACKING.search(text) or _ABSENT.match(text))


def assertions_of(statement: str) -> list[Assertion]:
    """All of them must hold."""
    text = _IN_PHOTO.sub("", unhedged(statement)) or statement
    unquoted = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    if found := _ABSENT.match(text):
        return _denied(found[1])
    negator, lacking = _NEGATOR.search(unquoted), _LACKING.search(unquoted)
    if lacking and lacking.start() == 0 and "," in text:  # "Without a roof, it would be wet."
        return [Assertion(text)]
    if lacking and not (negator and negator.start() < lacking.start()):
        host = re.sub(r"(?: (?:is|are|and|but|\w+ly))*,? ?$", "", text[: lacking.start()].rstrip())
        return _beside(host, text[lacking.end() :]) or [Assertion(text)]
    if not negator:
        return [Assertion(text)]
    before, after = text[: negator.start()], text[negator.end() :]
    if joined := re.fullmatch(r"(.+?),? (?:and|but|yet) ", before):  # "a dog and no cat"
        return [Assertion(joined[1]), *_denied(after)]
    fills = {"person": "a person", "thing": "something", "determiner": "", "verb": ""}
    fill = "can" if negator[0].lower() == "cannot" else fills[negator.lastgroup or ""]
    before = re.sub(r"\b(ca|wo)$", lambda stem: {"ca": "can", "wo": "will"}[stem[1]], before)
    if negator.lastgroup == "determiner" and _is_singular(tagged(after)):
        fill = "a"
    subject = _definite_subject(tagged(before))
    presupposed = [Assertion(subject, presupposed=True)] if subject else []
    return [*presupposed, *_denied(f"{before} {fill} {after}")]


def _beside(host: str, lacked: str) -> list[Assertion]:
    """ "A man without a hat" shows a man, and no man with a hat."""
    if not lacked.strip():
        return []
    if not host or re.fullmatch(r"(?:the|this) (?:image|photo|picture|scene)", host, re.IGNORECASE):
        return _denied(lacked)
    return [Assertion(host, presupposed=True), *_denied(lacked, f"{host} with ")]


def _denied(positive: str, frame: str = "") -> list[Assertion]:
    """ "No cats or dogs" denies each."""
    text = " ".join(re.sub(r"\bany(?:one|body)\b", "a person", positive).split())
    text = re.sub(r"\b(?:any|either|single) ", "", text).replace("anything", "something")
    text = _SEEING.sub("", text).strip() or text
    choices = re.split(r",? n?or |, ", text) if re.search(r" n?or ", text) else [text]
    return [Assertion(frame + _with_articles(choice), holds=False) for choice in choices]


def _with_articles(text: str) -> str:
    return re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", re.sub(r"\ba (?=an?\b|the\b)", "", text))


def _is_singular(tokens: Tokens) -> bool:
    phrases = noun_phrases(tokens)
    return bool(phrases) and phrases[0][0] is tokens[0] and not phrases[0][-1].is_plural


def _definite_subject(tokens: Tokens) -> str | None:
    phrases = noun_phrases(tokens[: finite_verb(tokens)])
    if not phrases or phrases[0][0] is not tokens[0] or tokens[0].word not in ("the", "a", "an"):
        return None
    is_frame = phrases[0][-1].word in ("image", "photo", "picture", "scene", "photograph")
    return None if is_frame else text_of(phrases[0])
