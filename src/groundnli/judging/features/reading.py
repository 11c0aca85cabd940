"""Reading the features of many claims: each photo once, and the premises in batches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from more_itertools import flatten

from groundnli.claims.negation import Assertion, assertions_of
from groundnli.claims.overlap import words_in
from groundnli.core.errors import GroundnliError
from groundnli.judging.comments import as_statement
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.photo import Style, read_photos
from groundnli.judging.features.premise import read_premises
from groundnli.judging.features.printed import carrier_of, read_print
from groundnli.judging.features.records import Features, PhotoFeatures
from groundnli.judging.features.skill import is_beyond_skill
from groundnli.judging.splitting import Fact
from groundnli.values.unseeable import has_unseeable_word

_SUPPOSING = frozenset("can could might may would should if such".split())


def read(
    config: JudgeConfig, claims: Sequence[Sequence[Fact]]
) -> Iterator[list[Features] | GroundnliError]:
    """For each claim, the features of each of its facts, or its first error."""
    facts = list(flatten(claims))
    assertions = [[*_assertions(config, fact), *_carrier(config, fact)] for fact in facts]
    asked = [(fact, one) for fact, own in zip(facts, assertions, strict=True) for one in own]
    examples = [replace(fact.example, claim=assertion.text) for fact, assertion in asked]
    styles = {assertion.text: _style(config, fact, assertion) for fact, assertion in asked}
    by_photo, by_print = read_photos(config, examples, styles), read_print(config, facts)
    by_premise = read_premises(config, [fact for fact in facts if fact.example.premise])
    each_facts = iter(assertions)
    for claim in claims:
        features, errors = [], []
        for fact in claim:
            premise = next(by_premise) if fact.example.premise else None
            answers = [(assertion, next(by_photo)) for assertion in next(each_facts)]
            photo = [
                _placed(config, f, fact, a) for a, f in answers if isinstance(f, PhotoFeatures)
            ]
            errors += [error for _, error in answers if isinstance(error, GroundnliError)]
            carrier = photo.pop() if photo and _carrier(config, fact) else None
            if printed := next(by_print):
                printed = replace(printed, carrier=carrier and _seen_plainly(carrier))
            if isinstance(premise, GroundnliError):
                errors.append(premise)
            else:
                features.append(Features(tuple(photo), premise, not fact.piece.holds, printed))
        yield errors[0] if errors else features


def _assertions(config: JudgeConfig, fact: Fact) -> list[Assertion]:
    """What the photo is asked about."""
    if fact.example.image is None or not fact.is_readable:
        return []
    if fact.is_comment:
        return list(map(Assertion, map(as_statement, fact.things)))
    assertions = assertions_of(fact.piece.statement)
    if config.adapter and not all(own.holds for own in assertions):
        # The adapter reads a negation better as written. What stands around it must hold too.
        affirmed = (own for own in assertions if own.holds and not own.is_negated)
        return [Assertion(fact.piece.statement, is_negated=True), *affirmed]
    return assertions


def _carrier(config: JudgeConfig, fact: Fact) -> list[Assertion]:
    """What the fact says that its print is on, which the print itself cannot tell."""
    is_read = _assertions(config, fact) and not (
        fact.is_comment or config.backends.is_served("image")
    )
    return [Assertion(text) for text in [carrier_of(fact.piece.statement)] if text and is_read]


def _seen_plainly(features: PhotoFeatures) -> PhotoFeatures:
    """A phrase of a fact can be seen, though the whole fact cannot."""
    return replace(features, unseeable=0, comment=0)


def _style(config: JudgeConfig, fact: Fact, assertion: Assertion) -> Style:
    if assertion.is_negated:
        return "negated"
    return (
        "chatty"
        if config.adapter and config.preset != "fast" and fact.kinds.chatty > 0.5
        else "plain"
    )


def _placed(
    config: JudgeConfig, features: PhotoFeatures, fact: Fact, assertion: Assertion
) -> PhotoFeatures:
    """The vision model's answers, with what the text alone tells about the assertion."""
    # The adapter's skills were measured. A larger model may well have more.
    beyond_skill = config.adapter is not None and is_beyond_skill(assertion.text)
    if assertion.is_negated and config.backends.has_likelihoods:
        beyond_skill |= any(own.is_negated for own in assertions_of(assertion.text))
    heeds_style = config.adapter and not assertion.is_negated
    features = replace(
        features,
        chatty=max(features.chatty, fact.kinds.chatty) if heeds_style else 0,
        detailed=fact.kinds.detailed if config.adapter else 0,
        beyond_skill=beyond_skill or has_unseeable_word(assertion.text),
        denied=not assertion.holds,
    )
    if fact.is_comment:
        is_supposed = not _SUPPOSING.isdisjoint(words_in(fact.piece.words))
        return replace(_seen_plainly(features), supposed=is_supposed)
    return replace(features, unseeable=fact.kinds.unseeable, comment=fact.kinds.comment)
