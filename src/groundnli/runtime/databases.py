"""SQLite files that hold people's work, where a write is on disk before it is acknowledged."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from groundnli.core.errors import GroundnliError


@dataclass(frozen=True)
class Database:
    path: Path
    schema: str
    """Of format 1."""
    upgrades: Sequence[str] = ()
    """What makes each later format of the one before."""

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
                if stored < len(steps):
                    for statement in ";".join(steps[stored:]).split(";"):
                        database.execute(statement)
                    database.execute(f"PRAGMA user_version = {len(steps)}")
                yield database
        except sqlite3.Error as error:
            raise GroundnliError(f"{self.path}: {error}.") from None
