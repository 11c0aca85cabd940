"""A job's rows and finished results, in SQLite, so that no kill loses or repeats one."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import fields, replace
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, Self

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.jobs.shard_book import ShardBook

FORMAT = 2
"""2 adds shards, and a row's question, spans and source, which a row of 1 simply lacks."""
PHOTO_BYTES_HELD = 200_000_000
UNWRITTEN = "unwritten"
"""Among the signatures until the output is whole."""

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
    CREATE TABLE IF NOT EXISTS shards (
        shard INTEGER PRIMARY KEY, state TEXT NOT NULL, finished INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS shard_rows (
        shard INTEGER, row INTEGER, origin TEXT, result TEXT, failed INTEGER,
        PRIMARY KEY (shard, row)
    );
    CREATE INDEX IF NOT EXISTS by_photo ON rows (photo, turn);
    CREATE INDEX IF NOT EXISTS waiting ON rows (turn, number) WHERE result IS NULL;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.shards = ShardBook(database)
        self.locate: Callable[[str], str | Path] | None = None
        """Finds a photo by its name anew, since its folder may have moved."""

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
            for table in ("rows", "embedded", "signatures", "shards", "shard_rows"):
                database.execute(f"DELETE FROM {table}")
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
        self.shards.forget_failures()

    def sign_off(self) -> None:
        with self._database as database:
            database.execute("DELETE FROM signatures WHERE name = ?", [UNWRITTEN])

    def progress(self) -> tuple[int, int]:
        """How many rows are finished, and how many there are."""
        done, total = self._database.execute("SELECT count(result), count(*) FROM rows").fetchone()
        in_shards = self.shards.rows_before(None)
        return done + in_shards, total + in_shards

    def waiting(self, most: int, after: tuple[int, int] = (0, 0)) -> list[tuple[int, Example]]:
        """The next rows to do. Those of one photo come together, however far apart they lie."""
        query = """SELECT number, example, content FROM rows LEFT JOIN embedded USING (photo)
            WHERE result IS NULL AND (turn, number) > (?, ?) ORDER BY turn, number LIMIT ?"""
        rows, held = [], 0
        for number, example, content in self._database.execute(query, [*after, most]):
            own = json.loads(example)
            if self.locate and own["image"] and own["image_name"]:
                own["image"] = self.locate(own["image_name"])
            rows.append((number, Example(**own | ({"image": content} if content else {}))))
            if (held := held + len(content or b"")) > PHOTO_BYTES_HELD:
                break
        return rows

    def turn_of(self, number: int) -> tuple[int, int]:
        query = "SELECT turn FROM rows WHERE number = ?"
        return self._database.execute(query, [number]).fetchone()[0], number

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
        return chain((json.loads(result) for (result,) in rows), self.shards.results())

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
def embedded_photos(path: Path | None) -> Iterator[Callable[[int, Record], bytes | None]]:
    """Yields what finds the photo of a result that does not point at its input. It finds none if
    the journal's row of that number is another row, or a job is running."""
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
