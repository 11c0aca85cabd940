"""A job's finished results, kept in SQLite so that a kill neither loses nor repeats a row."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example

FORMAT = 3

Record = dict[str, Any]
Row = tuple[int, Example]
"""An example with its number in its shard, counted from 1. A single table is shard 0."""


class Result(NamedTuple):
    shard: int
    row: int
    origin: str | None
    record: Record
    """A record with an `error` key is a failed row."""


_UNWRITTEN = "unwritten"
"""A key of the signatures table, present until the output has been written."""
_SCHEMA = [
    "CREATE TABLE IF NOT EXISTS main.signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # A shard's state is its file's size and time. Its size is NULL until it is read to its end.
    "CREATE TABLE main.inputs (shard INTEGER PRIMARY KEY, state TEXT, size INTEGER)",
    """CREATE TABLE main.results (
        shard INTEGER, row INTEGER, origin TEXT, result TEXT, failed INTEGER,
        PRIMARY KEY (shard, row)
    )""",
    f"PRAGMA user_version = {FORMAT}",
]
# Formats 1 and 2 are read through temporary views in today's shape, so opening one changes nothing.
# `judged` is a JSON object with the claim, the premise and the question that the result is about.
_OLD_TABLES = ("rows", "embedded", "shards", "shard_rows")
_OLD_RESULTS = {
    1: """SELECT 0 AS shard, number AS row, result, failed, example AS judged
        FROM rows WHERE result IS NOT NULL""",
    2: "SELECT shard, row, result, failed, result FROM shard_rows",
}
_OLD_INPUTS = {
    1: """SELECT 0 AS shard, NULL AS state, size FROM (SELECT count(*) AS size FROM rows)
        WHERE size""",
    2: "SELECT shard, state, NULL FROM shards",
}


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    @contextmanager
    def open(cls, path: Path | None) -> Iterator[Self]:
        """Opens and locks the journal. With no path, it is a temporary file."""
        try:
            with closing(sqlite3.connect(path or "", timeout=0, isolation_level=None)) as database:
                # The lock keeps a second process from running the same job.
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                journal = cls(database)
                if journal._format > FORMAT:
                    raise GroundnliError(f"{path} was written by a later groundnli. Upgrade it.")
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("PRAGMA synchronous = NORMAL")
                database.execute("PRAGMA cache_size = -256")  # KiB. Rows are mostly appended.
                with journal._transaction():
                    if journal.is_old:
                        journal._create_views()
                    elif not journal._format:
                        journal._create_tables()
                yield journal
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            reason = "another process is running this job" if busy else error
            raise GroundnliError(f"{path or 'The temporary journal'}: {reason}.") from None

    @property
    def is_old(self) -> bool:
        """Whether an earlier release wrote it. It is read-only until `start` or `migrate`."""
        return 0 < self._format < FORMAT

    @property
    def signatures(self) -> dict[str, str]:
        query = "SELECT name, value FROM signatures WHERE name != ?"
        return dict(self._database.execute(query, [_UNWRITTEN]))

    @property
    def was_interrupted(self) -> bool:
        done, total = self.progress()
        is_unwritten = self._value("SELECT count(*) FROM signatures WHERE name = ?", _UNWRITTEN)
        return bool(is_unwritten) or done < (total or 0)

    @property
    def has_failures(self) -> bool:
        return bool(self._value("SELECT EXISTS (SELECT 1 FROM results WHERE failed)"))

    def progress(self) -> tuple[int, int | None]:
        """The number of finished rows, and of all rows where the input is a single table."""
        total = self._value("SELECT sum(size) FROM inputs WHERE state IS NULL")
        return self._value("SELECT count(*) FROM results"), total

    def start(self, signatures: Mapping[str, str]) -> None:
        """Replaces the journal's content with a new job."""
        with self._rewriting(signatures):
            self._database.execute("DELETE FROM main.results")
            self._database.execute("DELETE FROM main.inputs")

    def migrate(self, signatures: Mapping[str, str], read: Callable[[int], Iterable[Row]]) -> None:
        """Rewrites an old journal in today's format. `read` gives a shard's rows."""
        with self._rewriting(signatures):
            self._database.execute("INSERT INTO main.inputs SELECT * FROM temp.inputs")
            for shard in self.states():
                for result in self._still_valid(shard, read(shard)):
                    self.add(result)

    def forget_failures(self) -> None:
        with self._transaction():
            self._database.execute("DELETE FROM results WHERE failed")
            self._database.execute("REPLACE INTO signatures VALUES (?, '')", [_UNWRITTEN])

    def mark_written(self) -> None:
        self._database.execute("DELETE FROM signatures WHERE name = ?", [_UNWRITTEN])

    def begin_shard(self, shard: int, state: str | None) -> None:
        self._database.execute("INSERT OR IGNORE INTO inputs VALUES (?, ?, NULL)", [shard, state])

    def set_size(self, shard: int, size: int) -> None:
        self._database.execute("UPDATE inputs SET size = ? WHERE shard = ?", [size, shard])

    def states(self) -> dict[int, str | None]:
        return dict(self._database.execute("SELECT shard, state FROM inputs"))

    def size(self, shard: int) -> int | None:
        """The shard's number of rows, once it has been read to its end."""
        size: int | None = self._value("SELECT max(size) FROM inputs WHERE shard = ?", shard)
        return size

    def rows_done(self, shard: int) -> set[int]:
        query = "SELECT row FROM results WHERE shard = ?"
        return {row for (row,) in self._database.execute(query, [shard])}

    def is_done(self, shard: int, row: int) -> bool:
        query = "SELECT count(*) FROM results WHERE shard = ? AND row = ?"
        return bool(self._value(query, shard, row))

    def add(self, result: Result) -> None:
        shard, row, origin, record = result
        # As JSON, since a path may hold bytes that are not UTF-8.
        values = shard, row, json.dumps(origin), json.dumps(record), "error" in record
        self._database.execute("REPLACE INTO main.results VALUES (?, ?, ?, ?, ?)", values)

    def result(self, shard: int, row: int) -> Result | None:
        query = "SELECT origin, result FROM results WHERE shard = ? AND row = ?"
        found = self._database.execute(query, [shard, row]).fetchone()
        return Result(shard, row, *map(json.loads, found)) if found else None

    def records(self) -> Iterator[Record]:
        """Every finished row's record, in input order."""
        rows = self._database.execute("SELECT result FROM results ORDER BY shard, row")
        return (json.loads(record) for (record,) in rows)

    def _still_valid(self, shard: int, rows: Iterable[Row]) -> Iterator[Result]:
        """A shard's old results, except for rows that this release reads differently."""
        query = "SELECT result, judged FROM temp.results WHERE shard = ? AND row = ?"
        for row, example in rows:
            for stored in self._database.execute(query, [shard, row]).fetchall():
                record, judged = map(json.loads, stored)
                texts = ("claim", "premise", "question")
                if all((judged.get(t) or None) == (getattr(example, t) or None) for t in texts):
                    if example.source:  # All the rows of an output point at their input alike.
                        record["source"] = example.source
                    yield Result(shard, row, example.origin, record)

    @contextmanager
    def _rewriting(self, signatures: Mapping[str, str]) -> Iterator[None]:
        """One transaction that sets the signatures, and ends with the journal in today's format."""
        was_old = self.is_old
        with self._transaction():
            if was_old:
                self._create_tables()
            yield
            self._database.execute("DELETE FROM signatures")
            stored = {**signatures, _UNWRITTEN: ""}
            self._database.executemany("INSERT INTO signatures VALUES (?, ?)", stored.items())
            for view in ("results", "inputs"):
                self._database.execute(f"DROP VIEW IF EXISTS temp.{view}")
            for table in _OLD_TABLES:
                self._database.execute(f"DROP TABLE IF EXISTS {table}")
        if was_old:  # Its copies of photos would stay in the file's free pages.
            self._database.execute("VACUUM")
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _create_tables(self) -> None:
        for statement in _SCHEMA:
            self._database.execute(statement)

    def _create_views(self) -> None:
        for view, selects in (("results", _OLD_RESULTS), ("inputs", _OLD_INPUTS)):
            union = " UNION ALL ".join(selects[n] for n in range(1, self._format + 1))
            self._database.execute(f"CREATE TEMP VIEW {view} AS {union}")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN EXCLUSIVE")
            yield

    @property
    def _format(self) -> int:
        return int(self._value("PRAGMA user_version"))

    def _value(self, query: str, *parameters: object) -> Any:
        return self._database.execute(query, parameters).fetchone()[0]


@contextmanager
def embedded_photos(path: Path | None) -> Iterator[Callable[[int, Record], bytes | None]]:
    """Yields a lookup of the photo that a journal of format 1 holds for a result and its number.

    It gives None if the journal's row of that number is another row, or if a job is running.
    """
    query = """SELECT content, result FROM rows JOIN embedded USING (photo)
        WHERE number = ? AND result IS NOT NULL"""

    def photo(number: int, result: Record) -> bytes | None:
        with suppress(sqlite3.Error):
            for content, stored in database.execute(query, [number]):
                own = json.loads(stored)
                if all((own.get(key) or None) == result[key] for key in ("id", "image", "claim")):
                    return bytes(content)
        return None

    with closing(sqlite3.connect(path if path and path.exists() else "", timeout=0)) as database:
        yield photo
