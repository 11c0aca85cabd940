"""What is to become of each judged row: by the judge's score, by a repair, or by a person."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from groundnli.claims.repairing import repaired
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Pointer
from groundnli.core.verdicts import Verdict
from groundnli.curation.reviewing.review import Review
from groundnli.curation.tallying import Gate
from groundnli.formats.copying.changes import SCORE_COLUMNS
from groundnli.formats.results import read_results

Reason = Literal["supported", "unsupported", "repaired", "keep", "edit", "drop", "unjudged"]
"""The three verbs are a reviewer's."""


class Fate(NamedTuple):
    reason: Reason = "unjudged"
    text: str | None = None
    """The claim's new wording."""
    label: str | None = None
    support: float | None = None
    failed_words: str = ""

    @property
    def stays(self) -> bool:
        return self.reason not in ("unsupported", "drop")

    @property
    def scores(self) -> dict[str, Any]:
        return dict(zip(SCORE_COLUMNS, (self.label, self.support, self.failed_words), strict=True))


@dataclass(frozen=True)
class Rule:
    threshold: float | None = None
    keep: float | None = None
    """The share of the judged rows."""
    repair: bool = False
    takes_labels: bool = False
    """Whether the threshold also goes for a bare label, whose support is 1, 0.5 or 0."""


class Fates:
    """By shard and row, on disk, since results may be many and in any order."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.source: Pointer = {}
        """Of the first row."""
        self.fingerprints: dict[str, str] = {}
        """By shard. An input that has none goes by the empty name."""
        database.execute(
            """CREATE TABLE fates (shard TEXT, row INTEGER, fate TEXT, PRIMARY KEY (shard, row))
            WITHOUT ROWID"""
        )

    def add(self, verdict: Verdict, fate: Fate) -> None:
        source = verdict.example.source or {}
        self.source, shard = self.source or source, source.get("shard", "")
        known = self.fingerprints.setdefault(shard, source.get("fingerprint", ""))
        same = all(source.get(key) == self.source.get(key) for key in ("input", "options"))
        if not (same and known == source.get("fingerprint") and "row" in source):
            raise GroundnliError(f"{verdict.example.origin}: it is about another input than row 1.")
        values = [shard, int(source["row"]), json.dumps(fate)]
        self._database.execute("INSERT OR REPLACE INTO fates VALUES (?, ?, ?)", values)

    def of(self, shard: str, row: int) -> Fate:
        query = "SELECT fate FROM fates WHERE shard = ? AND row = ?"
        found = self._database.execute(query, [shard, row]).fetchone()
        return Fate(*json.loads(found[0])) if found else Fate()


@contextmanager
def decided(results: Path, rule: Rule | None) -> Iterator[Fates]:
    """With no rule, only people's decisions drop or change a row."""
    review = Review.if_begun(results)
    decisions = review.decisions() if review else {}
    passes = _passing(results, rule or Rule())
    with closing(sqlite3.connect("")) as database:
        fates = Fates(database)
        for number, verdict in enumerate(read_results(results), 1):
            reason, text = _judged(verdict, rule, passes(number, verdict))
            reason, text = decisions.get(number, (reason, text))
            support = verdict.support if verdict.probabilities else None
            failed = "; ".join(verdict.failed_words)
            fates.add(verdict, Fate(reason, text, verdict.label, support, failed))
        yield fates


def _judged(verdict: Verdict, rule: Rule | None, passes: bool) -> tuple[Reason, str | None]:
    if verdict.error is not None or rule is None:
        return "unjudged", None
    if passes:
        return "supported", None
    claim = verdict.example.claim
    text = repaired(claim, verdict.parts) if rule.repair else None
    # With nothing false in it, a row can still be under a bar that the user set.
    if not text or (text == claim and (rule.threshold, rule.keep) != (None, None)):
        return "unsupported", None
    return "repaired", None if text == claim else text


def _passing(results: Path, rule: Rule) -> Callable[[int, Verdict], bool]:
    """Of a row's number and its verdict. Only a share takes a pass of its own over the results."""
    if rule.takes_labels:
        return lambda _, verdict: verdict.support >= (rule.threshold or 0)
    if rule.keep is None:
        gate = Gate("unsupported", rule.threshold)
        return lambda _, verdict: not gate.matches(verdict)
    supports = np.fromiter((-1 if v.error else v.support for v in read_results(results)), float)
    best = np.argsort(-supports, kind="stable")[: round(rule.keep * int((supports >= 0).sum()))]
    is_best = np.isin(np.arange(len(supports)), best)
    return lambda number, _: bool(is_best[number - 1])
