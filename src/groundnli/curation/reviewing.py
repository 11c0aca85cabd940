"""A curator's pass over the results of `check`: the rows, and their decisions."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Any, Literal

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Photo, well_formed
from groundnli.core.spelling import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.result_photos import ResultPhotos
from groundnli.formats.results import read_results
from groundnli.jobs.journal import Journal, Record
from groundnli.jobs.runner import Destination
from groundnli.runtime.databases import Database
from groundnli.runtime.files import file_hash, text_hash

Action = Literal["keep", "drop", "edit"]

PAGE = 20
RECENT = 50

_SAMPLE = "sample"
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
        self.photos = ResultPhotos(results, images, self.facts.get("folder of photos"))
        self._sample: list[int] | None = None

    @classmethod
    def if_begun(cls, results: Path) -> "Review | None":
        return cls(results) if results.with_name(f"{results.name}.review").exists() else None

    def show_sample(self, size: int) -> None:
        """From now on the pages hold only a random sample. A larger one begins the same."""
        self.facts[_SAMPLE] = str(max(size, int(self.facts.get(_SAMPLE, 0))))
        with self._database.transaction() as database:
            database.execute(
                "INSERT OR REPLACE INTO facts VALUES (?, ?)", [_SAMPLE, self.facts[_SAMPLE]]
            )
        self._sample = [number for number, _ in self._drawn(size)]

    def sample_labels(self) -> dict[int, bool]:
        """Whether each row is wrong, up to the first undecided one: past that, what has a decision
        may have been chosen for its looks."""
        decided = takewhile(lambda row: row[1], self._drawn(int(self.facts.get(_SAMPLE, 0))))
        return {number: action != "keep" for number, action in decided}

    def decisions(self) -> dict[int, tuple[Action, str | None]]:
        with self._database.transaction() as database:
            rows = database.execute(
                "SELECT number, action, text FROM rows JOIN decisions USING (key)"
            )
            return {number: (action, text) for number, action, text in rows}

    def page(self, label: str | None, start: int | None) -> dict[str, Any]:
        """Rows, the least supported first. With no `start`, the page of the first undecided one."""
        is_sample = self._sample is not None
        listed = "json_each(:sample) AS drawn JOIN rows ON number = value" if is_sample else "rows"
        order = "drawn.key" if is_sample else "support, number"
        chosen = f"FROM {listed} WHERE coalesce(:label = label, 1) ORDER BY {order}"
        values = {"label": label, "sample": json.dumps(self._sample)}
        with self._database.transaction() as database:
            if start is None:
                query = f"SELECT rows.key IN (SELECT key FROM decisions) {chosen}"
                decided = database.execute(query, values)
                start = next((n - n % PAGE for n, (done,) in enumerate(decided) if not done), 0)
            query = f"SELECT number {chosen} LIMIT {PAGE} OFFSET :start"
            numbers = [number for (number,) in database.execute(query, values | {"start": start})]
            total = self.counts.get(label, 0) if label else sum(self.counts.values())
            if is_sample:
                (total,) = database.execute(f"SELECT count(*) {chosen}", values).fetchone()
            rows = [_one(database, number) for number in numbers]
        self.photos.expect(rows)
        shown = [_as_shown(row) for row in rows]
        return {"start": start, "size": PAGE, "total": total, "rows": shown, "sample": is_sample}

    def decide(self, number: int, action: Action | None, text: str | None = None) -> None:
        """No action takes the decision back."""
        if action == "edit":
            if not (text := well_formed(text or "").strip()):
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
        return self.photos.of(self._result(number))

    def decided_rows(self) -> Iterator[Record]:
        """Every row in input order, with its `number`, `action` and edited `text`."""
        with self._database.transaction() as database:
            yield from map(_as_record, database.execute(f"{_ROWS} ORDER BY number"))

    def _drawn(self, size: int) -> list[tuple[int, Action | None]]:
        """The judged rows in an order that looks random, and is the same whatever their scores."""
        with self._database.transaction() as database:
            database.create_function("lot", 1, text_hash)
            rows = database.execute(
                """SELECT number, action FROM rows LEFT JOIN decisions USING (key)
                WHERE label != 'error' ORDER BY lot(key) LIMIT ?""",
                [size],
            )
            return list(map(tuple, rows))

    def _take_in(self, database: Connection, digest: str) -> None:
        seen: Counter[str] = Counter()
        # Rows that read alike are told apart by their order, which shifts if a line is deleted.
        earlier = database.execute("SELECT result, key FROM rows JOIN decisions USING (key)")
        keys = {place: key for result, key in earlier if (place := _place(json.loads(result)))}
        taken = {(place[0], key) for place, key in keys.items()}
        database.execute("DELETE FROM rows")
        for result in map(_as_stored, read_results(self.results)):
            text, place = text_hash(ascii([result[name] for name in FIELDS])), _place(result)
            seen[text] += 1
            key = f"{text}-{seen[text]}"
            if place and keys.get(place, "").startswith(text):
                key = keys[place]
            elif place and (place[0], key) in taken:
                key = f"{text}-{text_hash(ascii(place))}"
            # An error has no support, and comes last.
            support = 2 if result["support"] is None else result["support"]
            values = [key, result["label"], support, json.dumps(result)]
            database.execute("INSERT INTO rows VALUES (NULL, ?, ?, ?, ?)", values)
        self.facts = {name: value for name, value in self.facts.items() if name == _SAMPLE}
        if self._journal and self._journal.exists():
            with (
                suppress(GroundnliError),
                Journal.open(self._journal) as journal,
            ):  # It may be locked.
                self.facts |= journal.signatures
        self.facts["results"] = digest
        database.execute("DELETE FROM facts")
        database.executemany("INSERT INTO facts VALUES (?, ?)", self.facts.items())

    def _result(self, number: int) -> Record:
        with self._database.transaction() as database:
            return _one(database, number)


def _one(database: Connection, number: int) -> Record:
    if not (row := database.execute(f"{_ROWS} WHERE number = ?", [number]).fetchone()):
        raise GroundnliError(f"There is no row {number}.")
    return _as_record(row)


def _place(result: Record) -> tuple[str, str, str] | None:
    if not (source := result.get("source")):
        return None
    return source["fingerprint"], source.get("shard", ""), str(source["row"])


def _as_shown(row: Record) -> Record:
    shown = json.dumps(row | {"extra": None, "source": None}, ensure_ascii=False)
    return dict(json.loads(well_formed(shown)))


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
        "source": example.source,
    }


def _as_record(row: Row) -> Record:
    return {**json.loads(row["result"]), **{key: row[key] for key in ("number", "action", "text")}}
