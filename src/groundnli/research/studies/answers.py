"""Participants and their answers, in SQLite."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Row
from typing import Any

from groundnli.core.errors import GroundnliError, StaleError
from groundnli.research.studies.design import Design, Trial
from groundnli.research.studies.folder import StudyFolder
from groundnli.runtime.databases import Database

NO_TAG = "none"
DROPOUT_MINUTES = 15

_SCHEMA = """
    CREATE TABLE participants (
        number INTEGER PRIMARY KEY, token TEXT UNIQUE, platform_id TEXT UNIQUE,
        grouped INTEGER, code TEXT, consented TEXT DEFAULT CURRENT_TIMESTAMP
    );
    CREATE TABLE answers (
        participant INTEGER, position INTEGER, answer TEXT, time TEXT DEFAULT CURRENT_TIMESTAMP,
        PRIMARY KEY (participant, position)
    )
"""
_PARTICIPANTS = """
    SELECT *, (SELECT count(*) FROM answers WHERE participant = number) AS answered,
    24 * 60 * (julianday() - julianday(
        coalesce((SELECT max(time) FROM answers WHERE participant = number), consented)
    )) AS idle
    FROM participants
"""


@dataclass(frozen=True)
class Participant:
    number: int
    trials: Sequence[Trial]
    answered: int
    code: str

    @property
    def next_trial(self) -> Trial | None:
        return self.trials[self.answered] if self.answered < len(self.trials) else None


class AnswerStore:
    def __init__(self, study: StudyFolder) -> None:
        self._study = study
        self._database = Database(study.path / "answers.sqlite", _SCHEMA)

    @property
    def _design(self) -> Design:
        return self._study.design

    def join(self, platform_id: str | None = None, token: str | None = None) -> str:
        """The token of a new participant, or of a returning one.

        A browser brings its own `token`, so that joining twice, or in two tabs, makes one person.
        """
        with self._database.transaction() as database:
            query = "SELECT token FROM participants WHERE platform_id = ? OR token = ?"
            if known := database.execute(query, [platform_id, token]).fetchone():
                return str(known["token"])
            group = self._neediest_group(database.execute(_PARTICIPANTS).fetchall())
            token = token or secrets.token_urlsafe(18)
            database.execute(
                "INSERT INTO participants (token, platform_id, grouped, code) VALUES (?, ?, ?, ?)",
                [token, platform_id, group, secrets.token_hex(4).upper()],
            )
        return token

    def replace_item(self, unfit: str) -> None:
        with self._database.transaction() as database:
            if database.execute("SELECT 1 FROM participants").fetchone():
                raise GroundnliError("Someone has joined, so the items can no longer change.")
            self._study.replace_item(unfit)

    def _neediest_group(self, people: Sequence[Row]) -> int:
        """Dropouts hold no place. Of groups that are as full, the next person goes to the one with
        the fewest finishers, and then to the one that has been quiet longest."""
        groups = self._design.groups

        def fullness(group: int) -> tuple[int, int, float]:
            own = [person for person in people if person["grouped"] == group]
            idle = [p["idle"] for p in own if p["answered"] < len(groups[group])]
            at_work = [minutes for minutes in idle if minutes < DROPOUT_MINUTES]
            finished = len(own) - len(idle)
            return finished + len(at_work), finished, -min(at_work, default=0)

        return min(range(len(groups)), key=fullness)

    def participant(self, token: str) -> Participant | None:
        with self._database.transaction() as database:
            row = database.execute(f"{_PARTICIPANTS} WHERE token = ?", [token]).fetchone()
        if row is None:
            return None
        trials = self._design.groups[row["grouped"]]
        return Participant(row["number"], trials, row["answered"], row["code"])

    def record(self, participant: Participant, position: int, chosen: Sequence[str]) -> None:
        names = [choice.name for choice in self._design.choices]
        if not set(chosen) <= set(names) or (len(chosen) != 1 and self._design.kind != "tagging"):
            raise GroundnliError(f"An answer is one of {', '.join(names)}.")
        self._store(participant, position, ";".join(n for n in names if n in chosen) or NO_TAG)

    def skip(self, participant: Participant, position: int) -> None:
        """Only an item whose photo cannot be shown. Its answer is empty."""
        if position == participant.answered and (trial := participant.next_trial):
            has_photo = "image" in self._design.shows[trial.condition]
            if not (has_photo and self._study.lacks_photo(self._design.items[trial.item])):
                raise GroundnliError("This item can be shown, so it cannot be skipped.")
        self._store(participant, position, "")

    def _store(self, participant: Participant, position: int, answer: str) -> None:
        """An answer that is sent again, as after a lost reply, changes nothing."""
        if position > participant.answered or position >= len(participant.trials):
            raise GroundnliError("That is not the item on your screen.")
        values = [participant.number, position, answer]
        with self._database.transaction() as database:
            query = "INSERT OR IGNORE INTO answers (participant, position, answer) VALUES (?, ?, ?)"
            database.execute(query, values)
            query = "SELECT 1 FROM answers WHERE participant = ? AND position = ? AND answer = ?"
            if not database.execute(query, values).fetchone():
                raise StaleError(
                    "You had answered that item already, and your first answer stands."
                )

    def progress(self) -> list[dict[str, Any]]:
        with self._database.transaction() as database:
            rows = database.execute(_PARTICIPANTS).fetchall()
        return [
            {
                "participant": f"p{row['number']}",
                "platform_id": row["platform_id"],
                "group": row["grouped"] + 1,
                "answered": row["answered"],
                "total": len(self._design.groups[row["grouped"]]),
                "code": row["code"],
                "is_idle": row["idle"] >= DROPOUT_MINUTES,
            }
            for row in rows
        ]

    def tidy_rows(self) -> list[dict[str, Any]]:
        design = self._design
        with self._database.transaction() as database:
            query = "SELECT * FROM answers JOIN participants ON participant = number"
            rows = database.execute(f"{query} ORDER BY number, position").fetchall()
        return [
            {
                "participant": f"p{row['number']}",
                "item": item.id,
                "condition": trial.condition,
                "answer": row["answer"],
                "label": item.label,
                "sentence": item.sentences[trial.condition],
                "group": row["grouped"] + 1,
                "position": row["position"] + 1,
                "time_utc": row["time"],
                "platform_id": row["platform_id"],
            }
            for row in rows
            for trial in [design.groups[row["grouped"]][row["position"]]]
            for item in [design.items[trial.item]]
        ]
