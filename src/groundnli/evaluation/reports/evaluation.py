"""What `evaluate` shows of a judge."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from groundnli.core.verdicts import Verdict
from groundnli.reports.tables import Table, percent

if TYPE_CHECKING:
    from groundnli.reports.html import Report

_FIGURES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "auroc": "AUROC",
    "pairwise": "pairwise",
    "ece": "calibration error (ECE)",
}


def evaluation_tables(figures: Mapping[str, Any]) -> list[Table]:
    tables = [
        Table(
            f"{figures['n']:,} rows, {figures['skipped']:,} skipped",
            ["figure", "value", "95% interval"],
            [
                [name, f"{figures[key]:.4f}", _interval(figures["intervals"].get(key))]
                for key, name in _FIGURES.items()
                if key in figures
            ],
        ),
        Table(
            "By class",
            ["class", "rows", "precision", "recall", "F1"],
            [
                [name, f"{of['n']:,}", *(f"{of[key]:.3f}" for key in ("precision", "recall", "f1"))]
                for name, of in figures["per_class"].items()
            ],
        ),
        Table(
            "Verdicts on each gold label",
            ["gold label", *figures["confusion"]],
            [
                [gold, *(f"{n:,}" for n in row.values())]
                for gold, row in figures["confusion"].items()
            ],
        ),
    ]
    if "spans" in figures:
        tables.append(_spans_table(figures["spans"]))
    if "tags" in figures:
        rows = [
            [tag, f"{of['n']:,}", f"{of['accuracy']:.3f}", _interval(of["interval"])]
            for tag, of in figures["tags"].items()
        ]
        tables.append(Table("By tag", ["tag", "rows", "accuracy", "95% interval"], rows))
    return tables


def evaluation_report(name: str, figures: Mapping[str, Any], errors: Sequence[Verdict]) -> "Report":
    from groundnli.reports import plots
    from groundnli.reports.html import EXAMPLES_SHOWN, Block, Card, Gallery, Plot, Report, said

    bounds = figures["intervals"]["accuracy"]
    within = f" (95% interval {percent(bounds[0])} to {percent(bounds[1])})" if bounds else ""
    commonest = max(of["n"] for of in figures["per_class"].values()) / figures["n"]
    conclusion = (
        f"{name} is right on {percent(figures['accuracy'])}% of {figures['n']:,} rows{within}. "
        f"Always giving the commonest label would score {percent(commonest)}%. "
        + figures.get("summary", "")
    ).strip()
    blocks: list[Block] = [
        Plot("Confusion matrix", plots.confusion_matrices({"": figures["confusion"]}))
    ]
    if "reliability" in figures:
        diagram = plots.reliability_diagram({"the judge": figures["reliability"]})
        blocks.append(Plot("Do the probabilities mean what they say?", diagram))
    surest = sorted(errors, key=lambda v: -max((v.probabilities or {}).values(), default=0))
    cards = [Card.of(v.example, ("verdict", said(v))) for v in surest[:EXAMPLES_SHOWN]]
    blocks += [*evaluation_tables(figures), Gallery("Some wrong verdicts", cards)]
    return Report(
        f"Evaluation of {name}", conclusion, blocks, figures["signature"], names_labels=True
    )


def _spans_table(levels: Mapping[str, Any]) -> Table:
    def cell(of: Mapping[str, Any], key: str) -> str:
        return f"{of[key]:.3f}" if key in of else ""

    return Table(
        "Against the marked spans. The AUROC leaves out what has no fact. Blind is the AUROC of "
        "the number of words checked.",
        [
            *("unit", "n", "false", "no fact", "AUROC", "95% interval", "blind"),
            *("false flagged", "true flagged"),
        ],
        [
            [
                *(name.replace("_", " "), f"{of['n']:,}", f"{of['false']:,}"),
                *(f"{of['no_fact']:,}", cell(of, "auroc"), _interval(of["intervals"].get("auroc"))),
                *(cell(of, key) for key in ("blind_auroc", "false_flagged", "true_flagged")),
            ]
            for name, of in levels.items()
        ],
    )


def _interval(bounds: Sequence[float] | None) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else ""
