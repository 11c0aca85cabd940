"""What `summarize` shows."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from groundnli.core.messages import option
from groundnli.reports.tables import Table, percent, points, points_interval

if TYPE_CHECKING:
    from groundnli.reports.html import Report


def conclusion(figures: Mapping[str, Any]) -> str:
    flagged = sum(group["unsupported"] * group["rows"] for group in figures["groups"])
    said = (
        f"The judge finds {flagged / figures['rows']:.1%} of {figures['rows']:,} rows unsupported."
    )
    if figures["errors"]:
        said += f" {figures['errors']:,} more could not be judged."
    if not (true := figures.get("corrected")):
        return f"{said} It errs. For the true rate, `review` with {option('sample', 100)}."
    return (
        f"{said} By your sample of {true['labelled']:,}, {true['rate']:.1%} are really wrong "
        f"(95% interval {_between(true['interval'])}%)."
    )


def summary_tables(figures: Mapping[str, Any]) -> list[Table]:
    groups = figures["groups"]
    header = ["group", "rows", "unsupported", "95% interval"]
    rows = [[g["name"], f"{g['rows']:,}", *_share(g["unsupported"], g["interval"])] for g in groups]
    tables = [Table("Rows, in percent", header, rows)]
    if true := [
        (g["name"], g["corrected"]) for g in groups if "corrected" in g and len(groups) > 1
    ]:
        rows = [
            [name, str(of["labelled"]), *_share(of["rate"], of["interval"])] for name, of in true
        ]
        tables.append(
            Table("Corrected by your sample", ["group", "labelled", "wrong", header[3]], rows)
        )
    if rows := [
        [g["name"], f"{g['facts']:,}", *_share(g["unsupported_facts"], g["facts_interval"])]
        for g in groups
        if g["facts"]
    ]:
        tables.append(Table("Facts, in percent", ["group", "facts", *header[2:]], rows))
    if rows := [
        [
            *(f"{d['a']} less {d['b']}", f"{d['photos']:,}" if d["paired"] else "unpaired"),
            *(points(d["difference"]), points_interval(d["interval"])),
        ]
        for d in figures["differences"]
    ]:
        header = ["groups", "shared photos", "points", header[3]]
        tables.append(Table("Differences in unsupported rows", header, rows))
    if rows := [
        [g["name"], ", ".join(f"{word} ({n:,})" for word, n in g["failed_words"].items())]
        for g in groups
        if g["failed_words"]
    ]:
        tables.append(
            Table("The words that fail most", ["group", "words (rows)"], rows, text_columns=2)
        )
    return tables


def summary_report(name: str, figures: Mapping[str, Any]) -> "Report":
    from groundnli.reports import plots
    from groundnli.reports.html import Plot, Report

    groups = figures["groups"]
    series = {
        "unsupported, says the judge": {
            g["name"]: (g["unsupported"], g["interval"]) for g in groups
        },
        "wrong, corrected by your sample": {
            g["name"]: (true["rate"], true["interval"])
            for g in groups
            if (true := g.get("corrected"))
        },
    }
    plot = Plot("Share of rows, with 95% intervals", plots.shares(series))
    return Report(f"Summary of {name}", conclusion(figures), [plot, *summary_tables(figures)])


def _share(rate: float, interval: Sequence[float] | None) -> list[str]:
    return [percent(rate), _between(interval)]


def _between(interval: Sequence[float] | None) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}" if interval else ""
