"""Premise features: asking the text model about a fact and the passages that bear on it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from more_itertools import constrained_batches

from groundnli.backends.protocols import LogProbabilities
from groundnli.claims.negation import is_negated
from groundnli.claims.overlap import stems_in
from groundnli.claims.sentences import layout_of, plain
from groundnli.claims.tagging import subject_of, tagged
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import LABELS, Label
from groundnli.core.parts import Place
from groundnli.judging.backends import SNLI_TEXT_MODEL
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.exact import exact_features, key_features, respelt, worked_out
from groundnli.judging.features.passages import Passage, passages_in
from groundnli.judging.features.records import PremiseFeatures
from groundnli.judging.features.retrieval import Index
from groundnli.judging.splitting import Fact

MAX_PASSAGES = 5
MAX_PASSAGES_FOR_SNLI_MODEL = 3
"""It was trained on single sentences, and loses track of a longer premise."""
CHECK_SUBJECT_FROM = 0.2
"""The probability of contradiction from which it is asked whether the fact's subject is there."""

_BATCH_FACTS = 16
"""A few seconds' work against long premises, between one saved row and the next."""
_EXCERPT_CHARACTERS = 1000
_SURE: dict[Label, LogProbabilities] = {
    sure: {label: math.log(0.998 if label == sure else 0.001) for label in LABELS}
    for sure in LABELS
}
"""Stands in for the text model's answer to a comparison, since it knows no arithmetic."""

Result = PremiseFeatures | GroundnliError


class Asked(NamedTuple):
    """A statement, and the source to read it against."""

    statement: str
    source: Index
    question: str = ""
    lead: str = ""
    """Goes before the passages, to say what they are."""


def read_premises(config: JudgeConfig, facts: Sequence[Fact]) -> Iterator[Result | None]:
    """The features of each fact. None where there is nothing to ask."""
    for batch in constrained_batches(
        facts,
        _BATCH_FACTS * _EXCERPT_CHARACTERS,
        # A server is sent all at once.
        get_len=lambda fact: (
            0
            if config.backends.is_served("premise")
            else min(len(fact.example.premise or ""), _EXCERPT_CHARACTERS)
        ),
    ):
        yield from _read_batch(config, batch)


def index_of(config: JudgeConfig, fact: Fact) -> Index:
    # A judge that uses an endpoint downloads no model.
    encoder: Any = None if config.backends.endpoint else config.backends.encoder
    return _indexed(fact.example.premise or "", tuple(fact.example.passages), encoder)


@lru_cache(maxsize=16)
def _indexed(premise: str, listed: tuple[str, ...], encoder: Any) -> Index:
    return Index(passages_in(premise, listed), encoder)


def _read_batch(config: JudgeConfig, facts: Sequence[Fact]) -> list[Result | None]:
    indexes = [index_of(config, fact).citing(fact.piece.cited) for fact in facts]
    found: list[Result | None] = list(map(_copied, indexes, facts))
    asked = {
        n: Asked(_said(fact), indexes[n], fact.example.question or "")
        for n, fact in enumerate(facts)
        if fact.is_readable and indexes[n].passages and not found[n]
    }
    results = dict(zip(asked, read_passages(config, list(asked.values())), strict=True))
    # A clause may read badly alone. If it fails, it is tried again after the clause it leans on.
    again = {
        n: own._replace(statement=in_context)
        for n, own in asked.items()
        if (in_context := facts[n].piece.in_context or own.statement) != own.statement
        and _support(results[n]) < 0.5
    }
    for n, result in zip(again, read_passages(config, list(again.values())), strict=True):
        results[n] = max(results[n], result, key=_support)
    return [results.get(n, copy) for n, copy in enumerate(found)]


def _said(fact: Fact) -> str:
    return (fact.piece.is_fragment and fact.piece.in_context) or fact.piece.statement


def _copied(index: Index, fact: Fact) -> PremiseFeatures | None:
    """Unless a heading, a question or another sentence has added to what the sentence says."""
    sentence = plain(layout_of(fact.example.claim).visible[slice(*fact.piece.sentence)])
    stands_alone = fact.piece.holds and set(stems_in(fact.piece.statement)) <= {*stems_in(sentence)}
    if stands_alone and (copy := index.copy_of(sentence)):
        return PremiseFeatures(copied=True, passages=(copy.span,), places=_places([copy], sentence))
    return None


def read_passages(config: JudgeConfig, asked: Sequence[Asked]) -> list[Result]:
    """The text model's answers, with the exact comparisons."""
    is_snli_model = config.backends.names["premise"] == SNLI_TEXT_MODEL
    limit = MAX_PASSAGES_FOR_SNLI_MODEL if is_snli_model else MAX_PASSAGES
    is_served = config.backends.is_served("premise")
    pairs, compared = [], []
    for own in asked:
        statement = respelt(own.statement, own.source)
        read = own.source.nearest(statement, limit)
        features = _compared(own, statement, read)
        # A served model takes the premise whole.
        shown = own.source.passages if is_served else sorted(read, key=lambda passage: passage.span)
        pairs.append((own.lead + " ".join(passage.text for passage in shown), statement))
        compared.append(replace(features, excerpted=features.excerpted and not is_served))
    answers = list(config.backends.text.infer(pairs)) if pairs else []
    for n, own in enumerate(asked):
        if (holds := worked_out(own.statement, own.source)) is not None:
            answers[n] = _SURE["entailment" if holds else "contradiction"]
            compared[n] = replace(compared[n], missing_words=0, missing_nearby=0)
    # By SNLI's conventions, a claim about something else is a contradiction.
    checks_subjects = config.trust == "either" and not is_served
    new_subjects = _new_subjects(config, pairs, answers) if checks_subjects else set()
    return [
        logs
        if isinstance(logs, GroundnliError)
        else replace(
            features,
            log_entailment=logs["entailment"],
            log_neutral=logs["neutral"],
            log_contradiction=logs["contradiction"],
            new_subject=n in new_subjects,
        )
        for n, (features, logs) in enumerate(zip(compared, answers, strict=True))
    ]


def _compared(asked: Asked, statement: str, read: Sequence[Passage]) -> PremiseFeatures:
    """All the features that take no model."""
    index, given = asked.source, set(stems_in(asked.lead))
    stems = [stem for stem in stems_in(statement) if stem not in given]
    nearby = frozenset[str]().union(*(passage.stems for passage in read))
    exact = exact_features(asked.statement, index, read, asked.question)
    null_key, flipped_key = key_features(statement, index)
    return PremiseFeatures(
        missing_words=fmean([stem not in index.stems for stem in stems] or [0]),
        missing_nearby=sum(stem not in nearby for stem in set(stems)),
        new_pairs=sum(not any({a, b} <= own.stems for own in read) for a, b in pairwise(stems)),
        excerpted=len(read) < len(index.passages),
        unheld=exact.unheld,
        doubtful_values=exact.doubtful,
        null_key=null_key,
        flipped_key=flipped_key,
        passages=tuple(passage.span for passage in read),
        places=_places(read, statement),
    )


def _places(read: Sequence[Passage], statement: str) -> tuple[Place, ...]:
    """Of the nearest passage, and of each that brings a further word of the statement."""
    lacking, places = set(stems_in(statement)), []
    for passage in read:
        if passage is read[0] or lacking & passage.stems:
            places.append(passage.place)
        lacking -= passage.stems
    return tuple(place for place in dict.fromkeys(places) if place != Place())


def _new_subjects(
    config: JudgeConfig,
    pairs: Sequence[tuple[str, str]],
    answers: Sequence[LogProbabilities | GroundnliError],
) -> set[int]:
    """NLI models take both texts for one scene, and so a new subject for a contradiction."""
    subjects = {
        n: subject
        for n, pair in enumerate(pairs)
        if _probability(answers[n], "contradiction") > CHECK_SUBJECT_FROM
        and (subject := _unmentioned_subject(*pair))
    }
    # "The dog" is not new to "A beagle runs", which only the model can tell.
    present = config.backends.text.infer([(pairs[n][0], subjects[n]) for n in subjects])
    return {n for n, logs in zip(subjects, present, strict=True) if _probability(logs) < 0.5}


def _unmentioned_subject(premise: str, claim: str) -> str | None:
    """ "There is a SUBJECT", if no wording ties the claim's subject to the premise."""
    tokens, known = tagged(claim), set(stems_in(premise))
    subject, stems = subject_of(tokens), stems_in(claim)
    if not subject or tokens[0].tag in ("PRP", "PRP$") or is_negated(claim):
        return None
    shares_most_words = sum(stem in known for stem in stems) > len(stems) / 2
    if shares_most_words or known.issuperset(stems_in(subject[-1].text)):
        return None
    noun = subject[-1].word
    if subject[-1].is_plural:
        return f"There are {noun}."
    return f"There is {'an' if noun[0] in 'aeiou' else 'a'} {noun}."


def _probability(logs: LogProbabilities | GroundnliError, label: Label = "entailment") -> float:
    return 0 if isinstance(logs, GroundnliError) else math.exp(logs[label])


def _support(result: Result) -> float:
    return 0 if isinstance(result, GroundnliError) else math.exp(result.log_entailment)
