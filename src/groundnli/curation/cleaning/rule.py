"""The rule that says which rows stay, go or are repaired. `filter` and a review's export use it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from groundnli.claims.repairing import repaired
from groundnli.core.verdicts import Verdict
from groundnli.curation.reviewing.review import Action
from groundnli.curation.tallying import Gate
from groundnli.formats.results import read_results

Reason = Literal["supported", "unsupported", "repaired", "keep", "edit", "drop", "unjudged"]
"""The three verbs are a reviewer's decisions."""
Decisions = Mapping[int, tuple[Action, str | None]]
"""By the number of its result: a reviewer's action, and the text of an edit."""


@dataclass(frozen=True)
class Rule:
    threshold: float | None = None
    keep: float | None = None
    """The share of the judged rows."""
    repair: bool = False
    takes_labels: bool = False
    """Whether the threshold also goes for a bare label, whose support is 1, 0.5 or 0."""


class Outcome(NamedTuple):
    """What happens to a row."""

    reason: Reason = "unjudged"
    text: str | None = None
    """The claim's new wording."""

    @property
    def stays(self) -> bool:
        return self.reason not in ("unsupported", "drop")


def outcomes(
    results: Path, rule: Rule | None, decisions: Decisions
) -> Iterator[tuple[Verdict, Outcome]]:
    """Each result with its outcome. A decision wins, and with no rule only decisions count."""
    passes = _pass_test(results, rule or Rule())
    for number, verdict in enumerate(read_results(results), 1):
        if number in decisions:
            yield verdict, Outcome(*decisions[number])
        elif rule is None or verdict.error is not None:
            yield verdict, Outcome("unjudged")
        elif passes(number, verdict):
            yield verdict, Outcome("supported")
        else:
            yield verdict, _outcome_of_failing(verdict, rule)


def _outcome_of_failing(verdict: Verdict, rule: Rule) -> Outcome:
    claim = verdict.example.claim
    text = repaired(claim, verdict.parts) if rule.repair else None
    # With nothing false in it, a row can still be under a bar that the user set.
    if not text or (text == claim and (rule.threshold, rule.keep) != (None, None)):
        return Outcome("unsupported")
    return Outcome("repaired", None if text == claim else text)


def _pass_test(results: Path, rule: Rule) -> Callable[[int, Verdict], bool]:
    """Whether a result passes, by its number and verdict. A share reads the results once more."""
    if rule.takes_labels:
        return lambda _, verdict: verdict.support >= (rule.threshold or 0)
    if rule.keep is None:
        gate = Gate("unsupported", rule.threshold)
        return lambda _, verdict: not gate.matches(verdict)
    supports = np.fromiter((-1 if v.error else v.support for v in read_results(results)), float)
    best = np.argsort(-supports, kind="stable")[: round(rule.keep * int((supports >= 0).sum()))]
    is_best = np.isin(np.arange(len(supports)), best)
    return lambda number, _: bool(is_best[number - 1])
