"""The tables of a review, and filling them from the results."""

import json
from collections import Counter
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from groundnli.core.examples import well_formed
from groundnli.core.verdicts import Verdict
from groundnli.formats.results import read_results
from groundnli.jobs.journal import Record
from groundnli.runtime.files import text_hash

FIELDS = ("id", "image", "premise", "claim")
NO_SUPPORT = 2
"""That of an error, which so comes last."""

SCHEMA = """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE rows (number INTEGER PRIMARY KEY, key TEXT, label TEXT, support REAL, result TEXT);
    CREATE INDEX by_support ON rows (support, number, label, key);
    CREATE TABLE decisions (turn INTEGER PRIMARY KEY, key TEXT UNIQUE, action TEXT, text TEXT)
"""
UPGRADES = [
    """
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
]
"""`words` and `cells` serve searches. `history` has what each decision replaced."""

_LONGEST_CELL = 200


def take_in(database: Connection, results: Path) -> None:
    seen: Counter[str] = Counter()
    # Rows that read alike are told apart by their order, which shifts if a line is deleted.
    earlier = database.execute("SELECT result, key FROM rows JOIN decisions USING (key)")
    keys = {place: key for result, key in earlier if (place := _place(json.loads(result)))}
    taken = {(place[0], key) for place, key in keys.items()}
    for table in ("rows", "words", "cells"):
        database.execute(f"DELETE FROM {table}")
    for number, result in enumerate(map(_as_stored, read_results(results)), 1):
        text, place = text_hash(ascii([result[name] for name in FIELDS])), _place(result)
        seen[text] += 1
        key = f"{text}-{seen[text]}"
        if place and keys.get(place, "").startswith(text):
            key = keys[place]
        elif place and (place[0], key) in taken:
            key = f"{text}-{text_hash(ascii(place))}"
        support = NO_SUPPORT if result["support"] is None else result["support"]
        values = [number, key, result["label"], support, json.dumps(result)]
        database.execute("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", values)
        words = "\n".join(result[name] or "" for name in ("id", "image", "claim", "question"))
        database.execute("INSERT INTO words VALUES (?, ?)", [number, folded(words)])
        cells = [
            (well_formed(name), _as_text(cell), number) for name, cell in result["extra"].items()
        ]
        database.executemany("INSERT OR IGNORE INTO cells VALUES (?, ?, ?)", cells)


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
