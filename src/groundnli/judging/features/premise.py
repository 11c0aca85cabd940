"""Premise features: asking the text model about a fact and the passages that bear on it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import fmean

from more_itertools import constrained_batches

from groundnli.backends.protocols import LogProbabilities
from groundnli.claims.assertions import is_negated
from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import subject_of, tagged
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import Label
from groundnli.judging.backends import SNLI_TEXT_MODEL
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.passages import Premise
from groundnli.judging.features.records import PremiseFeatures
from groundnli.judging.splitting import Fact

MAX_PASSAGES = 5
MAX_PASSAGES_FOR_SNLI_MODEL = 3
"""It was trained on single sentences, and loses track of a longer premise."""
CHECK_SUBJECT_FROM = 0.2
"""The probability of contradiction from which it is asked whether the fact's subject is there."""

_BATCH_FACTS = 16
"""A few seconds' work against long premises, between one saved row and the next."""
_EXCERPT_CHARACTERS = 1000

_indexed: Callable[..., Premise] = lru_cache(maxsize=16)(Premise)

Result = PremiseFeatures | GroundnliError


def read_premises(config: JudgeConfig, facts: Sequence[Fact]) -> Iterator[Result | None]:
    """The features of each fact. None where there is nothing to ask."""
    if config.backends.is_served("premise"):  # A served model takes the premise whole.
        pairs = [(fact.example.premise or "", fact.piece.statement) for fact in facts]
        asked = [pair for pair, fact in zip(pairs, facts, strict=True) if fact.is_readable]
        answers = iter(config.backends.text.infer(asked))
        yield from (_features(next(answers)) if fact.is_readable else None for fact in facts)
        return
    for batch in constrained_batches(
        facts,
        _BATCH_FACTS * _EXCERPT_CHARACTERS,
        get_len=lambda fact: min(len(fact.example.premise or ""), _EXCERPT_CHARACTERS),
    ):
        yield from _read_batch(config, batch)


def _read_batch(config: JudgeConfig, facts: Sequence[Fact]) -> list[Result | None]:
    premises = [_indexed(fact.example.premise or "", config.backends.encoder) for fact in facts]
    found: list[Result | None] = list(map(_copied, premises, facts))
    asked = [n for n, fact in enumerate(facts) if fact.is_readable and not found[n]]
    first = _infer(config, [(premises[n], facts[n].piece.statement) for n in asked])
    results = dict(zip(asked, first, strict=True))
    # A clause may read badly alone. If it fails, it is tried again after the clause it leans on.
    again = [
        n
        for n in asked
        if facts[n].piece.in_context != facts[n].piece.statement and _support(results[n]) < 0.5
    ]
    second = _infer(config, [(premises[n], facts[n].piece.in_context) for n in again])
    for n, result in zip(again, second, strict=True):
        results[n] = max(results[n], result, key=_support)
    return [results.get(n, copy) for n, copy in enumerate(found)]


def _copied(premise: Premise, fact: Fact) -> PremiseFeatures | None:
    span = fact.piece.holds and premise.copy_of(fact.example.claim[slice(*fact.piece.context)])
    return PremiseFeatures(copied=True, passages=(span,)) if span else None


def _infer(config: JudgeConfig, asked: Sequence[tuple[Premise, str]]) -> list[Result]:
    is_snli_model = config.backends.names["premise"] == SNLI_TEXT_MODEL
    limit = MAX_PASSAGES_FOR_SNLI_MODEL if is_snli_model else MAX_PASSAGES
    excerpts = [premise.excerpt(claim, limit) for premise, claim in asked]
    pairs = [(text, claim) for (text, _), (_, claim) in zip(excerpts, asked, strict=True)]
    answers = list(config.backends.text.infer(pairs))
    # By SNLI's conventions, a claim about something else is a contradiction.
    new_subjects = _new_subjects(config, pairs, answers) if config.trust == "either" else set()
    results: list[Result] = []
    for n, ((premise, claim), (text, passages)) in enumerate(zip(asked, excerpts, strict=True)):
        if isinstance(result := _features(answers[n]), PremiseFeatures):
            result = replace(
                result,
                missing_words=fmean([s not in premise.stems for s in stems_in(claim)] or [0]),
                excerpted=text != premise.text,
                new_subject=n in new_subjects,
                passages=passages,
            )
        results.append(result)
    return results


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


def _features(logs: LogProbabilities | GroundnliError) -> Result:
    if isinstance(logs, GroundnliError):
        return logs
    return PremiseFeatures(logs["entailment"], logs["neutral"], logs["contradiction"])


def _probability(logs: LogProbabilities | GroundnliError, label: Label = "entailment") -> float:
    return 0 if isinstance(logs, GroundnliError) else math.exp(logs[label])


def _support(result: Result) -> float:
    return 0 if isinstance(result, GroundnliError) else math.exp(result.log_entailment)
