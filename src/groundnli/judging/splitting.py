"""Stage 1, split: a claim's text to its facts and comments."""

from collections.abc import Sequence
from dataclasses import dataclass

from groundnli.claims.assertions import assertions_of, is_hedged, is_negated, unhedged
from groundnli.claims.language import is_foreign, is_nonsense
from groundnli.claims.splitting import Piece, cut, uncut
from groundnli.core.examples import Example
from groundnli.judging.config import JudgeConfig
from groundnli.judging.kinds import Kinds, kinds_of

COMMENT_CUT_OFF = 0.4
COMMENT_CUT_OFF_WITHOUT_PHOTO = 0.9
"""Higher, because a text can state moods, guesses and advice, which a photo cannot."""

_VISIBLE = Kinds(visible=1, unseeable=0, comment=0)


@dataclass(frozen=True)
class Fact:
    """A part of a claim, with the example whose sources it is checked against."""

    example: Example
    piece: Piece
    kinds: Kinds = _VISIBLE
    is_comment: bool = False
    """A comment is left out of the verdict, unless the premise supports it."""
    is_readable: bool = True
    """False for nonsense, questions and the like, which no model is asked about."""


def split(config: JudgeConfig, examples: Sequence[Example]) -> list[list[Fact]]:
    """Each example's parts. There is always at least one."""
    pieces = [[uncut(e.claim)] if config.whole else cut(e.claim, e.question) for e in examples]
    statements = [_gist(e, piece) for e, own in zip(examples, pieces, strict=True) for piece in own]
    # A judge that uses an endpoint downloads no model.
    encoder = None if config.backends.endpoint else config.backends.encoder
    kinds = iter(kinds_of(encoder, statements))
    claims = []
    for example, own in zip(examples, pieces, strict=True):
        facts: list[Fact] = []
        for piece in own:
            # "..., such as mice" is a comment if the clause before it is.
            continues_comment = piece.gives_examples and bool(facts) and facts[-1].is_comment
            facts.append(_classified(example, piece, next(kinds), continues_comment))
        claims.append(facts)
    return claims


def _gist(example: Example, piece: Piece) -> str:
    """What is classified. A denial sounds like a comment, so of one it is the thing denied."""
    if example.image is not None and is_negated(piece.statement):
        return assertions_of(piece.statement)[-1].text
    return unhedged(piece.statement)


def _classified(example: Example, piece: Piece, kinds: Kinds, continues_comment: bool) -> Fact:
    if piece.is_fact is False or is_nonsense(piece.statement):
        return Fact(example, piece, is_comment=piece.is_fact is False, is_readable=False)
    if is_foreign(piece.words):  # The classifier knows only English.
        return Fact(example, piece)
    comment, cut_off = kinds.comment, COMMENT_CUT_OFF_WITHOUT_PHOTO
    if example.image is not None:
        # A hedge makes a guess of what no photo shows. What a photo can show stays a fact.
        comment, cut_off = comment + kinds.unseeable * is_hedged(piece.words), COMMENT_CUT_OFF
    is_comment = not piece.is_fact and (continues_comment or comment > cut_off)
    return Fact(example, piece, kinds, is_comment)
