"""What `study analyze` shows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from more_itertools import first

from groundnli.reports import plots
from groundnli.reports.html import Block, Plot, Report
from groundnli.reports.tables import Table, decimal, p_value, percent
from groundnli.research.studies.responses import SCALE

_COEFFICIENTS = {
    "scott_pi": "Scott's pi",
    "cohen_kappa": "Cohen's kappa",
    "krippendorff_alpha": "Krippendorff's alpha (Jaccard distance)",
}


def study_tables(figures: Mapping[str, Any]) -> list[Table]:
    by_kind = {"rating": _rating, "tagging": _tagging, "mismatch": _mismatch}
    *tables, last = by_kind[figures["kind"]](figures)
    return [*tables, replace(last, notes=[*last.notes, *figures["notes"]])]


def study_report(name: str, figures: Mapping[str, Any]) -> Report:
    blocks: list[Block] = [*study_tables(figures)]
    conclusion = figures["summary"]
    if figures.get("conditions"):
        blocks.insert(0, Plot("Answers by condition", plots.answer_shares(figures["conditions"])))
        if overall := figures["overall"]:
            finding = (
                "The conditions differ"
                if overall["p"] < 0.05
                else "No evidence that the conditions differ"
            )
            conclusion = f"{finding} (p {p_value(overall['p'])}). {conclusion}"
    return Report(
        f"The {figures['kind']} study {name}",
        conclusion,
        blocks,
        names_labels=figures["kind"] == "mismatch",
    )


def _rating(figures: Mapping[str, Any]) -> list[Table]:
    conditions = figures["conditions"]
    answers = Table(
        "Answers, %",
        ["condition", "answers", *next(iter(conditions.values()), [])],
        [
            [name, f"{total:,}", *(percent(count / total) for count in counts.values())]
            for name, counts in conditions.items()
            for total in [sum(counts.values())]
        ],
    )
    notes = []
    if overall := figures["overall"]:
        notes.append(
            f"Overall effect of condition: chi-square({overall['df']}) = "
            f"{overall['chi_square']:.2f}, "
            f"p {p_value(overall['p'])}, from {overall['formula']}."
        )
    rows = [
        [of["a"], of["b"], decimal(of["estimate"], 2), decimal(of["z"], 2), p_value(of["p"])]
        for of in figures["contrasts"]
    ]
    title = f'Log-odds of "{first(answers.header[2:], SCALE[0])}": a less b'
    return [answers, Table(title, ["a", "b", "estimate", "z", "p"], rows, notes, text_columns=2)]


def _tagging(figures: Mapping[str, Any]) -> list[Table]:
    counts = [[tag, f"{count:,}"] for tag, count in figures["chosen"].items()]
    rows = [[name, decimal(figures["agreement"][key])] for key, name in _COEFFICIENTS.items()]
    return [Table("Tags", ["tag", "times chosen"], counts), Table("Agreement", ["", "value"], rows)]


def _mismatch(figures: Mapping[str, Any]) -> list[Table]:
    shares = ("photo_changed", "mislabelled", "raw_agreement")
    rows = [
        [name, f"{of['items']:,}", *(percent(of[key]) for key in shares)]
        for name, of in (figures["per_class"] | {"overall": figures["overall"]}).items()
    ]
    header = ["gold label", "items", "the photo changed it", "mislabelled", "raw agreement"]
    return [Table("Shares of the answers, %", header, rows)]
