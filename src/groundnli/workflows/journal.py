"""A job's rows and finished results, in SQLite, so that no kill loses or repeats one."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example

FORMAT = 1

Record = dict[str, Any]

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE IF NOT EXISTS signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS rows (
        number INTEGER PRIMARY KEY,
        photo TEXT,
        turn INTEGER NOT NULL,  -- The number of the first row that has the same photo.
        example TEXT NOT NULL,
        result TEXT,
        failed INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX IF NOT EXISTS by_photo ON rows (photo, turn);
    CREATE INDEX IF NOT EXISTS waiting ON rows (turn, number) WHERE result IS NULL;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    @contextmanager
    def open(cls, path: Path | None) -> Iterator[Self]:
        """With no path, SQLite keeps it in a temporary file."""
        try:
            with closing(sqlite3.connect(path or "", timeout=0)) as database:
                # The lock keeps a second process from running the same job.
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
                if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                    raise GroundnliError(f"{path} was written by a later groundnli. Upgrade it.")
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("PRAGMA synchronous = NORMAL")
                database.executescript(_SCHEMA)
                yield cls(database)
        except sqlite3.Error as error:
            busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
            reason = "another process is running this job" if busy else error
            raise GroundnliError(f"{path or 'The temporary journal'}: {reason}.") from None

    @property
    def signatures(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT name, value FROM signatures"))

    def start(
        self, signatures: Mapping[str, str], examples: Iterable[Example], *, by_photo: bool
    ) -> None:
        """Replace the journal's content with a new job, wholly or not at all."""
        rows = (
            {
                "number": number,
                "photo": ascii(example.photo_name) if by_photo and example.image else None,
                "example": _dump(example),
            }
            for number, example in enumerate(examples, 1)
        )
        with self._database as database:
            database.execute("DELETE FROM rows")
            database.execute("DELETE FROM signatures")
            database.executemany("INSERT INTO signatures VALUES (?, ?)", signatures.items())
            database.executemany(
                """INSERT INTO rows (number, photo, example, turn) VALUES (
                    :number, :photo, :example,
                    coalesce((SELECT min(turn) FROM rows WHERE photo = :photo), :number)
                )""",
                rows,
            )

    def forget_failures(self) -> None:
        with self._database as database:
            database.execute("UPDATE rows SET result = NULL, failed = 0 WHERE failed")

    def progress(self) -> tuple[int, int]:
        """How many rows are finished, and how many there are."""
        done, total = self._database.execute("SELECT count(result), count(*) FROM rows").fetchone()
        return done, total

    def waiting(self, most: int) -> list[tuple[int, Example]]:
        """The next rows to do. Those of one photo come together, however far apart they lie."""
        rows = self._database.execute(
            "SELECT number, example FROM rows WHERE result IS NULL ORDER BY turn, number LIMIT ?",
            [most],
        )
        return [(number, Example(**json.loads(example))) for number, example in rows]

    def finish(self, number: int, result: Record) -> None:
        with self._database as database:
            database.execute(
                "UPDATE rows SET result = ?, failed = ? WHERE number = ?",
                [json.dumps(result), "error" in result, number],
            )

    def result(self, number: int) -> tuple[str, Record] | None:
        """Where a row came from and its result, if it is finished."""
        row = self._database.execute(
            "SELECT example, result FROM rows WHERE number = ? AND result IS NOT NULL", [number]
        ).fetchone()
        return (json.loads(row[0])["origin"], json.loads(row[1])) if row else None

    def results(self) -> Iterator[Record]:
        rows = self._database.execute("SELECT result FROM rows ORDER BY number")
        return (json.loads(result) for (result,) in rows)


def _dump(example: Example) -> str:
    content = {field.name: getattr(example, field.name) for field in fields(example)}
    if isinstance(example.image, Path):
        # The job may be resumed from another working directory.
        content["image"] = str(example.image.absolute())
    return json.dumps(content)
