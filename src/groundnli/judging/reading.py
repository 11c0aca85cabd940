"""Cutting claims into parts, and gathering what each source says of each part."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from more_itertools import split_into

from groundnli.backends.protocols import GetsReady
from groundnli.claims.assertions import Assertion, assertions_of, is_hedged, unhedged
from groundnli.claims.cutting import Piece, cut, uncut
from groundnli.claims.language import is_foreign, is_nonsense
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example
from groundnli.formats.photos import photo_problem
from groundnli.judging.readers.kinds import Kinds, among_neighbours, kinds_of
from groundnli.judging.readers.premises import Asked
from groundnli.judging.scoring import Scoring
from groundnli.judging.signals import Reading

_COMMENT_ABOVE = 0.4
_COMMENT_ABOVE_WITHOUT_PHOTO = 0.9
"""A text can state moods, guesses and advice, so by one alone, more is worth checking."""
_VISIBLE, _COMMENT = Kinds(1, 0, 0), Kinds(0, 0, 1)


@dataclass(frozen=True)
class PartReading:
    piece: Piece
    is_comment: bool = False
    comment: float = 0
    """The probability that a fact is a comment after all, and so counts against nothing."""
    unseeable: float = 0
    """The probability that no photo could show it."""
    assertions: list[Assertion] = field(default_factory=list)
    photo: list[Reading] = field(default_factory=list)
    """One for each assertion."""
    premise: Reading | None = None
    asks_premise: bool = False

    @property
    def is_measured(self) -> bool:
        """False where a model gave its answer with no probability."""
        readings = [*self.photo, *filter(None, [self.premise])]
        return all(math.isfinite(score) for own in readings for score in own.scores.values())


def read_claims(
    scoring: Scoring, examples: Sequence[Example]
) -> Iterator[list[PartReading] | GroundnliError]:
    """Each example's parts with their scores, or why it has none."""
    problems = _photo_problems(examples)
    sound = [example for example in examples if example.photo_key not in problems]
    has_photos = any(example.image is not None for example in sound)
    if has_photos and isinstance(scoring.models.vision, GetsReady):
        scoring.models.vision.get_ready()
    plans = _plans(scoring, sound)
    parts = [(example, part) for example, own in zip(sound, plans, strict=True) for part in own]
    from_photos = scoring.from_photos(
        [Example(a.text, image=e.image) for e, part in parts for a in part.assertions]
    )
    from_premises = scoring.from_premises(
        [
            Asked(e.premise or "", part.piece.statement, part.piece.in_context)
            for e, part in parts
            if part.asks_premise
        ]
    )
    planned = iter(plans)
    for example in examples:
        if example.photo_key in problems:
            yield PhotoError(problems[example.photo_key])
            continue
        read = [_answered(part, from_photos, from_premises) for part in next(planned)]
        failed = (part for part in read if isinstance(part, GroundnliError))
        yield next(failed, None) or [part for part in read if isinstance(part, PartReading)]


def _plans(scoring: Scoring, examples: Sequence[Example]) -> list[list[PartReading]]:
    """The parts, with what is to be asked about each."""
    if scoring.whole:
        return [[_plan(scoring, e, uncut(e.claim), _VISIBLE)] for e in examples]
    pieces = [cut(example.claim, example.question) for example in examples]
    statements = [unhedged(piece.statement) for own in pieces for piece in own]
    # With an endpoint, nothing is downloaded.
    encoder = None if scoring.models.endpoint else scoring.models.encoder
    kinds = split_into(kinds_of(encoder, statements), map(len, pieces))
    return list(map(partial(_plan_of_claim, scoring), examples, pieces, kinds))


def _plan_of_claim(
    scoring: Scoring, example: Example, pieces: Sequence[Piece], kinds: Sequence[Kinds]
) -> list[PartReading]:
    plan: list[PartReading] = []
    in_context = kinds if example.image is None else among_neighbours(kinds)
    for piece, own in zip(pieces, in_context, strict=True):
        of_comment = piece.gives_examples and plan and plan[-1].is_comment
        part = _plan(scoring, example, piece, _COMMENT if of_comment else own)
        # Alone, a comment would be neutral, so nothing is gained by being one.
        may_comment = len(pieces) > 1 and not piece.is_fact and not is_foreign(piece.words)
        plan.append(replace(part, comment=own.comment) if may_comment else part)
    return plan


def _plan(scoring: Scoring, example: Example, piece: Piece, kinds: Kinds) -> PartReading:
    copy = None
    if example.premise and scoring.reads_passages and piece.holds:
        copy = scoring.passages.copied(example.premise, example.claim[slice(*piece.context)])
    if scoring.whole:
        part = PartReading(piece, assertions=[Assertion(piece.statement)])
    elif piece.is_fact is False or is_nonsense(piece.statement):
        return PartReading(piece, is_comment=piece.is_fact is False, premise=copy)
    else:
        part = _by_kind(piece, kinds, has_photo=example.image is not None)
    return replace(
        part,
        assertions=part.assertions if example.image is not None else [],
        premise=copy,
        asks_premise=bool(example.premise) and not copy,
    )


def _by_kind(piece: Piece, kinds: Kinds, *, has_photo: bool) -> PartReading:
    kinds = _VISIBLE if is_foreign(piece.words) else kinds
    # A hedge hides no fact that a photo could show. Of any other, it makes a guess.
    comment = kinds.comment + kinds.unseeable * (has_photo and is_hedged(piece.words))
    limit = _COMMENT_ABOVE if has_photo else _COMMENT_ABOVE_WITHOUT_PHOTO
    if comment > limit and not piece.is_fact:
        return PartReading(piece, is_comment=True)
    return PartReading(piece, unseeable=kinds.unseeable, assertions=assertions_of(piece.statement))


def _answered(
    part: PartReading,
    from_photos: Iterator[Reading | GroundnliError],
    from_premises: Iterator[Reading | GroundnliError],
) -> PartReading | GroundnliError:
    premise = next(from_premises) if part.asks_premise else part.premise
    photo = [next(from_photos) for _ in part.assertions]
    if isinstance(premise, GroundnliError):
        return premise
    for reading in photo:
        if isinstance(reading, GroundnliError):
            return reading
    return replace(part, premise=premise, photo=[r for r in photo if isinstance(r, Reading)])


def _photo_problems(examples: Sequence[Example]) -> dict[object, str]:
    """Found first, so that a mistyped path does not wait for a model to download and load."""
    photos = {example.photo_key: example.image for example in examples}
    problems = {key: photo_problem(photo) for key, photo in photos.items() if photo is not None}
    return {key: problem for key, problem in problems.items() if problem}
