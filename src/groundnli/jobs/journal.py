"""A job's rows and finished results, in SQLite, so that no kill loses or repeats one."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import fields, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example

FORMAT = 2
"""2 adds a row's question and spans, which a row of 1 simply lacks."""
_PHOTO_BYTES_HELD = 200_000_000

Record = dict[str, Any]

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE IF NOT EXISTS signatures (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS rows (
        number INTEGER PRIMARY KEY,
        id TEXT,
        photo TEXT,
        turn INTEGER NOT NULL,  -- The number of the first row that has the same photo.
        example TEXT NOT NULL,
        result TEXT,
        failed INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS embedded (photo TEXT PRIMARY KEY, content BLOB NOT NULL);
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
                "id": json.dumps(example.id),
                "photo": self._kept(example) if by_photo else None,
                "example": _dump(example),
            }
            for number, example in enumerate(examples, 1)
        )
        with self._database as database:
            database.execute("DELETE FROM rows")
            database.execute("DELETE FROM embedded")
            database.execute("DELETE FROM signatures")
            database.executemany("INSERT INTO signatures VALUES (?, ?)", signatures.items())
            database.executemany(
                """INSERT INTO rows (number, id, photo, example, turn) VALUES (
                    :number, :id, :photo, :example,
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
        query = """SELECT number, example, content FROM rows LEFT JOIN embedded USING (photo)
            WHERE result IS NULL ORDER BY turn, number LIMIT ?"""
        rows, held = [], 0
        for number, example, content in self._database.execute(query, [most]):
            rows.append(
                (number, Example(**json.loads(example) | ({"image": content} if content else {})))
            )
            if (held := held + len(content or b"")) > _PHOTO_BYTES_HELD:
                break
        return rows

    def repeated_ids(self) -> list[str]:
        """The first two."""
        query = """SELECT id FROM rows WHERE id != 'null'
            GROUP BY id HAVING count(*) > 1 ORDER BY min(number) LIMIT 2"""
        return [json.loads(repeated) for (repeated,) in self._database.execute(query)]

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

    def _kept(self, example: Example) -> str | None:
        """A name for the example's photo. One that the input holds as bytes is stored, once."""
        if not isinstance(example.image, bytes):
            return ascii(example.photo_name) if example.image else None
        digest = sha256(example.image).hexdigest()
        self._database.execute(
            "INSERT OR IGNORE INTO embedded VALUES (?, ?)", [digest, example.image]
        )
        return digest


@contextmanager
def embedded_photos(path: Path | None) -> Iterator[Callable[[int], bytes | None]]:
    """Yields what finds a row's photo, where a finished job's input held it as bytes."""
    if path is None or not path.exists():
        yield lambda number: None
        return
    query = "SELECT content FROM rows JOIN embedded USING (photo) WHERE number = ?"
    with closing(sqlite3.connect(path)) as database:
        yield lambda number: next(
            (content for (content,) in database.execute(query, [number])), None
        )


def fingerprint(examples: Iterable[Example]) -> str:
    """Equal for the same rows, with the same photos' paths or bytes."""
    digest = sha256()
    for example in examples:
        digest.update(_dump(replace(example, origin=None)).encode())
        digest.update(example.image if isinstance(example.image, bytes) else b"")
    return digest.hexdigest()


def _dump(example: Example) -> str:
    content = {field.name: getattr(example, field.name) for field in fields(example)}
    if isinstance(example.image, Path):
        # The job may be resumed from another working directory.
        content["image"] = str(example.image.absolute())
    elif isinstance(example.image, bytes):
        content["image"] = None
    return json.dumps(content)
