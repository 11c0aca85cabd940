"""Stage 1, split: a claim's text to its facts, comments and refusals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from more_itertools import flatten, take

from groundnli.claims.choices import options_in_columns
from groundnli.claims.language import is_foreign, is_nonsense
from groundnli.claims.negation import assertions_of, is_negated
from groundnli.claims.overlap import stems_in, words_in
from groundnli.claims.splitting import Piece, split_claim, unsplit
from groundnli.core.examples import Example
from groundnli.judging.comments import hidden_things
from groundnli.judging.config import JudgeConfig
from groundnli.judging.kinds import Kinds, in_one_style, kinds_of
from groundnli.values.finding import values_in
from groundnli.values.unseeable import is_unseeable

COMMENT_CUT_OFF = 0.4
COMMENT_CUT_OFF_WITHOUT_PHOTO = 0.9
"""Higher, because a text can state moods, guesses and advice, which a photo cannot."""

_VISIBLE, _UNSEEABLE = Kinds(1, 0, 0), Kinds(0, 1, 0)
_HEDGES = frozenset(
    """probably possibly presumably perhaps maybe apparently seemingly likely appears appear seems
    seem might may could""".split()
)


@dataclass(frozen=True)
class Fact:
    """A part of a claim, with the example whose sources it is checked against."""

    example: Example
    piece: Piece
    kinds: Kinds = _VISIBLE
    is_comment: bool = False
    """A comment is left out of the verdict, unless the premise settles it or a thing fails."""
    is_readable: bool = True
    """False for nonsense, courtesies and refusals, which no model is asked about."""
    things: tuple[str, ...] = ()
    """What a comment names that the photo must show."""


def split(config: JudgeConfig, examples: Sequence[Example]) -> list[list[Fact]]:
    """Each example's parts. There is always at least one."""
    pieces = [[unsplit(e.claim)] if config.whole else pieces_of(e) for e in examples]
    statements = [_gist(e, piece) for e, own in zip(examples, pieces, strict=True) for piece in own]
    # A judge that uses an endpoint downloads no model.
    classify = partial(kinds_of, None if config.backends.endpoint else config.backends.encoder)
    kinds, claims = iter(classify(statements)), []
    for example, own in zip(examples, pieces, strict=True):
        facts: list[Fact] = []
        found = take(len(own), kinds)
        found = in_one_style(found) if _shows_its_style(example, own) else found
        for piece, its_kinds in zip(own, found, strict=True):
            # "..., such as mice" is a comment if the clause before it is.
            continues_comment = piece.gives_examples and bool(facts) and facts[-1].is_comment
            facts.append(_classified(example, piece, its_kinds, continues_comment))
        claims.append(facts)
    comments = [f.piece.statement for f in flatten(claims) if f.is_comment and f.is_readable]
    things = dict(zip(comments, hidden_things(comments, classify), strict=True))
    return [[_hiding_nothing(fact, things) for fact in facts] for facts in claims]


def pieces_of(example: Example) -> list[Piece]:
    return split_claim(example.claim, example.question, options_in_columns(example.extra))


def _shows_its_style(example: Example, pieces: Sequence[Piece]) -> bool:
    """A long text does, and so does an answer that is a whole sentence."""
    return len(pieces) >= 3 or (bool(example.question) and len(example.claim.split()) > 5)


def _gist(example: Example, piece: Piece) -> str:
    """What is classified. A hedge or a denial makes any fact sound like a comment, so it goes."""
    text = piece.statement if example.image is None else assertions_of(piece.statement)[-1].text
    return without_hedges(text)


def without_hedges(text: str) -> str:
    return " ".join(word for word in text.split() if word.lower() not in _HEDGES) or text


def _classified(example: Example, piece: Piece, kinds: Kinds, continues_comment: bool) -> Fact:
    if piece.role in ("empty", "refusal", "unreadable") or is_nonsense(piece.statement):
        is_comment = piece.role in ("empty", "aside", "refusal")
        return Fact(example, piece, is_comment=is_comment, is_readable=False)
    if is_foreign(piece.words):  # The classifier knows only English.
        return Fact(example, piece)
    comment, cut_off = kinds.comment, COMMENT_CUT_OFF_WITHOUT_PHOTO
    if example.image is not None:
        if is_unseeable(piece.statement) and piece.role != "aside":
            return Fact(example, piece, _UNSEEABLE)
        # A hedge makes a guess of what no photo shows. What a photo can show stays a fact.
        is_hedged = not _HEDGES.isdisjoint(words_in(piece.words))
        comment, cut_off = comment + kinds.unseeable * is_hedged, COMMENT_CUT_OFF
    is_comment = piece.role == "statement" and (continues_comment or comment > cut_off)
    return Fact(example, piece, kinds, is_comment or piece.role == "aside")


def _hiding_nothing(fact: Fact, things: dict[str, list[str]]) -> Fact:
    """A comment that brings a value, denies a thing, or has no photo for its things, is a fact."""
    if not (fact.is_comment and fact.is_readable):
        return fact
    known, statement = _stems(fact.example.premise or ""), fact.piece.statement
    values = [
        own.text for own in values_in(statement) if not (own.kind == "name" and not own.start)
    ]
    if not known.issuperset(stems_in(" ".join(values))):
        return replace(fact, is_comment=False)
    new = tuple(thing for thing in things[statement] if not known.issuperset(stems_in(thing)[-1:]))
    if new and (fact.example.image is None or is_negated(statement)):
        return replace(fact, is_comment=False)
    return replace(fact, things=new)


_stems: Callable[[str], frozenset[str]] = lru_cache(16)(lambda text: frozenset(stems_in(text)))
