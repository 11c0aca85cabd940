"""What the review page shows: a page of rows, the progress, and what a cut-off would keep."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, lru_cache
from sqlite3 import Connection
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from groundnli.claims.repairing import proposed_repair
from groundnli.core.examples import well_formed
from groundnli.core.labels import Label
from groundnli.core.parts import Part
from groundnli.core.verdicts import Verdict
from groundnli.curation.cleaning.rule import Rule, repaired
from groundnli.curation.reviewing.intake import NO_SUPPORT, folded
from groundnli.curation.reviewing.review import Action, Review, row_at
from groundnli.evaluation.statistics.assisted import FEWEST_LABELS, assisted_rate
from groundnli.jobs.journal import Record

PAGE = 20
MOST_ROWS = 10**12
_RECENT = 50
_BARS = 20
_VALUES_OFFERED = 50

Count = Annotated[int, Field(ge=0, le=MOST_ROWS)]

_DECIDED = "rows.key IN (SELECT key FROM decisions)"


class View(BaseModel):
    """Which rows are listed. They come least supported first, or in the order of the sample."""

    label: Label | Literal["error"] | None = None
    decision: Action | Literal["none"] | None = None
    search: str = ""
    column: str = ""
    value: str = ""
    sample: Count | None = None
    start: Count | None = None
    """With none, the page is that of row `number`, or else of the first undecided row."""
    number: Count | None = None
    tab: str = ""

    @property
    def searched_row(self) -> int | None:
        found = re.fullmatch(r"row ?(\d{1,12})", folded(self.search.strip()))
        return int(found[1]) if found else None

    def conditions(self) -> list[str]:
        wanted = {
            "label = :label": self.label,
            f"NOT {_DECIDED}": self.decision == "none",
            "rows.key IN (SELECT key FROM decisions WHERE action = :decision)": (
                self.decision not in (None, "none")
            ),
            """(number IN (SELECT number FROM words WHERE has_words(words))
            OR rows.key IN (SELECT key FROM decisions WHERE has_words(folded(text))))""": (
                self.search.strip() and not self.searched_row
            ),
            "number = :searched_row": self.searched_row,
            "number IN (SELECT number FROM cells WHERE name = :column AND value = :value)": (
                self.column
            ),
        }
        return list(filter(wanted.get, wanted))


class Browser:
    def __init__(self, review: Review) -> None:
        self._review = review
        with review.database.transaction() as database:
            rows = database.execute("SELECT label, count(*) FROM rows GROUP BY 1")
            self._counts = dict(map(tuple, rows))
            rows = database.execute("SELECT support FROM rows ORDER BY number")
            self._supports = np.fromiter((support for (support,) in rows), float)
            names = database.execute("SELECT DISTINCT name FROM cells").fetchall()
            query = f"SELECT DISTINCT value FROM cells WHERE name = ? LIMIT {_VALUES_OFFERED}"
            self.columns = {
                name: [value for (value,) in database.execute(query, [name])] for (name,) in names
            }
        self._judged = self._supports[self._supports < NO_SUPPORT]
        self._ahead = ThreadPoolExecutor(1)

    def page(self, view: View) -> dict[str, Any]:
        values = view.model_dump() | {"searched_row": view.searched_row}
        words = folded(view.search).split()
        if view.sample:
            values["drawn"] = json.dumps(self._review.sample(view.sample))
            listed = "FROM json_each(:drawn) AS drawn JOIN rows ON number = drawn.value"
        else:
            listed = "FROM rows INDEXED BY by_support"
        listed += " WHERE " + " AND ".join(view.conditions() or ["1"])
        ordered = f"{listed} ORDER BY {'drawn.key' if view.sample else 'support, number'}"
        with self._review.database.transaction() as database:
            database.create_function("folded", 1, lambda text: folded(text or ""))
            database.create_function("has_words", 1, lambda text: all(own in text for own in words))
            (total,) = database.execute(f"SELECT count(*) {listed}", values).fetchone()
            if (start := view.start) is None or start >= total:
                wanted = "number = :number" if view.number else f"NOT {_DECIDED}"
                with closing(database.execute(f"SELECT {wanted} {ordered}", values)) as found:
                    start = next((n - n % PAGE for n, (is_it,) in enumerate(found) if is_it), 0)
            numbers = database.execute(
                f"SELECT number {ordered} LIMIT {2 * PAGE} OFFSET {start}", values
            )
            rows = [row_at(database, number) for (number,) in numbers.fetchall()]
        rows, coming = rows[:PAGE], rows[PAGE:]
        self._review.photos.expect(rows)
        shown = list(map(self._as_shown, rows))
        self._ahead.map(self._as_shown, coming)  # Repairs take most of a page's time.
        return {
            "start": start,
            "size": PAGE,
            "total": total,
            "rows": shown,
            "sample": view.sample or 0,
            "progress": self.progress(view.tab, view.sample),
        }

    def progress(self, tab: str, sample: int | None = None) -> dict[str, Any]:
        """Decisions on rows that an earlier check had, and this one lacks, do not count."""
        present = "FROM decisions WHERE EXISTS (SELECT 1 FROM rows WHERE rows.key = decisions.key)"
        with self._review.database.transaction() as database:
            (decided,) = database.execute(f"SELECT count(*) {present}").fetchone()
            last = database.execute(f"SELECT action {present} ORDER BY turn DESC LIMIT {_RECENT}")
            wrong = [action != "keep" for (action,) in last]
            undo = _last_step(database, tab)
        return {
            "counts": self._counts,
            "total": len(self._supports),
            "decided": decided,
            "recent": len(wrong),
            "wrong": sum(wrong),
            "undo": undo,
            "sample": self._estimate(sample) if sample else None,
        }

    def scores(self, cut_off: float, *, repair: bool = False) -> dict[str, Any]:
        """A decision holds whatever the cut-off, and a row that was not judged stays."""
        supports = np.maximum(self._supports, self._repaired_supports) if repair else self._supports
        stays = supports >= cut_off
        for number, (action, _) in self._review.decisions().items():
            stays[number - 1] = action != "drop"
        return {
            "bars": np.histogram(self._judged, np.arange(_BARS + 1) / _BARS)[0].tolist(),
            "kept": int(stays.sum()),
            "total": len(self._supports),
        }

    def guarantee(self, max_wrong: float) -> dict[str, Any]:
        """How many more labels `filter --max-wrong` needs. None if no number would do."""
        from groundnli.curation.cleaning.guaranteeing import more_labels

        labels = self._review.sample_labels()
        supports = np.where(self._supports < NO_SUPPORT, self._supports, np.nan)
        return {"labelled": len(labels), "more": more_labels(supports, labels, max_wrong)}

    @cached_property
    def _repaired_supports(self) -> Any:
        supports = np.zeros(len(self._supports))
        for row in self._review.decided_rows():
            if row["label"] == "contradiction":
                verdict = repaired(row["claim"], list(map(Part.from_dict, row["parts"])))
                supports[row["number"] - 1] = verdict.support if verdict else 0
        return supports

    def _as_shown(self, row: Record) -> Record:
        repair = _repair(row["claim"], json.dumps(row["parts"]))
        reason = "unjudged" if row["error"] else Rule().reason(Verdict.from_dict(row))
        shown = json.dumps(
            row | {"extra": None, "source": None, "repair": repair, "by_default": reason},
            ensure_ascii=False,
        )
        return dict(json.loads(well_formed(shown)))

    def _estimate(self, size: int) -> dict[str, Any]:
        labels, drawn = self._review.sample_labels(), len(self._review.sample(size))
        estimate: dict[str, Any] = {"size": drawn, "labelled": min(drawn, len(labels))}
        estimate["fewest"] = FEWEST_LABELS
        if len(labels) >= FEWEST_LABELS:
            doubts = 1 - self._supports[np.array(list(labels)) - 1]
            wrong = np.array(list(labels.values()), float)
            estimate["rate"], estimate["interval"] = assisted_rate(wrong, doubts, 1 - self._judged)
        return estimate


@lru_cache(10 * PAGE)
def _repair(claim: str, parts: str) -> str | None:
    return proposed_repair(claim, list(map(Part.from_dict, json.loads(parts))))


def _last_step(database: Connection, tab: str) -> dict[str, int] | None:
    query = "SELECT step, number FROM history JOIN rows USING (key) WHERE tab = ?"
    found = database.execute(f"{query} ORDER BY step DESC LIMIT 1", [tab]).fetchone()
    return dict(found) if found else None
