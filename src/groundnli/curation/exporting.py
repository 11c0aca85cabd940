"""The cleaned data set and the true/false labels that follow from a review."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.curation.reviewing import FIELDS, Review
from groundnli.formats.rows import table_format
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs.journal import Record, embedded_photos
from groundnli.jobs.runner import Destination
from groundnli.runtime.files import prepare_output

log = logging.getLogger(__name__)


def export_review(review: Review, cleaned: Path, labels: Path, *, force: bool) -> Counter[str]:
    """Rows that nobody decided on stay in the cleaned set, and give no label."""
    if len({path.resolve() for path in (cleaned, labels, review.results)}) < 3:
        raise GroundnliError("The results, the cleaned set and the labels need a file each.")
    for path in (cleaned, labels):
        check_format(path)
        prepare_output(path, overwrite=force)
    layout = _layout(review)
    write_records(cleaned, lambda: _cleaned(_rows(review, cleaned), layout), nested=False)
    write_records(labels, lambda: _labels(_rows(review, labels)))
    return Counter(row["action"] or "not reviewed" for row in review.decided_rows())


def _layout(review: Review) -> dict[str, str | None]:
    """The input's columns, each with the field that it held."""
    if "layout" in review.facts:
        return dict(json.loads(review.facts["layout"]))
    log.warning("%s has no journal beside it, so its columns get the usual names.", review.results)
    filled = {name for row in review.decided_rows() for name in FIELDS if row[name]}
    return {name: name for name in FIELDS if name in filled}


def _rows(review: Review, destination: Path) -> Iterator[Record]:
    """Photos that came as bytes go back into Parquet."""
    holds_bytes = table_format(destination) == ".parquet"
    with embedded_photos(Destination(review.results).journal if holds_bytes else None) as embedded:
        for row in review.decided_rows():
            if content := embedded(row["number"]):
                row["image"] = {"bytes": content, "path": row["image"]}
            yield row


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
