"""What `summarize` shows."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from groundnli.core.messages import option
from groundnli.reports.tables import Table, decimal, percent, points, points_interval

if TYPE_CHECKING:
    from groundnli.reports.html import Report

Figures = Mapping[str, Any]

_INTERVAL = "95% interval"


def conclusion(figures: Figures) -> str:
    def share(name: str) -> float:
        return float(sum(g[name] * g["rows"] for g in figures["groups"]) / figures["rows"])

    said = f"The judge finds {share('unsupported'):.1%} of {figures['rows']:,} rows unsupported."
    if share("refused"):
        said += f" That includes the {share('refused'):.1%} that are refusals."
    if figures["errors"]:
        said += f" {figures['errors']:,} more could not be judged."
    if not (true := figures.get("corrected")):
        return f"{said} It errs. For the true rate, `review` with {option('sample', 100)}."
    return (
        f"{said} By your sample of {true['labelled']:,}, {true['rate']:.1%} are really wrong "
        f"({_INTERVAL} {_between(true['interval'])})."
    )


def summary_tables(figures: Figures) -> list[Table]:
    groups, differences = figures["groups"], figures["differences"]
    tables = [
        _what_was_said(groups),
        _wrong("Facts", [g for g in groups if g["facts"]], "facts", "_facts", "facts_interval"),
        _wrong("Rows", groups, "rows", "", "interval"),
        _corrected(groups),
        _differences("facts", differences, "facts_difference", "facts_interval"),
        _differences("rows", differences, "difference", "interval"),
        _failed_words(groups),
    ]
    return [table for table in tables if table.rows]


def summary_report(name: str, figures: Figures) -> "Report":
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
    amount = "coverage" if all("coverage" in group for group in groups) else "supported_facts"
    places = {
        g["name"]: (g[amount], 1 - g.get("unsupported_facts", 1), g.get("facts_interval"))
        for g in groups
    }
    drawn = [
        Plot("Truth against how much was said", plots.truth_and_coverage(places, amount)),
        Plot("Share of rows, with 95% intervals", plots.shares(series)),
    ]
    return Report(f"Summary of {name}", conclusion(figures), [*drawn, *summary_tables(figures)])


def _what_was_said(groups: Sequence[Figures]) -> Table:
    header = ["group", "rows", "refused", "supported facts a row"]
    rows = [
        [g["name"], f"{g['rows']:,}", _percent(g["refused"]), decimal(g["supported_facts"], 1)]
        for g in groups
    ]
    notes = ["A repeat, or an absence that nobody asked about, is not counted."]
    if any("coverage" in group for group in groups):
        header.append("coverage")
        rows = [[*row, _percent(g.get("coverage"))] for row, g in zip(rows, groups, strict=True)]
        notes.append("Coverage is the share of the reference's facts that an answer states.")
    return Table("What was said", header, rows, notes)


def _wrong(title: str, groups: Sequence[Figures], count: str, ending: str, interval: str) -> Table:
    rows = [
        [
            *(g["name"], f"{g[count]:,}"),
            *(_percent(g[name + ending]) for name in ("contradicted", "cant_tell", "unsupported")),
            _between(g[interval]),
        ]
        for g in groups
    ]
    header = ["group", count, "Contradicted", "Can't tell", "unsupported", _INTERVAL]
    return Table(title, header, rows, ["Unsupported is Contradicted and Can't tell together."])


def _corrected(groups: Sequence[Figures]) -> Table:
    rows = [
        [g["name"], str(true["labelled"]), _percent(true["rate"]), _between(true["interval"])]
        for g in groups
        if (true := g.get("corrected")) and len(groups) > 1
    ]
    return Table("Corrected by your sample", ["group", "labelled", "wrong", _INTERVAL], rows)


def _differences(unit: str, pairs: Sequence[Figures], name: str, interval: str) -> Table:
    pairs = [pair for pair in pairs if name in pair]
    rows = [
        [
            *(f"{d['a']} less {d['b']}", f"{d['photos']:,}" if d["paired"] else "unpaired"),
            *(points(d[name]), points_interval(d[interval])),
        ]
        for d in pairs
    ]
    notes = [_in_words(pair, unit, pair[interval]) for pair in pairs]
    if not all(pair["paired"] for pair in pairs):
        notes.append("Unpaired groups share no photos, so their photos may explain the difference.")
    header = ["groups", "shared photos", "percentage points", _INTERVAL]
    return Table(f"Differences in unsupported {unit}", header, rows, notes)


def _in_words(pair: Figures, unit: str, interval: Sequence[float] | None) -> str:
    if not interval or interval[0] <= 0 <= interval[1]:
        return f"The difference between {pair['a']} and {pair['b']} could be chance."
    better, worse = (pair["a"], pair["b"])[:: 1 if interval[1] < 0 else -1]
    return f"The difference is real: {better} has a lower share of unsupported {unit} than {worse}."


def _failed_words(groups: Sequence[Figures]) -> Table:
    rows = [
        [g["name"], ", ".join(f"{word} ({n:,})" for word, n in g["failed_words"].items())]
        for g in groups
        if g["failed_words"]
    ]
    return Table("The words that fail most", ["group", "words (rows)"], rows, text_columns=2)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{percent(share)}%"


def _between(interval: Sequence[float] | None) -> str:
    return f"{_percent(interval[0])} to {_percent(interval[1])}" if interval else ""
