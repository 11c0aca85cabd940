"""Plots. Each function gives a figure, with no window and no global state."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from groundnli.core.labels import in_words
from groundnli.runtime.files import replacing

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"


def save_plot(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=130)


def panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def learning_curve(history: Sequence[Mapping[str, float]], best_epoch: int) -> Figure:
    figure, (loss, accuracy) = panels(2, 8, 3.2)
    column = {key: [epoch[key] for epoch in history] for key in history[0]}
    loss.plot(column["epoch"], column["train_loss"], "o-", color=ORANGE, label="train")
    loss.plot(column["epoch"], column["dev_loss"], "o-", color=BLUE, label="dev")
    accuracy.plot(column["epoch"], column["dev_accuracy"], "o-", color=BLUE)
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    for panel, name in ((loss, "cross entropy"), (accuracy, "dev accuracy")):
        panel.axvline(best_epoch, color=GREY, linestyle=":", label="kept")
        panel.set(xlabel="epoch", ylabel=name)
        panel.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    loss.legend(frameon=False)
    return figure


def sentence_lengths(counts: Mapping[str, Mapping[int, int]]) -> Figure:
    """counts: for premises and for hypotheses, how many have each length."""
    figure, (panel,) = panels(1, 6.5, 3.4)
    for (name, by_length), colour in zip(counts.items(), (BLUE, ORANGE), strict=True):
        panel.bar(list(by_length), list(by_length.values()), 1, color=colour, alpha=0.6, label=name)
    panel.set(xlabel="length in tokens", ylabel="pairs")
    panel.legend(frameon=False)
    return figure


def confusion_matrices(matrices: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Figure:
    """For each title, the counts by gold label and verdict. Shade is the share of a row."""
    figure, axes = panels(len(matrices), 4.3 * len(matrices), 3.5)
    for panel, (title, matrix) in zip(axes, matrices.items(), strict=True):
        counts = np.array([list(row.values()) for row in matrix.values()])
        shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            share = shares[row, column]
            colour = "white" if share > 0.6 else "black"
            text = f"{count:,.0f}\n{share:.0%}"
            panel.text(column, row, text, ha="center", va="center", color=colour)
        panel.set_xticks(range(len(matrix)), list(map(in_words, matrix)), fontsize=9)
        panel.set_yticks(range(len(matrix)), list(map(in_words, matrix)), fontsize=9)
        panel.set(xlabel="verdict", ylabel="gold label")
        panel.set_title(title, parse_math=False, fontsize=10)
    return figure


def reliability_diagram(curves: Mapping[str, Sequence[Mapping[str, float]]]) -> Figure:
    figure, (panel,) = panels(1, 4.6, 4)
    panel.plot([0, 1], [0, 1], ":", color=GREY, label="perfectly calibrated")
    for (name, bins), colour in zip(curves.items(), (BLUE, ORANGE), strict=False):
        x, y, n = (np.array([b[key] for b in bins]) for key in ("confidence", "accuracy", "n"))
        panel.plot(x, y, color=colour, label=name)
        panel.scatter(x, y, 10 + 250 * n / n.sum(), color=colour)
    panel.set(xlabel="probability of the verdict (area: rows)", ylabel="share that is right")
    panel.legend(frameon=False)
    return figure


def changes(rows: Mapping[str, Mapping[str, Any]], meaning: str) -> Figure:
    """Each row's `change` in accuracy, with its `interval`."""
    figure, (panel,) = panels(1, 7.5, 0.9 + 0.32 * len(rows))
    for place, row in enumerate(rows.values()):
        low, high = row["interval"] or (row["change"], row["change"])
        colour = BLUE if low > 0 or high < 0 else GREY
        panel.plot([100 * low, 100 * high], [place, place], color=colour)
        panel.plot(100 * row["change"], place, "o", color=colour)
    panel.axvline(0, color="black", linewidth=0.8)
    panel.set_yticks(range(len(rows)), list(map(in_words, rows)), parse_math=False)
    panel.set(xlabel=f"{meaning}, in points, with 95% interval", ylim=(len(rows) - 0.5, -0.5))
    return figure


def shares(series: Mapping[str, Mapping[str, tuple[float, Sequence[float] | None]]]) -> Figure:
    """series: for each of two measures, each group's share and its interval."""
    names = list(next(iter(series.values())))
    figure, (panel,) = panels(1, 7.5, 1.3 + 0.45 * len(names))
    drawn = [(measure, groups) for measure, groups in series.items() if groups]
    for turn, ((measure, groups), colour) in enumerate(zip(drawn, (BLUE, ORANGE), strict=False)):
        places = [names.index(name) + 0.25 * turn - 0.125 * (len(drawn) - 1) for name in groups]
        lows, highs = zip(
            *(bounds or (share, share) for share, bounds in groups.values()), strict=True
        )
        panel.hlines(places, lows, highs, color=colour)
        panel.plot(
            [share for share, _ in groups.values()], places, "o", color=colour, label=measure
        )
    panel.set_yticks(range(len(names)), list(map(_short, names)), parse_math=False)
    panel.set(xlim=(0, None), ylim=(len(names) - 0.5, -0.5))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def truth_and_coverage(
    groups: Mapping[str, tuple[float, float, Sequence[float] | None]], amount: str
) -> Figure:
    """groups: how much each said, its share of supported facts, and the interval of the rest."""
    figure, (panel,) = panels(1, 7.5, 4)
    for name, (said, true, interval) in groups.items():
        if interval:
            panel.vlines(said, 1 - interval[1], 1 - interval[0], color=BLUE, alpha=0.5)
        panel.plot(said, true, "o", color=BLUE, clip_on=False)
        offset: dict[str, Any] = {"xytext": (6, 4), "textcoords": "offset points"}
        panel.annotate(_short(name), (said, true), parse_math=False, **offset)
    panel.set(ylabel="facts that are supported, with 95% interval", ylim=(0, 1.05))
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    if amount == "coverage":
        panel.set(xlabel="coverage of the reference", xlim=(0, 1.1))
        panel.xaxis.set_major_formatter(PercentFormatter(1))
    else:
        most = max(said for said, _, _ in groups.values())
        panel.set(xlabel="distinct supported facts a row", xlim=(0, 1.25 * most or 1))
    return figure


def _short(name: str) -> str:
    return (name if name.isprintable() else ascii(name)[1:-1])[:40]


def support_histogram(counts: Mapping[str, Sequence[int]]) -> Figure:
    """counts: for each label, its rows in each equal step of support from 0 to 1."""
    figure, (panel,) = panels(1, 7.5, 2.8)
    below = np.zeros(steps := len(next(iter(counts.values()))))
    for (label, own), colour in zip(counts.items(), (BLUE, GREY, ORANGE), strict=True):
        places = (np.arange(steps) + 0.5) / steps
        panel.bar(places, own, 0.92 / steps, below, color=colour, label=in_words(label))
        below = below + own
    panel.set(xlabel="support", ylabel="rows", xlim=(0, 1))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def dice_and_cider(points: Sequence[Sequence[float]]) -> Figure:
    figure, (histogram, scatter) = panels(2, 8, 3.2)
    overlaps, ciders = zip(*points, strict=True)
    histogram.hist(overlaps, np.linspace(0, 1, 21).tolist(), color=BLUE)
    scatter.scatter(overlaps, ciders, 8, color=BLUE, alpha=0.35, linewidths=0)
    for panel, name in ((histogram, "pairs"), (scatter, "CIDEr")):
        panel.axvline(0.3, color=GREY, linestyle=":")
        panel.set(xlabel="Dice", ylabel=name)
    return figure


def answer_shares(conditions: Mapping[str, Mapping[str, int]]) -> Figure:
    figure, (panel,) = panels(1, 7, 3.4)
    counts = np.array([list(answers.values()) for answers in conditions.values()])
    shares, places = counts / counts.sum(axis=1, keepdims=True), np.arange(len(conditions))
    answers = list(next(iter(conditions.values())))
    colours, width = (
        cycle((BLUE, "#56b4e9", GREY, ORANGE, "#009e73", "#cc79a7")),
        0.8 / len(answers),
    )
    for n, (answer, colour) in enumerate(zip(answers, colours, strict=False)):
        middles = places + width * (n + 0.5) - 0.4
        panel.bar(
            middles, shares[:, n], 0.95 * width, color=colour, label=answer.replace("$", r"\$")
        )
    panel.set_xticks(places, list(conditions), parse_math=False)
    panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panel.set(ylabel="answers")
    figure.legend(frameon=False, loc="outside right upper")
    return figure
