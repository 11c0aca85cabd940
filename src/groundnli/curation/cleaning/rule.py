"""The rule that says which rows stay, go or are repaired. `filter` and a review's export use it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from groundnli.claims.repairing import is_contradicted, proposed_repair
from groundnli.core.aggregate import ClaimModel
from groundnli.core.examples import Example
from groundnli.core.labels import certain
from groundnli.core.parts import Part
from groundnli.core.verdicts import Verdict
from groundnli.curation.reviewing.review import Action
from groundnli.curation.tallying import Gate
from groundnli.formats.results import read_results

Reason = Literal[
    "supported",
    "cant_tell",
    "repaired",
    "unjudged",
    "contradicted",
    "no_fact",
    "unsupported",
    "not_best",
    "unchecked",
    "keep",
    "edit",
    "drop",
]
"""`unsupported` is under a bar that the user set. An `unjudged` row stays, unless there is a
guarantee, and then it is `unchecked`. The three verbs are a reviewer's decisions."""
DROPPED: tuple[Reason, ...] = (
    "contradicted",
    "no_fact",
    "unsupported",
    "not_best",
    "unchecked",
    "drop",
)
Decisions = Mapping[int, tuple[Action, str | None]]
"""By the number of its result: a reviewer's action, and the text of an edit."""


@dataclass(frozen=True)
class Rule:
    """By default, only rows that are Contradicted or have no fact are dropped."""

    threshold: float | None = None
    keep: float | None = None
    """The share of the judged rows."""
    repair: bool = False
    strict: bool = False
    """Whether only Supported rows stay."""
    best: bool = False
    """Whether only one row stays of each photo."""
    max_wrong: float | None = None
    """The share of the kept rows that may be wrong, by a review's sample."""
    takes_labels: bool = False
    """Whether the threshold also goes for a bare label, whose support is 1, 0.5 or 0."""

    def reason(self, verdict: Verdict) -> Reason:
        if self.takes_labels:
            return "supported" if verdict.support >= (self.threshold or 0) else "unsupported"
        if self.strict or self.threshold is not None:
            fails = Gate("unsupported", self.threshold).matches(verdict)
            return "unsupported" if fails else "supported"
        if verdict.has_contradiction:
            return "contradicted"
        if verdict.label == "entailment":
            return "supported"
        return "cant_tell" if _has_fact(verdict) else "no_fact"


class Outcome(NamedTuple):
    """What happens to a row."""

    reason: Reason = "unjudged"
    text: str | None = None
    """The claim's new wording."""

    @property
    def stays(self) -> bool:
        return self.reason not in DROPPED


def outcomes(
    results: Path, rule: Rule | None, decisions: Decisions
) -> Iterator[tuple[Verdict, Outcome]]:
    """Each result with its outcome. A decision wins, and with no rule only decisions count."""
    is_best = None
    if rule and rule.keep is not None:
        is_best, lowest = _best_share(results, rule.keep)
        rule = Rule(lowest, repair=rule.repair, takes_labels=True)  # The bar for a repaired row.
    for number, verdict in enumerate(read_results(results), 1):
        if number in decisions:
            yield verdict, Outcome(*decisions[number])
        elif rule is None or verdict.error is not None:
            yield verdict, Outcome("unjudged")
        else:
            outcome = Outcome(rule.reason(verdict))
            if is_best is not None:
                outcome = Outcome("supported" if is_best[number - 1] else "unsupported")
            new = (
                rule.repair and not outcome.stays and repaired(verdict.example.claim, verdict.parts)
            )
            if new and rule.reason(new) not in DROPPED:
                outcome = Outcome("repaired", new.example.claim)
            yield verdict, outcome


def _has_fact(verdict: Verdict) -> bool:
    """Nonsense has a label too, but no model was asked, so it is neutral for certain."""
    return any(
        own.label and own.probabilities != certain("neutral")
        for own in (verdict.facts if verdict.parts else verdict.sentences or [verdict])
    )


def repaired(claim: str, parts: Sequence[Part]) -> Verdict | None:
    """The claim without its Contradicted parts, and the verdict of the weakest of the others."""
    if not (text := proposed_repair(claim, parts)):
        return None
    rest = [replace(part, failed=()) for part in parts if not is_contradicted(part)]
    return ClaimModel().verdict(Example(text), rest)


def _best_share(results: Path, share: float) -> tuple[list[bool], float]:
    """Whether each result is among the best, and the lowest support that is."""
    supports = np.fromiter((-1 if v.error else v.support for v in read_results(results)), float)
    best = np.argsort(-supports, kind="stable")[: round(share * int((supports >= 0).sum()))]
    return np.isin(np.arange(len(supports)), best).tolist(), supports[best].min(initial=np.inf)
