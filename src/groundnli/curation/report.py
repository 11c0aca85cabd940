"""The report of a `check`: its scores, its least supported rows, and those that failed."""

from collections.abc import Sequence

from groundnli.core.examples import Photo
from groundnli.core.labels import in_words
from groundnli.core.verdicts import Verdict
from groundnli.curation.tallying import Tally
from groundnli.reports.html import Block, Card, Gallery, Plot, Report
from groundnli.reports.plots import support_histogram
from groundnli.reports.tables import Table


def check_report(
    name: str, tally: Tally, worst: Sequence[tuple[Verdict, Photo | None]], signature: str
) -> Report:
    blocks: list[Block] = [Plot("Rows by support", support_histogram(tally.bars))] if worst else []
    if tally.failed:
        rows = [
            [v.example.origin or "", v.example.id or "", v.example.claim[:200], v.error or ""]
            for v in tally.failed
        ]
        notes = [f"These are the first {len(rows)}."] if tally.errors > len(rows) else []
        header = ["row", "id", "claim", "cause"]
        blocks.append(Table("Rows that could not be checked", header, rows, notes, text_columns=4))
    blocks.append(Gallery("The least supported", [_card(*row) for row in worst]))
    summary = tally.summary(lambda label: in_words(label).lower())
    return Report(f"Claims of {name}", summary, blocks, signature)


def _card(verdict: Verdict, photo: Photo | None) -> Card:
    example = verdict.example
    lines = [
        ("question", example.question),
        ("claim", example.claim),
        ("premise", example.premise),
        ("verdict", in_words(verdict.label or "")),
        ("support", f"{verdict.support:.0%}" if verdict.probabilities else None),
        ("fails at", ", ".join(verdict.failed_words)),
        ("id", example.id),
    ]
    return Card([(example.photo_name or "", photo)] if photo else [], lines)
