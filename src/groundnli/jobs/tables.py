"""A single table as a job's input. Its rows are regrouped by photo, so that each is read once."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from functools import partial
from hashlib import sha256
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from more_itertools import chunked, constrained_batches, flatten

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.core.judges import WINDOW
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Journal, Row
from groundnli.jobs.tasks import PHOTO_BYTES_PER_BATCH, Task, photo_bytes

_FIELDS = [field.name for field in fields(Example) if field.name != "image"]
_BY_PHOTO = """
    SELECT first.row, first.photo, same.row, same.example
    FROM rows AS first CROSS JOIN rows AS same USING (photo)
    WHERE first.row = (SELECT min(row) FROM rows WHERE photo = first.photo)
    ORDER BY first.row, same.row"""
_REPEATED_IDS = """
    SELECT id FROM rows WHERE id IS NOT NULL
    GROUP BY id HAVING count(*) > 1 ORDER BY min(row) LIMIT 2"""


@dataclass(frozen=True)
class TableInput:
    """The rows' text is sorted in a temporary SQLite file, which bounds memory.

    Photos that the table holds as bytes are never copied there. Groups come in the order of their
    first rows, so a second read of the table meets each photo just when it is needed.
    """

    examples: Callable[[], Iterable[Example]]
    by_photo: bool = True
    """False if the work reads no photo. The rows then keep their order."""
    data: Dataset | None = None
    """Where the rows come from, if it is to be told of an empty table and of repeated ids."""

    def read(self, shard: int = 0) -> Iterator[Row]:
        return enumerate(self.examples(), 1)

    def check_unchanged(self, journal: Journal) -> None:
        """The table's content is in the job's signatures."""

    def tasks(self, journal: Journal, batch_rows: int) -> Iterator[Task]:
        # SQLite deletes a database with no name even after a kill.
        database = sqlite3.connect("")
        with _explaining_temporary_file():
            size = self._store(database, journal)
            repeats = [json.loads(name) for (name,) in database.execute(_REPEATED_IDS)]
        if self.data:
            self.data.refuse_if_empty(size)
            self.data.report_repeats(repeats)
        journal.begin_shard(0, None)
        journal.set_size(0, size)
        # A batch is full with `batch_rows` rows, with its limit of bytes, or with a mix of both.
        row_cost = PHOTO_BYTES_PER_BATCH // batch_rows
        batches = constrained_batches(
            self._groups(database),
            PHOTO_BYTES_PER_BATCH,
            get_len=lambda group: len(group) * row_cost + photo_bytes(group[0]),
            strict=False,
        )
        return (Task(0, partial(list, [list(flatten(batch))])) for batch in batches)

    def _store(self, database: sqlite3.Connection, journal: Journal) -> int:
        """Stores the rows that the journal lacks, and gives the number of all rows."""
        database.execute("PRAGMA cache_size = -512")  # KiB
        database.execute("CREATE TABLE rows (row INTEGER PRIMARY KEY, photo, id, example)")
        row, is_resumed = 0, journal.progress()[0] > 0
        for row, example in self.read():
            if not (is_resumed and journal.is_done(0, row)):
                photo = self._photo_key(example) or row
                values = row, photo, example.id and json.dumps(example.id), _dump(example)
                database.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", values)
        database.execute("CREATE INDEX by_photo ON rows (photo)")
        return row

    def _groups(self, database: sqlite3.Connection) -> Iterator[list[Row]]:
        """Each photo's rows, in lists of at most `WINDOW`."""
        second_read = None
        with closing(database), _explaining_temporary_file():
            for (first, key), stored in groupby(database.execute(_BY_PHOTO), itemgetter(0, 1)):
                photo = None
                if isinstance(key, bytes):
                    second_read = second_read or self.read()
                    photo = self._photo_at(second_read, first, key)
                rows = ((row, _load(example, photo)) for *_, row, example in stored)
                yield from chunked(rows, WINDOW)

    def _photo_at(self, rows: Iterator[Row], wanted: int, key: bytes) -> Photo | None:
        example = next((example for row, example in rows if row == wanted), None)
        if example is None or self._photo_key(example) != key:
            name = self.data.file.path if self.data else "The input"
            raise GroundnliError(f"{name} changed while it was being read.")
        return example.image

    def _photo_key(self, example: Example) -> str | bytes | None:
        """Equal for rows of one photo: text for a file, and bytes for a photo in memory."""
        if not self.by_photo or example.image is None:
            return None
        if isinstance(example.image, str | Path):
            return ascii(example.photo_key)
        if isinstance(example.image, bytes):
            return sha256(example.image).digest()
        return ascii(example.photo_key).encode()


def _dump(example: Example) -> str:
    name = str(example.image) if isinstance(example.image, str | Path) else None
    values = [getattr(example, field) for field in _FIELDS]
    return json.dumps([name, isinstance(example.image, Path), *values])


def _load(text: str, photo: Photo | None) -> Example:
    name, is_path, *values = json.loads(text)
    image = Path(name) if is_path else name or photo
    return Example(image=image, **dict(zip(_FIELDS, values, strict=True)))


@contextmanager
def _explaining_temporary_file() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise GroundnliError(
            f"The rows cannot be sorted in a temporary file: {error}. "
            "Free some space, or name another folder in TMPDIR."
        ) from None
