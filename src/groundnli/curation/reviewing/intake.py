"""The tables of a review, and filling them from the results."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from groundnli.core.examples import well_formed
from groundnli.core.verdicts import Verdict
from groundnli.formats.results import read_results
from groundnli.formats.rows import column_key
from groundnli.jobs.journal import Record
from groundnli.runtime.databases import Migration
from groundnli.runtime.files import text_hash

FIELDS = ("id", "image", "premise", "claim")
NO_SUPPORT = 2
"""The sort key of an error row: after every judged row."""

SCHEMA = """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE rows (number INTEGER PRIMARY KEY, key TEXT, label TEXT, support REAL, result TEXT);
    CREATE INDEX by_support ON rows (support, number, label, key);
    CREATE TABLE decisions (turn INTEGER PRIMARY KEY, key TEXT UNIQUE, action TEXT, text TEXT)
"""
_FORMAT_2 = """
    CREATE INDEX by_key ON rows (key, support);
    CREATE TABLE words (number INTEGER PRIMARY KEY, words TEXT);
    CREATE TABLE cells (
        name TEXT, value TEXT, number INTEGER, PRIMARY KEY (name, value, number)
    ) WITHOUT ROWID;
    CREATE TABLE history (
        step INTEGER PRIMARY KEY AUTOINCREMENT, tab TEXT, key TEXT, action TEXT, text TEXT
    );
    CREATE INDEX by_tab ON history (tab, step)
"""
"""`words` and `cells` serve searches. `history` has what each decision replaced."""

_LONGEST_CELL = 200


def _format_3(database: Connection) -> None:
    """A key now covers the question. `first_keys` has the old ones, which order the sample."""
    database.execute("CREATE TABLE first_keys (key TEXT PRIMARY KEY, first TEXT)")
    query = "SELECT key, result FROM rows ORDER BY number"
    asked = {key[:16] for key, result in database.execute(query) if _question(json.loads(result))}
    seen, renamed = Counter[str](), {}
    for key, result in database.execute(query):
        if key[:16] in asked:
            seen[identity := _identity(json.loads(result))] += 1
            renamed[key] = f"{identity}-{seen[identity]}"
    database.create_function("renamed", 1, lambda key: renamed.get(key, key))
    database.execute("UPDATE rows SET key = renamed(key)")
    _move_decisions(database, renamed)


UPGRADES: list[Migration] = [_FORMAT_2, _format_3]


def take_in(database: Connection, results: Path) -> None:
    """Fill the tables from the results. A row's key is its identity, and a count among its like."""
    seen, renamed = Counter[str](), {}
    # Identical rows are told apart by their order, which shifts if a line of the results is
    # deleted. So a decided row keeps its key while it points at the same row of the same input.
    query = "SELECT result, key FROM rows JOIN decisions USING (key)"
    earlier = ((json.loads(result), key) for result, key in database.execute(query))
    decided = {_place(result): (result, key) for result, key in earlier if _place(result)}
    taken = {(place[0], key) for place, (_, key) in decided.items() if place}
    for table in ("rows", "words", "cells"):
        database.execute(f"DELETE FROM {table}")
    for number, result in enumerate(map(_as_stored, read_results(results)), 1):
        identity, place = _identity(result), _place(result)
        seen[identity] += 1
        key = f"{identity}-{seen[identity]}"
        before, old_key = decided.get(place, ({}, ""))
        if old_key.startswith(identity):
            key = old_key
        elif place and (place[0], key) in taken:
            key = f"{identity}-{text_hash(ascii(place))}"
        if old_key not in ("", key) and _is_reread(before, result):
            renamed[old_key] = key
        support = NO_SUPPORT if result["support"] is None else result["support"]
        values = [number, key, result["label"], support, json.dumps(result)]
        database.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", values)
        words = "\n".join(result[name] or "" for name in ("id", "image", "claim", "question"))
        database.execute("INSERT INTO words VALUES (?, ?)", [number, folded(words)])
        cells = [
            (well_formed(name), _as_text(cell), number) for name, cell in result["extra"].items()
        ]
        database.executemany("INSERT OR IGNORE INTO cells VALUES (?, ?, ?)", cells)
    _move_decisions(database, renamed)


def _identity(result: Record) -> str:
    question = _question(result)
    return text_hash(ascii([*(result[name] for name in FIELDS), *([question] if question else [])]))


def _question(result: Record) -> str:
    """The first release judged no question, and kept its column among the others."""
    columns = {column_key(name): cell for name, cell in result["extra"].items()}
    cell = columns.get("question") or columns.get("prompt")
    return str(result.get("question") or (cell if isinstance(cell, str) else "")).strip()


def _is_reread(before: Record, now: Record) -> bool:
    """Whether two results of one row differ at most in how two releases read its question."""
    formats = [int(result["source"].get("format", 1)) for result in (before, now)]
    return formats[0] < formats[1] and all(before[name] == now[name] for name in FIELDS)


def _move_decisions(database: Connection, renamed: Mapping[str, str]) -> None:
    """Give decisions, their history and their places in the sample to the rows' new keys."""
    if not renamed:
        return
    database.create_function("new_key", 1, lambda key: renamed.get(key, key))
    database.execute("UPDATE history SET key = new_key(key)")
    database.executemany("INSERT OR IGNORE INTO first_keys VALUES (?1, ?1)", zip(renamed))
    for table in ("decisions", "first_keys"):  # An UPDATE could meet a key that is yet to move.
        rows = [dict(row) for row in database.execute(f"SELECT * FROM {table}")]
        database.execute(f"DELETE FROM {table}")
        for row in sorted(rows, key=lambda row: row["key"] in renamed):
            values = list((row | {"key": renamed.get(row["key"], row["key"])}).values())
            database.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", values)


def folded(text: str) -> str:
    return well_formed(text).casefold()


def _as_text(cell: Any) -> str:
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return well_formed(text[:_LONGEST_CELL])


def _place(result: Record) -> tuple[str, str, str] | None:
    if not (source := result.get("source")):
        return None
    return source["fingerprint"], source.get("shard", ""), str(source["row"])


def _as_stored(verdict: Verdict) -> Record:
    example = verdict.example
    return {
        "id": example.id,
        "image": example.photo_name,
        "premise": example.premise,
        "question": example.question,
        "claim": example.claim or None,
        "label": "error" if verdict.error else verdict.label,
        "error": verdict.error,
        "support": None if verdict.error else verdict.support,
        "failed_words": verdict.failed_words,
        "parts": [part.to_dict() for part in verdict.parts],
        "extra": example.extra,
        "source": example.source,
    }
