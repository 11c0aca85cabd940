"""The rows of a review, and the decisions on them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Literal, NamedTuple

from groundnli.core.errors import GroundnliError, StaleError
from groundnli.core.examples import well_formed
from groundnli.core.messages import option
from groundnli.curation.reviewing.intake import SCHEMA, UPGRADES, take_in
from groundnli.curation.reviewing.photos import ResultPhotos
from groundnli.formats.results import read_results
from groundnli.jobs.journal import Journal, Record
from groundnli.jobs.runner import Destination
from groundnli.runtime.databases import Database
from groundnli.runtime.files import file_hash, text_hash

Action = Literal["keep", "drop", "edit"]

_SAMPLE = "sample"
_ROWS = "SELECT number, key, result, action, text FROM rows LEFT JOIN decisions USING (key)"


class Decision(NamedTuple):
    action: Action | None
    text: str | None = None


class Review:
    """The decisions on a file of results, stored in RESULTS.review.

    A decision is keyed by its row's id, photo, premise, question and claim, so it outlives a new
    `check`.
    """

    def __init__(self, results: Path, images: Path | None = None) -> None:
        if images and not images.is_dir():
            raise GroundnliError(f"{option('images', images)}: no such folder.")
        next(read_results(results))  # No file is made beside one that holds no results.
        self.results = results
        self.database = Database(review_file(results), SCHEMA, UPGRADES)
        with self.database.transaction() as database:
            self.facts = dict(map(tuple, database.execute("SELECT name, value FROM facts")))
            is_new = self.facts.get("results") != (digest := file_hash(results))
            # A review of format 1 has no words yet.
            if is_new or not database.execute("SELECT 1 FROM words").fetchone():
                take_in(database, results)
            if is_new:
                self._renew_facts(database, digest)
        self.photos = ResultPhotos(results, images, self.facts.get("folder of photos"))
        self._drawn: list[int] = []
        self._drawn_size = 0

    @classmethod
    def if_begun(cls, results: Path) -> "Review | None":
        return cls(results) if review_file(results).exists() else None

    def row_count(self) -> int:
        with self.database.transaction() as database:
            return int(database.execute("SELECT count(*) FROM rows").fetchone()[0])

    def sample(self, size: int) -> list[int]:
        """The numbers of a random sample of the judged rows.

        The order is by a hash of each row's key, so a larger sample begins with a smaller one.
        """
        if size > self._drawn_size:
            self.facts[_SAMPLE] = str(max(size, int(self.facts.get(_SAMPLE, 0))))
            with self.database.transaction() as database:
                database.execute("REPLACE INTO facts VALUES (?, ?)", [_SAMPLE, self.facts[_SAMPLE]])
                database.create_function("lot", 1, text_hash)
                query = """SELECT number FROM rows LEFT JOIN first_keys USING (key)
                    WHERE label != 'error' ORDER BY lot(coalesce(first, key)) LIMIT ?"""
                self._drawn = [number for (number,) in database.execute(query, [size])]
            self._drawn_size = size
        return self._drawn[:size]

    def sample_labels(self) -> dict[int, bool]:
        """Whether each row is wrong, up to the first undecided one: past that, what has a decision
        may have been chosen for its looks."""
        drawn = json.dumps(self.sample(int(self.facts.get(_SAMPLE, 0))))
        with self.database.transaction() as database:
            rows = database.execute(
                """SELECT number, action FROM json_each(?) AS drawn JOIN rows ON number = value
                LEFT JOIN decisions ON decisions.key = rows.key ORDER BY drawn.key""",
                [drawn],
            )
            return {n: action != "keep" for n, action in takewhile(lambda row: row[1], rows)}

    def decisions(self) -> dict[int, tuple[Action, str | None]]:
        with self.database.transaction() as database:
            rows = database.execute(
                "SELECT number, action, text FROM rows JOIN decisions USING (key)"
            )
            return {n: (action, text if action == "edit" else None) for n, action, text in rows}

    def decide(
        self,
        number: int,
        action: Action | None,
        text: str | None = None,
        *,
        tab: str = "",
        seen: Decision | None = None,
    ) -> Decision:
        """No action takes the decision back. One that is sent again changes nothing.

        `seen` is the decision that the page showed, and `tab` names who may undo this one.
        """
        if action == "edit" and not (text := well_formed(text or "").strip()):
            raise GroundnliError("An edited caption cannot be empty. Drop it instead.")
        with self.database.transaction() as database:
            row = row_at(database, number)
            action = "keep" if action == "edit" and text == row["claim"] else action
            before = Decision(row["action"], row["text"])
            # A dropped row remembers its edit, so that keeping it again keeps that.
            after = Decision(action, {"edit": text, "drop": before.text}.get(action or ""))
            if before != after:
                if seen not in (None, before):
                    raise StaleError(f"Row {number} was changed in another tab, and that stands.")
                values = [tab, row["key"], *before]
                database.execute("INSERT INTO history VALUES (NULL, ?, ?, ?, ?)", values)
                _store(database, row["key"], after)
        return after

    def undo(self, step: int) -> None:
        """Not if the row has been decided again since. Undoing a step twice changes nothing."""
        with self.database.transaction() as database:
            query = "DELETE FROM history WHERE step = ? RETURNING key, action, text"
            if not (found := database.execute(query, [step]).fetchall()):
                return
            key, *before = found[0]
            query = "SELECT 1 FROM history WHERE step > ? AND key = ?"
            if not database.execute(query, [step, key]).fetchone():
                return _store(database, key, Decision(*before))
        raise StaleError("That row has since been changed in another tab, so nothing was undone.")

    def row(self, number: int) -> Record:
        with self.database.transaction() as database:
            return row_at(database, number)

    def decided_rows(self) -> Iterator[Record]:
        """Every row in input order, with its `number`, `action` and edited `text`."""
        with self.database.transaction() as database:
            yield from map(_as_record, database.execute(f"{_ROWS} ORDER BY number"))

    def _renew_facts(self, database: Connection, digest: str) -> None:
        """A journal of version 0.1 adds the input's layout and its folder of photos."""
        self.facts = {name: value for name, value in self.facts.items() if name == _SAMPLE}
        if (path := Destination(self.results).journal) and path.exists():
            with suppress(GroundnliError), Journal.open(path) as journal:  # It may be locked.
                self.facts |= journal.signatures
        self.facts["results"] = digest
        database.execute("DELETE FROM facts")
        database.executemany("INSERT INTO facts VALUES (?, ?)", self.facts.items())


def review_file(results: Path) -> Path:
    return Path(f"{results}.review")


def row_at(database: Connection, number: int) -> Record:
    if not (row := database.execute(f"{_ROWS} WHERE number = ?", [number]).fetchone()):
        raise GroundnliError(f"There is no row {number}.")
    return _as_record(row)


def _store(database: Connection, key: str, decision: Decision) -> None:
    database.execute("DELETE FROM decisions WHERE key = ?", [key])
    if decision.action:
        database.execute("INSERT INTO decisions VALUES (NULL, ?, ?, ?)", [key, *decision])


def _as_record(row: Row) -> Record:
    own = {name: row[name] for name in ("number", "key", "action", "text")}
    return {**json.loads(row["result"]), **own}
