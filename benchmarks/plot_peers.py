"""Draws docs/peers.png from the table of methods in docs/results.md.

python benchmarks/plot_peers.py
"""

from itertools import takewhile
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

DOCS = Path(__file__).parents[1] / "docs"


def methods():
    table = "| method |" + (DOCS / "results.md").read_text().partition("| method |")[2]
    lines = takewhile(bool, table.splitlines())
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def main():
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for row in methods():
        point = float(row["claims a second"].split()[0]), float(row["AUROC"].split()[0])
        ours = row["method"].startswith("`")
        axes.plot(*point, "o", color="tab:blue" if ours else "grey")
        name = row["method"].strip("`").partition(" (")[0]
        axes.annotate(
            name,
            point,
            xytext=(0, -15 if name == "balanced" else 7),
            textcoords="offset points",
            ha="center",
        )
    axes.set(xscale="log", xlabel="claims a second, at 3 a photo", ylabel="SugarCrepe AUROC")
    axes.set_xticks([0.5, 1, 2, 5])
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "peers.png", dpi=110)


if __name__ == "__main__":
    main()
