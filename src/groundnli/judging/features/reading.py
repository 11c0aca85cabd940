"""Reading the features of many claims: each photo once, and the premises in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from more_itertools import flatten

from groundnli.claims.assertions import Assertion, assertions_of
from groundnli.core.errors import GroundnliError
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.photo import read_photos
from groundnli.judging.features.premise import read_premises
from groundnli.judging.features.records import Features, PhotoFeatures
from groundnli.judging.features.skill import is_beyond_skill
from groundnli.judging.splitting import Fact


def read(
    config: JudgeConfig, claims: Sequence[Sequence[Fact]]
) -> Iterator[list[Features] | GroundnliError]:
    """For each claim, the features of each of its facts, or its first error."""
    assertions = [list(map(_assertions, facts)) for facts in claims]
    asked = [
        (fact, replace(fact.example, claim=assertion.text))
        for fact, own in zip(flatten(claims), flatten(assertions), strict=True)
        for assertion in own
    ]
    heeds_style = config.adapter and config.preset != "fast"
    chatty = {e.claim for fact, e in asked if heeds_style and fact.kinds.chatty > 0.5}
    by_photo = read_photos(config, [example for _, example in asked], chatty)
    by_premise = read_premises(config, [fact for fact in flatten(claims) if fact.example.premise])
    for facts, asserted in zip(claims, assertions, strict=True):
        features, errors = [], []
        for fact, own in zip(facts, asserted, strict=True):
            premise = next(by_premise) if fact.example.premise else None
            answers = [(assertion, next(by_photo)) for assertion in own]
            photo = [
                _placed(config, f, fact, a) for a, f in answers if isinstance(f, PhotoFeatures)
            ]
            errors += [error for _, error in answers if isinstance(error, GroundnliError)]
            if isinstance(premise, GroundnliError):
                errors.append(premise)
            else:
                features.append(Features(tuple(photo), premise, denied=not fact.piece.holds))
        yield errors[0] if errors else features


def _assertions(fact: Fact) -> list[Assertion]:
    """What the photo is asked about."""
    is_asked = fact.example.image is not None and fact.is_readable and not fact.is_comment
    return assertions_of(fact.piece.statement) if is_asked else []


def _placed(
    config: JudgeConfig, features: PhotoFeatures, fact: Fact, assertion: Assertion
) -> PhotoFeatures:
    """The vision model's answers, with what the text alone tells about the assertion."""
    return replace(
        features,
        chatty=fact.kinds.chatty if config.adapter else 0,
        detailed=fact.kinds.detailed if config.adapter else 0,
        unseeable=fact.kinds.unseeable,
        comment=fact.kinds.comment,
        # It was measured on the default model. A larger one may well have the skill.
        beyond_skill=config.adapter is not None and is_beyond_skill(assertion.text),
        denied=not assertion.holds,
        presupposed=assertion.presupposed,
    )
