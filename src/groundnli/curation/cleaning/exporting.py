"""The cleaned data set and the true/false labels that follow from a review."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from more_itertools import chunked

from groundnli.core.errors import GroundnliError
from groundnli.curation.cleaning.filtering import NoInputError, filter_input, input_for
from groundnli.curation.reviewing import FIELDS, Review
from groundnli.formats.rows import table_format
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs.journal import Record
from groundnli.runtime.files import prepare_output

log = logging.getLogger(__name__)

_PHOTOS_AT_ONCE = 1000


def export_review(review: Review, cleaned: Path, labels: Path, *, force: bool) -> Counter[str]:
    """Rows that nobody decided on stay in the cleaned set, and give no label."""
    if len({path.resolve() for path in (cleaned, labels, review.results)}) < 3:
        raise GroundnliError("The results, the cleaned set and the labels need a file each.")
    check_format(labels)
    prepare_output(labels, overwrite=force)
    try:
        if labels.resolve() in {part.path.resolve() for part in input_for(review.results).parts}:
            raise GroundnliError(f"{labels} is the input. Name another file.")
        filter_input(review.results, None, cleaned, force=force)
    except NoInputError:
        _rebuild(review, cleaned, force=force)
    write_records(labels, lambda: _labels(_rows(review, labels, decided_only=True)))
    return Counter(row["action"] or "not reviewed" for row in review.decided_rows())


def _rebuild(review: Review, cleaned: Path, *, force: bool) -> None:
    check_format(cleaned)
    prepare_output(cleaned, overwrite=force)
    log.warning(
        "The input of %s is not at hand, so its rows are rebuilt from the results. That loses the "
        "cells' types, nesting, metadata, other binary columns, and rows that could not be read.",
        review.results,
    )
    layout = _layout(review)
    write_records(cleaned, lambda: _cleaned(_rows(review, cleaned), layout), nested=False)


def _layout(review: Review) -> dict[str, str | None]:
    """The input's columns, each with the field that it held."""
    if review.facts.get("layout"):
        return dict(json.loads(review.facts["layout"]))
    log.warning("%s has no journal beside it, so its columns get the usual names.", review.results)
    filled = {name for row in review.decided_rows() for name in FIELDS if row[name]}
    return {name: name for name in FIELDS if name in filled}


def _rows(review: Review, destination: Path, *, decided_only: bool = False) -> Iterator[Record]:
    """Photos that came as bytes go back into Parquet."""
    for rows in chunked(review.decided_rows(), _PHOTOS_AT_ONCE):
        wanted = [row for row in rows if row["action"] or not decided_only]
        review.photos.expect(wanted)
        for row in wanted:
            photo = review.photos.of(row) if table_format(destination) == ".parquet" else None
            is_held = isinstance(photo, bytes)
            yield row | {"image": {"bytes": photo, "path": row["image"]}} if is_held else row


def _cleaned(rows: Iterator[Record], layout: dict[str, str | None]) -> Iterator[Record]:
    for row in rows:
        if row["action"] != "drop":
            fields = {name: row[name] for name in FIELDS} | {"claim": row["text"] or row["claim"]}
            cells = {column: fields.get(field or "") for column, field in layout.items()}
            yield cells | row["extra"]


def _labels(rows: Iterator[Record]) -> Iterator[Record]:
    """An edit gives two: the caption as it was is false, and as it is now, true."""
    for row in rows:
        name = str(row["id"] or row["number"])
        shared = {
            "id": name,
            "image": row["image"],
            "premise": row["premise"],
            "group": str(row["number"]),
        }
        if row["action"]:
            yield shared | {"claim": row["claim"], "label": str(row["action"] == "keep").lower()}
        if row["text"]:
            yield shared | {"id": f"{name}-edited", "claim": row["text"], "label": "true"}
