"""The report of a `check`: its scores, its least supported rows, and those that failed."""

import re
from collections.abc import Sequence
from html import unescape
from pathlib import Path

from groundnli.core.examples import Photo
from groundnli.core.labels import in_words
from groundnli.core.verdicts import Verdict
from groundnli.curation.tallying import Tally
from groundnli.reports.html import Block, Card, Gallery, Plot, Report
from groundnli.reports.plots import support_histogram
from groundnli.reports.tables import Table


def check_report(
    name: str, tally: Tally, worst: Sequence[tuple[int, Verdict, Photo | None]], signature: str
) -> Report:
    title = "Rows by support: the judge's probability that every word of a row holds"
    blocks: list[Block] = [Plot(title, support_histogram(tally.bars))] if worst else []
    if tally.failed:
        rows = [
            [str(n), v.example.origin or "", v.example.claim[:200], v.error or ""]
            for n, v in tally.failed
        ]
        notes = [f"These are the first {len(rows)}."] if tally.errors > len(rows) else []
        header = ["row", "in the input", "claim", "cause"]
        blocks.append(Table("Rows that could not be checked", header, rows, notes, text_columns=4))
    blocks.append(
        Gallery(
            f"The {len(worst)} least supported, of {tally.labels.total():,}",
            [_card(*row) for row in worst],
        )
    )
    summary = tally.summary(lambda label: in_words(label).lower())
    return Report(f"Claims of {name}", summary, blocks, signature)


def is_report_of(path: Path, table: Path) -> bool:
    """Whether the file is a report that `check` wrote about an input of that name."""
    with path.open(encoding="utf-8", errors="replace") as file:
        title = re.search("<title>Claims of (.*)</title>", file.read(10_000))
    return title is not None and Path(unescape(title[1])).name == table.name


def _card(number: int, verdict: Verdict, photo: Photo | None) -> Card:
    example, has_refusal = verdict.example, any(part.is_refusal for part in verdict.parts)
    lines = [
        ("row", str(number)),
        ("question", example.question),
        ("claim", example.claim),
        ("premise", example.premise),
        ("verdict", in_words(verdict.label or "") + " (it has a refusal)" * has_refusal),
        ("support", f"{verdict.support:.0%}" if verdict.probabilities else None),
        ("fails at", ", ".join(verdict.failed_words)),
        ("coverage", None if verdict.coverage is None else f"{verdict.coverage:.0%}"),
        ("id", example.id),
    ]
    return Card([(example.photo_name or "", photo)] if photo else [], lines)
