"""The part of a journal that keeps the results of shards."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any


class ShardBook:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def begin(self, shard: int, state: str) -> None:
        self._write("INSERT OR REPLACE INTO shards VALUES (?, ?, 0)", shard, state)

    def add(self, shard: int, row: int, origin: str | None, result: dict[str, Any]) -> None:
        values = shard, row, json.dumps(origin), json.dumps(result), "error" in result
        self._write("INSERT OR REPLACE INTO shard_rows VALUES (?, ?, ?, ?, ?)", *values)

    def finish(self, shard: int) -> None:
        self._write("UPDATE shards SET finished = 1 WHERE shard = ?", shard)

    def forget_failures(self) -> None:
        """Only of unfinished shards, since a finished one is never read again."""
        unfinished = "SELECT shard FROM shards WHERE NOT finished"
        self._write(f"DELETE FROM shard_rows WHERE failed AND shard IN ({unfinished})")

    def states(self) -> dict[int, str]:
        return dict(self._database.execute("SELECT shard, state FROM shards"))

    def finished(self) -> set[int]:
        return {n for (n,) in self._database.execute("SELECT shard FROM shards WHERE finished")}

    def rows_done(self, shard: int) -> set[int]:
        query = "SELECT row FROM shard_rows WHERE shard = ?"
        return {row for (row,) in self._database.execute(query, [shard])}

    def rows_before(self, shard: int | None) -> int:
        query = "SELECT count(*) FROM shard_rows WHERE coalesce(shard < ?, 1)"
        return int(self._database.execute(query, [shard]).fetchone()[0])

    def result(self, shard: int, row: int) -> tuple[str, dict[str, Any]] | None:
        query = "SELECT origin, result FROM shard_rows WHERE shard = ? AND row = ?"
        found = self._database.execute(query, [shard, row]).fetchone()
        return (json.loads(found[0]), json.loads(found[1])) if found else None

    def results(self) -> Iterator[dict[str, Any]]:
        rows = self._database.execute("SELECT result FROM shard_rows ORDER BY shard, row")
        return (json.loads(result) for (result,) in rows)

    def _write(self, statement: str, *values: object) -> None:
        with self._database as database:
            database.execute(statement, values)
