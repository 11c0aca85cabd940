"""The least supported rows of a `check`, as a report."""

from collections.abc import Mapping, Sequence
from typing import Any

from groundnli.core.examples import Photo
from groundnli.reports.html import Card, Gallery, Report


def check_report(
    name: str, summary: str, worst: Sequence[tuple[Mapping[str, Any], Photo | None]], signature: str
) -> Report:
    def card(record: Mapping[str, Any], photo: Photo | None) -> Card:
        support = record.get("probabilities", {}).get("entailment")
        lines = [
            *((name, record[name]) for name in ("claim", "premise")),
            ("verdict", record["label"]),
            ("support", None if support is None else f"{support:.0%}"),
            ("fails at", ", ".join(record.get("failed_words", ()))),
            ("id", record["id"]),
        ]
        return Card([(record["image"] or "", photo)] if photo else [], lines)

    gallery = Gallery(f"The {len(worst)} least supported", [card(*row) for row in worst])
    return Report(f"Claims of {name}", summary, [gallery], signature)
