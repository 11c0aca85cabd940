"""SQLite files that hold people's work, where a write is on disk before it is acknowledged."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from groundnli.core.errors import GroundnliError

Migration = str | Callable[[sqlite3.Connection], None]


@dataclass(frozen=True)
class Database:
    path: Path
    schema: str
    """The SQL statements that create format 1."""
    upgrades: Sequence[Migration] = ()
    """The migration to each later format: SQL statements, or a function."""

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own, so that any thread may call this."""
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.row_factory = sqlite3.Row
                database.execute("BEGIN IMMEDIATE")
                stored = database.execute("PRAGMA user_version").fetchone()[0]
                steps = [self.schema, *self.upgrades]
                if stored > len(steps):
                    raise GroundnliError(
                        f"{self.path} was written by a later groundnli. Upgrade it."
                    )
                for version, step in enumerate(steps[stored:], stored + 1):
                    _migrate(database, step)
                    database.execute(f"PRAGMA user_version = {version}")
                yield database
        except sqlite3.Error as error:
            raise GroundnliError(f"{self.path}: {error}.") from None


def _migrate(database: sqlite3.Connection, step: Migration) -> None:
    if callable(step):
        return step(database)
    for statement in step.split(";"):  # `executescript` would end the transaction.
        database.execute(statement)
