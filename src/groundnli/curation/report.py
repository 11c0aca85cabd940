"""The least supported rows of a `check`, as a report."""

from collections.abc import Sequence

from groundnli.core.examples import Photo
from groundnli.core.verdicts import Verdict
from groundnli.reports.html import Card, Gallery, Report


def check_report(
    name: str, summary: str, worst: Sequence[tuple[Verdict, Photo | None]], signature: str
) -> Report:
    def card(verdict: Verdict, photo: Photo | None) -> Card:
        example = verdict.example
        lines = [
            ("claim", example.claim),
            ("premise", example.premise),
            ("verdict", verdict.label),
            ("support", f"{verdict.support:.0%}" if verdict.probabilities else None),
            ("fails at", ", ".join(verdict.failed_words)),
            ("id", example.id),
        ]
        return Card([(example.photo_name or "", photo)] if photo else [], lines)

    gallery = Gallery(f"The {len(worst)} least supported", [card(*row) for row in worst])
    return Report(f"Claims of {name}", summary, [gallery], signature)
