"""Participants and their answers, in SQLite."""

import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.research.studies.design import Trial
from groundnli.research.studies.folder import StudyFolder
from groundnli.runtime.databases import Database

NO_TAG = "none"

_FORMAT = 1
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
    SELECT *, (SELECT count(*) FROM answers WHERE participant = number) AS answered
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
        self._design = study.design
        self._database = Database(study.path / "answers.sqlite", _FORMAT, _SCHEMA)

    def join(self, platform_id: str | None = None) -> str:
        """The token of a new participant, who goes to the emptiest group, or of a returning one."""
        with self._database.transaction() as database:
            query = "SELECT token FROM participants WHERE platform_id = ?"
            if known := database.execute(query, [platform_id]).fetchone():
                return str(known["token"])
            sizes = Counter(
                group for (group,) in database.execute("SELECT grouped FROM participants")
            )
            group = min(range(len(self._design.groups)), key=sizes.__getitem__)
            token = secrets.token_urlsafe(18)
            database.execute(
                "INSERT INTO participants (token, platform_id, grouped, code) VALUES (?, ?, ?, ?)",
                [token, platform_id, group, secrets.token_hex(4).upper()],
            )
        return token

    def participant(self, token: str) -> Participant | None:
        with self._database.transaction() as database:
            row = database.execute(f"{_PARTICIPANTS} WHERE token = ?", [token]).fetchone()
        if row is None:
            return None
        trials = self._design.groups[row["grouped"]]
        return Participant(row["number"], trials, row["answered"], row["code"])

    def record(self, participant: Participant, position: int, chosen: Sequence[str]) -> None:
        """An answer that is sent again, as after a lost reply, changes nothing."""
        names = [choice.name for choice in self._design.choices]
        if not set(chosen) <= set(names) or (len(chosen) != 1 and self._design.kind != "tagging"):
            raise GroundnliError(f"An answer is one of {', '.join(names)}.")
        if position > participant.answered or position >= len(participant.trials):
            raise GroundnliError("That is not the item on your screen.")
        answer = ";".join(name for name in names if name in chosen) or NO_TAG
        with self._database.transaction() as database:
            database.execute(
                "INSERT OR IGNORE INTO answers (participant, position, answer) VALUES (?, ?, ?)",
                [participant.number, position, answer],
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
            }
            for row in rows
        ]

    def tidy_rows(self) -> list[dict[str, Any]]:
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
            for trial in [self._design.groups[row["grouped"]][row["position"]]]
            for item in [self._design.items[trial.item]]
        ]
