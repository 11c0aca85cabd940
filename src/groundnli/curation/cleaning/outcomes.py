"""The outcomes of all results, sorted on disk by the input's rows that they are about."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from typing import Any, NamedTuple, Self

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Pointer
from groundnli.core.verdicts import Verdict
from groundnli.curation.cleaning.rule import Outcome
from groundnli.curation.reviewing.photos import claim_checksum
from groundnli.formats.copying.changes import SCORE_COLUMNS

_SHARED = ("input", "options")
_SCHEMA = """CREATE TABLE outcomes (
    shard INTEGER, row INTEGER, reason TEXT, text TEXT,
    claim INTEGER, label TEXT, support REAL, failed_words TEXT,
    PRIMARY KEY (shard, row)
) WITHOUT ROWID"""


class RowOutcome(NamedTuple):
    """A row's outcome, with what `filter` needs of its verdict."""

    outcome: Outcome = Outcome()
    claim: int | None = None
    """The checksum of the claim that was judged."""
    label: str | None = None
    support: float | None = None
    failed_words: str = ""

    @property
    def scores(self) -> dict[str, Any]:
        return dict(zip(SCORE_COLUMNS, (self.label, self.support, self.failed_words), strict=True))


class OutcomeIndex:
    """In a temporary database, since results may be many and in any order."""

    def __init__(self, database: sqlite3.Connection, unjudged: Outcome) -> None:
        self._database, self._unjudged = database, RowOutcome(unjudged)
        self._first: Pointer = {}
        self._shard_numbers: dict[str, int] = {}
        self.fingerprints: dict[str, str] = {}
        """By shard. An input that has no shards goes by the empty name."""

    @classmethod
    @contextmanager
    def of(cls, outcomes: Iterable[tuple[Verdict, Outcome]], unjudged: Outcome) -> Iterator[Self]:
        """`unjudged` is for a row of the input that has no result."""
        with closing(sqlite3.connect("")) as database:
            index = cls(database, unjudged)
            database.execute(_SCHEMA)
            rows = (index._as_row(verdict, outcome) for verdict, outcome in outcomes)
            database.executemany("REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            yield index

    def in_shard(self, shard: str) -> Iterator[RowOutcome]:
        """For rows 1, 2 and so on, without end."""
        query = "SELECT * FROM outcomes WHERE shard = ? ORDER BY row"
        numbers, unchecked = count(1), self._unjudged
        for stored in self._database.execute(query, [self._shard_numbers.get(shard)]):
            _, row, reason, text, claim, label, support, failed = stored
            while next(numbers) < row:
                yield unchecked
            outcome = Outcome(reason, text and json.loads(text))
            yield RowOutcome(outcome, claim, label, support, failed and json.loads(failed))
        yield from (unchecked for _ in numbers)

    def _as_row(self, verdict: Verdict, outcome: Outcome) -> tuple[Any, ...]:
        source = verdict.example.source or {}
        self._first, shard = self._first or source, source.get("shard", "")
        known = self.fingerprints.setdefault(shard, source.get("fingerprint", ""))
        same = list(map(source.get, _SHARED)) == list(map(self._first.get, _SHARED))
        if not (same and known == source.get("fingerprint") and int(source.get("row", 0)) > 0):
            raise GroundnliError(f"{verdict.example.origin}: it is about another input than row 1.")
        failed = "; ".join(verdict.failed_words)
        return (
            self._shard_numbers.setdefault(shard, len(self._shard_numbers)),
            int(source["row"]),
            outcome.reason,
            outcome.text and json.dumps(outcome.text),  # SQLite takes no half of an emoji.
            None if verdict.error else claim_checksum(verdict.example.claim),
            verdict.label,
            verdict.support if verdict.probabilities else None,
            failed and json.dumps(failed),
        )
