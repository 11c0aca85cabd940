"""What `compare` and `crossval` show."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from groundnli.core.verdicts import Verdict
from groundnli.reports.tables import Table, p_value, percent, points, points_interval

if TYPE_CHECKING:
    from groundnli.reports.html import Report


def comparison_tables(figures: Mapping[str, Any]) -> list[Table]:
    def cells(name: str, of: Mapping[str, Any]) -> list[str]:
        sides = [percent(of["a"], 2), percent(of["b"], 2)]
        return [name, f"{of['n']:,}", *sides, points(of["change"]), points_interval(of["interval"])]

    header = ["rows", "A %", "B %", "B - A", "95% interval"]
    only = figures["only_right"]
    tables = [
        Table(
            "Accuracy, and the p of two tests",
            ["", *header, "McNemar", "bootstrap"],
            [
                [*cells(name, of), p_value(of["mcnemar_p"]), p_value(of["bootstrap_p"])]
                for name, of in _groups(figures).items()
            ],
            [
                *(f"{side.upper()}: {', '.join(figures[side]['names'])}" for side in "ab"),
                f"Only A is right on {len(only['a']):,} rows, and only B on {len(only['b']):,}.",
            ],
        )
    ]
    if figures["tags"]:
        rows = [
            [*cells(tag, of), p_value(of["holm_p"]) + " *" * of["significant"]]
            for tag, of in figures["tags"].items()
        ]
        note = "A star marks p < 0.05 after Holm's correction over the tags."
        tables.append(Table("Accuracy by tag", ["tag", *header, "Holm p"], rows, [note]))
    return tables


def comparison_report(
    figures: Mapping[str, Any], only_right: Mapping[str, Sequence[Mapping[str, Sequence[Verdict]]]]
) -> "Report":
    from groundnli.reports import plots
    from groundnli.reports.html import EXAMPLES_SHOWN, Block, Card, Gallery, Plot, Report, said

    matrices = {f"{side.upper()} (mean of its runs)": figures[side]["confusion"] for side in "ab"}
    blocks: list[Block] = [
        Plot("Where they differ", plots.changes(_groups(figures) | figures["tags"], "B - A")),
        *comparison_tables(figures),
        Plot("Confusion matrices", plots.confusion_matrices(matrices)),
    ]
    if curves := {
        s.upper(): figures[s]["reliability"] for s in "ab" if "reliability" in figures[s]
    }:
        title = "Do the probabilities mean what they say? (each side's first run)"
        blocks.append(Plot(title, plots.reliability_diagram(curves)))
    for side, rows in only_right.items():
        cards = [
            Card.of(row["a"][0].example, *((s.upper(), ", ".join(map(said, row[s]))) for s in "ab"))
            for row in rows[: EXAMPLES_SHOWN // 2]
        ]
        blocks.append(Gallery(f"Only {side.upper()} is right", cards))
    names = {
        side: ", ".join(PurePath(name).name for name in figures[side]["names"]) for side in "ab"
    }
    title = f"A ({names['a']}) against B ({names['b']})"
    return Report(title, figures["summary"], blocks, figures["signature"], names_labels=True)


def crossval_tables(figures: Mapping[str, Any]) -> list[Table]:
    folds = [
        [str(n), f"{fold['train_pairs']:,}", percent(fold["a"], 2), percent(fold["b"], 2)]
        for n, fold in enumerate(figures["folds"], 1)
    ]
    means = ["mean", "", percent(figures["a"]["accuracy"], 2), percent(figures["b"]["accuracy"], 2)]
    header = ["fold", "training pairs", *(f"{figures[side]['recipe']} %" for side in "ab")]
    return [Table("Test accuracy", header, [*folds, means], [t_test_sentence(figures)])]


def t_test_sentence(test: Mapping[str, Any]) -> str:
    if test["t"] is None:
        return "The difference is the same in every fold, so there is no t."
    return (
        f"Paired t = {test['t']:.2f} (p {p_value(test['p'])}). Corrected for shared training data: "
        f"t = {test['corrected_t']:.2f} (p {p_value(test['corrected_p'])})."
    )


def _groups(figures: Mapping[str, Any]) -> dict[str, Any]:
    hard = {"hard set": figures["hard"]} if figures["hard"] else {}
    return {"overall": figures["overall"], **hard, **figures["per_class"]}
