"""The least supported rows of a `check`, as a report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from groundnli.reports.html import Card, Gallery, Report


def check_report(
    name: str, summary: str, worst: Sequence[Mapping[str, Any]], photos: Path, signature: str
) -> Report:
    def card(record: Mapping[str, Any]) -> Card:
        support = record.get("probabilities", {}).get("entailment")
        lines = [
            *((name, record[name]) for name in ("claim", "premise")),
            ("verdict", record["label"]),
            ("support", None if support is None else f"{support:.0%}"),
            ("fails at", ", ".join(record.get("failed_words", ()))),
            ("id", record["id"]),
        ]
        image = record["image"]
        return Card([(image, photos / image.replace("\\", "/"))] if image else [], lines)

    gallery = Gallery(f"The {len(worst)} least supported", [card(record) for record in worst])
    return Report(f"Claims of {name}", summary, [gallery], signature)
