"""A report as one HTML file that needs nothing else."""

import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from groundnli.core.errors import PhotoError
from groundnli.core.examples import Example, Photo
from groundnli.core.labels import figure_for, gold_name, in_words
from groundnli.core.verdicts import Verdict
from groundnli.formats.photos import as_jpeg
from groundnli.reports.tables import Table
from groundnli.runtime.files import write_text

EXAMPLES_SHOWN = 12


@dataclass(frozen=True)
class Plot:
    title: str
    figure: Figure


@dataclass(frozen=True)
class Card:
    """An example: its photos with their captions, and named lines of text."""

    photos: Sequence[tuple[str, Photo | None]]
    lines: Sequence[tuple[str, str | None]]

    @classmethod
    def of(cls, example: Example, *lines: tuple[str, str]) -> "Card":
        gold = None if example.label is None else in_words(gold_name(example.label))
        own = [("premise", example.premise), ("claim", example.claim), ("gold label", gold)]
        return cls([(example.photo_name or "", example.image)], [*own, *lines])


@dataclass(frozen=True)
class Gallery:
    title: str
    cards: Sequence[Card]


Block = Table | Plot | Gallery


@dataclass(frozen=True)
class Report:
    title: str
    conclusion: str
    blocks: Sequence[Block]
    signature: str = ""
    names_labels: bool = False
    """Whether a cell of its tables that reads "neutral" is the label, and not a user's text."""

    def save(self, path: Path) -> None:
        write_text(path, self.html())

    def html(self) -> str:
        pages = Environment(
            loader=PackageLoader("groundnli.reports"), autoescape=True, undefined=StrictUndefined
        )
        pages.filters.update(plot_address=_plot_address, photo_address=_photo_address)
        pages.filters["worded"] = in_words if self.names_labels else str
        return pages.get_template("report.html").render(report=self)


def said(verdict: Verdict) -> str:
    if verdict.label and verdict.probabilities:
        return f"{in_words(verdict.label)} {figure_for(verdict.label, verdict.probabilities)}"
    return in_words(verdict.label or "")


def _plot_address(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=150)
    return f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"


def _photo_address(photo: Photo | None) -> str | None:
    try:
        return (
            f"data:image/jpeg;base64,{b64encode(as_jpeg(photo, 360)).decode()}" if photo else None
        )
    except PhotoError:
        return None
