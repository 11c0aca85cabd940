"""What `audit` shows."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from groundnli.core.verdicts import Verdict
from groundnli.reports.tables import Table, percent, points, points_interval

if TYPE_CHECKING:
    from groundnli.reports.html import Report

_NAMES = {
    "least_similar": "least similar photo",
    "random": "random photo",
    "most_similar": "most similar photo",
    "blank": "blank photo",
    "no_premise": "premise withheld",
    "swapped_premise": "premise swapped",
}


def audit_tables(figures: Mapping[str, Any]) -> list[Table]:
    conditions = {_NAMES[key]: of for key, of in figures["conditions"].items()}
    overall = Table(
        f"{figures['n']:,} rows on {figures['photos']:,} photos, {figures['skipped']:,} skipped",
        ["shown", "accuracy %", "change", "95% interval", "verdicts changed"],
        [
            ["true sources", percent(figures["accuracy"]), "", "", ""],
            *(
                [name, percent(of["accuracy"]), *_change(of), f"{of['changed']:,}"]
                for name, of in conditions.items()
            ),
        ],
    )
    by_class = Table(
        "By gold label",
        ["shown", "gold label", "accuracy %", "change", "95% interval"],
        [
            [name, label, percent(part["accuracy"]), *_change(part)]
            for name, of in conditions.items()
            for label, part in of["per_class"].items()
        ],
        text_columns=2,
    )
    return [overall, by_class] if conditions else [overall]


def audit_report(
    name: str, figures: Mapping[str, Any], verdicts: Mapping[str, Sequence[Verdict]]
) -> "Report":
    from groundnli.reports import plots
    from groundnli.reports.html import EXAMPLES_SHOWN, Block, Card, Gallery, Plot, Report, said

    blocks: list[Block] = []
    conditions = {_NAMES[key]: of for key, of in figures["conditions"].items()}
    if conditions:
        blocks.append(
            Plot("What each change costs", plots.changes(conditions, "change in accuracy"))
        )
    blocks += audit_tables(figures)
    matrices = {"true sources": figures["confusion"]}
    matrices |= {shown: of["confusion"] for shown, of in list(conditions.items())[:1]}
    blocks.append(Plot("Confusion matrices", plots.confusion_matrices(matrices)))
    if "reliability" in figures:
        diagram = plots.reliability_diagram({"true sources": figures["reliability"]})
        blocks.append(Plot("Do the probabilities mean what they say?", diagram))
    cards: dict[bool, list[Card]] = {True: [], False: []}
    for true, foiled in zip(verdicts["true"], verdicts.get("least_similar", ()), strict=False):
        lines = Card.of(
            true.example, ("with its photo", said(true)), ("with the foil", said(foiled))
        )
        photos = [("its photo", true.example.image), ("the foil", foiled.example.image)]
        cards[true.label != foiled.label].append(Card(photos, lines.lines))
    for changed, title in {True: "the foil changed", False: "the foil left alone"}.items():
        spread = cards[changed][:: max(1, 2 * len(cards[changed]) // EXAMPLES_SHOWN)]
        blocks.append(Gallery(f"Verdicts that {title}", spread[: EXAMPLES_SHOWN // 2]))
    return Report(
        f"Does {name} use the photo?",
        figures["summary"],
        blocks,
        figures["signature"],
        names_labels=True,
    )


def _change(of: Mapping[str, Any]) -> list[str]:
    return [points(of["change"]), points_interval(of["interval"])]
