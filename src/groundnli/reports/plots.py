"""Plots. Each function gives a figure, with no window and no global state."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from groundnli.core.files import replacing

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
