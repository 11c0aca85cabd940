"""The cleaned data set and the true/false labels that follow from a review."""

import json
import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from more_itertools import chunked

from groundnli.claims.repairing import proposed_repair
from groundnli.core.errors import GroundnliError
from groundnli.core.parts import Part
from groundnli.core.spelling import counted
from groundnli.curation.cleaning.fates import Rule
from groundnli.curation.cleaning.filtering import NoInputError, filter_input, input_for
from groundnli.curation.reviewing.intake import FIELDS
from groundnli.curation.reviewing.review import Review
from groundnli.formats.rows import table_format
from groundnli.formats.shards import root_of
from groundnli.formats.writing import OUTPUT_FORMATS, check_format, write_records
from groundnli.jobs.journal import Record
from groundnli.runtime.files import prepare_output

log = logging.getLogger(__name__)

_PHOTOS_AT_ONCE = 1000
_PARTIAL = "Only a part of the input was checked. The rest, {}, stays in as it is."
_REBUILT = (
    "The input is not at hand, so its rows were rebuilt from the results. That loses the cells' "
    "types, nesting, metadata, other binary columns, and rows that were not read or not checked."
)


def export_review(
    review: Review,
    cleaned: Path,
    labels: Path,
    *,
    force: bool = False,
    cut_off: float = 0,
    repair: bool = False,
) -> tuple[str, str | None]:
    """What was done, in words, and a warning if there is one.

    An undecided row gives no label, and stays if its support reaches the cut-off.
    """
    if len({path.resolve() for path in (cleaned, labels, review.results)}) < 3:
        raise GroundnliError("The results, the cleaned set and the labels need a file each.")
    check_format(labels)
    prepare_output(labels, overwrite=force)
    fates = Counter(_fate(row, cut_off, repair)[0] for row in review.decided_rows())
    try:
        if labels.resolve() in {part.path.resolve() for part in input_for(review.results).parts}:
            raise GroundnliError(f"{labels} is the input. Name another file.")
        rule = Rule(cut_off, repair=repair, takes_labels=True) if cut_off else None
        unchecked = filter_input(review.results, rule, cleaned, force=force).total() - fates.total()
        warning = _PARTIAL.format(counted(unchecked, "row")) if unchecked else None
    except NoInputError:
        check_format(cleaned)
        prepare_output(cleaned, overwrite=force)
        rows, layout = partial(_rows, review, cleaned), _layout(review)
        write_records(cleaned, lambda: _cleaned(rows(), layout, cut_off, repair), nested=False)
        warning = _REBUILT
    write_records(labels, lambda: _labels(_rows(review, labels, decided_only=True)))
    by_rule = (
        f" The cut-off dropped {fates['cut']:,} more, and {fates['repaired']:,} were repaired."
    )
    return (
        f"Kept {fates['keep']:,}, edited {fates['edit']:,} and dropped {fates['drop']:,}; "
        f"{fates['stays']:,} not reviewed stay in.{by_rule if cut_off else ''} "
        f"Wrote {cleaned} and {labels}."
    ), warning


def free_names(results: Path) -> tuple[Path, Path]:
    """For a cleaned set and its labels, beside the results. No file has either yet."""
    try:
        whole = root_of(input_for(results).path)
        ending = "".join(whole.name.partition(".")[1:]) if whole.is_file() else ""
    except NoInputError:
        ending = "".join(results.name.partition(".")[1:])
    stems = (f"{results.name.partition('.')[0]}-clean{f'-{n}' * (n > 1)}" for n in count(1))
    pairs = (
        (results.with_name(s + ending), labels_beside(results.with_name(s + ending))) for s in stems
    )
    return next(pair for pair in pairs if not any(map(Path.exists, pair)))


def labels_beside(cleaned: Path) -> Path:
    stem, dot, extensions = cleaned.name.partition(".")
    ending = dot + extensions if table_format(cleaned) in OUTPUT_FORMATS else ".csv"
    return cleaned.with_name(f"{stem}-labels{ending}")


def _fate(row: Record, cut_off: float, repair: bool) -> tuple[str, str | None]:
    """With the claim's wording, if it stays."""
    if row["action"]:
        return row["action"], row["text"] or row["claim"]
    if row["support"] is None or row["support"] >= cut_off:
        return "stays", row["claim"]
    text = (
        proposed_repair(row["claim"], list(map(Part.from_dict, row["parts"]))) if repair else None
    )
    return "repaired" if text else "cut", text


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


def _cleaned(
    rows: Iterator[Record], layout: dict[str, str | None], cut_off: float, repair: bool
) -> Iterator[Record]:
    for row in rows:
        fate, claim = _fate(row, cut_off, repair)
        if fate not in ("drop", "cut"):
            fields = {name: row[name] for name in FIELDS} | {"claim": claim}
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
