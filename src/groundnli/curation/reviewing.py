"""A curator's pass over the results of `check`: the rows, and their decisions."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Any, Literal

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo
from groundnli.core.spelling import option
from groundnli.core.verdicts import Verdict
from groundnli.formats.results import read_results
from groundnli.jobs.journal import Journal, Record, embedded_photos
from groundnli.jobs.runner import Destination
from groundnli.runtime.databases import Database
from groundnli.runtime.files import file_hash, text_hash

Action = Literal["keep", "drop", "edit"]

PAGE = 20
RECENT = 50

_FORMAT = 1
_SCHEMA = """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE rows (number INTEGER PRIMARY KEY, key TEXT, label TEXT, support REAL, result TEXT);
    CREATE INDEX by_support ON rows (support, number, label, key);
    CREATE TABLE decisions (turn INTEGER PRIMARY KEY, key TEXT UNIQUE, action TEXT, text TEXT)
"""
_ROWS = "SELECT number, result, action, text FROM rows LEFT JOIN decisions USING (key)"
FIELDS = ("id", "image", "premise", "claim")


class Review:
    """Kept in RESULTS.review. A decision goes by its row's text, so it outlives a new `check`."""

    def __init__(self, results: Path, images: Path | None = None) -> None:
        if images and not images.is_dir():
            raise GroundnliError(f"{option('images', images)}: no such folder.")
        next(read_results(results))  # No file is made beside one that holds no results.
        self.results, self._journal = results, Destination(results).journal
        self._database = Database(results.with_name(f"{results.name}.review"), _FORMAT, _SCHEMA)
        with self._database.transaction() as database:
            self.facts = dict(map(tuple, database.execute("SELECT name, value FROM facts")))
            if self.facts.get("results") != (digest := file_hash(results)):
                self._take_in(database, digest)
            self.counts = dict(
                map(tuple, database.execute("SELECT label, count(*) FROM rows GROUP BY 1"))
            )
        self._photos = images or Path(self.facts.get("folder of photos", results.parent))

    def page(self, label: str | None, start: int | None) -> dict[str, Any]:
        """Rows, the least supported first. With no `start`, the page of the first undecided one."""
        chosen = "WHERE coalesce(:label = label, 1) ORDER BY support, number"
        with self._database.transaction() as database:
            if start is None:
                decided = database.execute(
                    f"SELECT key IN (SELECT key FROM decisions) FROM rows {chosen}",
                    {"label": label},
                )
                start = next((n - n % PAGE for n, (done,) in enumerate(decided) if not done), 0)
            numbers = f"SELECT number FROM rows {chosen} LIMIT :size OFFSET :start"
            rows = database.execute(
                f"{_ROWS} WHERE number IN ({numbers}) ORDER BY support, number",
                {"label": label, "size": PAGE, "start": start},
            )
            shown = [_as_record(row) | {"extra": None} for row in rows]
        total = self.counts.get(label, 0) if label else sum(self.counts.values())
        return {"start": start, "size": PAGE, "total": total, "rows": shown}

    def decide(self, number: int, action: Action | None, text: str | None = None) -> None:
        """No action takes the decision back."""
        if action == "edit":
            if not (text := (text or "").strip()):
                raise GroundnliError("An edited caption cannot be empty. Drop it instead.")
            action = "keep" if text == self._result(number)["claim"] else "edit"
        self._result(number)
        with self._database.transaction() as database:
            (key,) = database.execute("SELECT key FROM rows WHERE number = ?", [number]).fetchone()
            database.execute("DELETE FROM decisions WHERE key = ?", [key])
            if action:
                values = [key, action, text if action == "edit" else None]
                database.execute(
                    "INSERT INTO decisions (key, action, text) VALUES (?, ?, ?)", values
                )

    def progress(self) -> dict[str, Any]:
        with self._database.transaction() as database:
            (decided,) = database.execute("SELECT count(*) FROM decisions").fetchone()
            last = database.execute(
                "SELECT action FROM decisions ORDER BY turn DESC LIMIT ?", [RECENT]
            )
            wrong = [action != "keep" for (action,) in last]
        return {
            "counts": self.counts,
            "decided": decided,
            "recent": len(wrong),
            "wrong": sum(wrong),
        }

    def photo(self, number: int) -> Photo | None:
        name = self._result(number)["image"]
        with embedded_photos(self._journal) as embedded:
            return embedded(number) or (self._photos / name.replace("\\", "/") if name else None)

    def decided_rows(self) -> Iterator[Record]:
        """Every row in input order, with its `number`, `action` and edited `text`."""
        with self._database.transaction() as database:
            yield from map(_as_record, database.execute(f"{_ROWS} ORDER BY number"))

    def _take_in(self, database: Connection, digest: str) -> None:
        seen: Counter[str] = Counter()
        database.execute("DELETE FROM rows")
        for result in map(_as_stored, read_results(self.results)):
            key = text_hash(ascii([result[name] for name in FIELDS]))
            seen[key] += 1
            # An error has no support, and comes last.
            support = 2 if result["support"] is None else result["support"]
            values = [f"{key}-{seen[key]}", result["label"], support, json.dumps(result)]
            database.execute("INSERT INTO rows VALUES (NULL, ?, ?, ?, ?)", values)
        self.facts = {}
        if self._journal and self._journal.exists():
            with Journal.open(self._journal) as journal:
                self.facts = journal.signatures
        self.facts["results"] = digest
        database.execute("DELETE FROM facts")
        database.executemany("INSERT INTO facts VALUES (?, ?)", self.facts.items())

    def _result(self, number: int) -> Record:
        with self._database.transaction() as database:
            row = database.execute(f"{_ROWS} WHERE number = ?", [number]).fetchone()
        if row is None:
            raise GroundnliError(f"There is no row {number}.")
        return _as_record(row)


def _as_stored(verdict: Verdict) -> Record:
    example = verdict.example
    return {
        "id": example.id,
        "image": example.photo_name,
        "premise": example.premise,
        "claim": example.claim or None,
        "label": "error" if verdict.error else verdict.label,
        "error": verdict.error,
        "support": None if verdict.error else verdict.support,
        "failed_words": verdict.failed_words,
        "extra": example.extra,
    }


def _as_record(row: Row) -> Record:
    return {**json.loads(row["result"]), **{key: row[key] for key in ("number", "action", "text")}}
