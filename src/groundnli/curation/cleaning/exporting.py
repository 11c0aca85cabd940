"""The cleaned data set and the true/false labels that follow from a review."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from more_itertools import chunked

from groundnli.core.messages import counted
from groundnli.curation.cleaning.filtering import (
    NoInputError,
    files_behind,
    filter_input,
    input_for,
)
from groundnli.curation.cleaning.rule import DROPPED, Rule, outcomes
from groundnli.curation.reviewing.intake import FIELDS
from groundnli.curation.reviewing.review import Review
from groundnli.formats.rows import table_format
from groundnli.formats.shards import root_of
from groundnli.formats.sources import input_of
from groundnli.formats.writing import OUTPUT_FORMATS, check_format, write_records
from groundnli.jobs.journal import Record
from groundnli.runtime.files import locked, prepare_output, refuse_overlap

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
    """Write both files. Gives what was done, in words, and a warning if there is one.

    An undecided row gives no label, and stays if its support reaches the cut-off.
    """
    refuse_overlap([cleaned, labels], files_behind(review.results))
    check_format(labels)
    rule = Rule(cut_off, repair=repair, takes_labels=True) if cut_off else None
    with locked(labels):
        prepare_output(labels, overwrite=force)
        try:
            counts = filter_input(review.results, rule, cleaned, force=force)
            unchecked = counts.total() - review.row_count()
            warning = _PARTIAL.format(counted(unchecked, "row")) if unchecked > 0 else None
        except NoInputError:
            counts, unchecked, warning = _rebuild(review, rule, cleaned, force), 0, _REBUILT
        write_records(labels, lambda: _labels(review, labels), is_data=True)
    undecided = counts["supported"] + counts["unjudged"] - max(unchecked, 0)
    kept = sum(rows for reason, rows in counts.items() if reason not in DROPPED)
    by_rule = (
        f" The cut-off dropped {counts['unsupported']:,} more, "
        f"and {counts['repaired']:,} were repaired."
    )
    return (
        f"Kept {counts['keep']:,}, edited {counts['edit']:,} and dropped {counts['drop']:,}; "
        f"{undecided:,} not reviewed stay in.{by_rule if cut_off else ''} "
        f"Wrote {counted(kept, 'row')} to {cleaned}, and the labels to {labels}."
    ), warning


def free_names(results: Path) -> tuple[Path, Path]:
    """Names beside the results that no file has yet, for a cleaned set and its labels."""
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


def exports_of(results: Path) -> dict[str, Path]:
    """The files beside the results that have a name of `free_names`."""
    pattern = re.compile(rf"{re.escape(results.name.partition('.')[0])}-clean(-\d+)?(-labels)?\..+")
    files = (file for file in results.parent.iterdir() if pattern.fullmatch(file.name))
    return {file.name: file for file in files if file.is_file() and not file.is_symlink()}


def labels_beside(cleaned: Path) -> Path:
    stem, dot, extensions = cleaned.name.partition(".")
    ending = dot + extensions if table_format(cleaned) in OUTPUT_FORMATS else ".csv"
    return cleaned.with_name(f"{stem}-labels{ending}")


def _rebuild(review: Review, rule: Rule | None, path: Path, force: bool) -> Counter[str]:
    """Write the cleaned set from the results alone, and count its rows by reason."""
    check_format(path)
    layout, decisions, counts = _layout(review), review.decisions(), Counter[str]()

    def records() -> Iterator[Record]:
        counts.clear()
        rows = _with_photos(review, review.decided_rows(), path)
        for row, (_, outcome) in zip(rows, outcomes(review.results, rule, decisions), strict=True):
            counts[outcome.reason] += 1
            if outcome.stays:
                fields = {name: row[name] for name in FIELDS}
                fields["claim"] = outcome.text or row["claim"]
                yield {name: fields.get(field or "") for name, field in layout.items()} | row[
                    "extra"
                ]

    with locked(path):
        prepare_output(path, overwrite=force)
        write_records(path, records, is_data=True)
    return counts


def _layout(review: Review) -> dict[str, str | None]:
    """The input's columns, each with the field that it held."""
    if review.facts.get("layout"):  # From the journal of version 0.1.
        return dict(json.loads(review.facts["layout"]))
    source = review.row(1).get("source")
    mapping = (source and input_of(source, review.results).settled) or {}
    filled = {name for row in review.decided_rows() for name in FIELDS if row[name]}
    names = {field: mapping.get(field, field) for field in FIELDS if field in {*filled, *mapping}}
    # A nested claim or photo gets its field's own name, since its record is gone.
    return {field if "*" in name else name: field for field, name in names.items()}


def _with_photos(review: Review, rows: Iterator[Record], output: Path) -> Iterator[Record]:
    """Photos that came as bytes go back into Parquet."""
    for chunk in chunked(rows, _PHOTOS_AT_ONCE):
        review.photos.expect(chunk)
        for row in chunk:
            photo = review.photos.of(row) if table_format(output) == ".parquet" else None
            is_held = isinstance(photo, bytes)
            yield row | {"image": {"bytes": photo, "path": row["image"]}} if is_held else row


def _labels(review: Review, output: Path) -> Iterator[Record]:
    """A label for each decision, and two for an edit: false as it was, and true as it is now.

    A row that could not be judged is never false: it may be dropped for its missing photo.
    """
    for row in _with_photos(review, (r for r in review.decided_rows() if r["action"]), output):
        name = str(row["id"] or row["number"])
        shared = {"id": name, "image": row["image"], "premise": row["premise"]}
        shared |= {"question": row["question"]} if row.get("question") else {}
        shared["group"] = str(row["number"])
        if row["claim"] and (row["action"] == "keep" or not row["error"]):
            yield shared | {"claim": row["claim"], "label": str(row["action"] == "keep").lower()}
        if row["action"] == "edit":
            yield shared | {"id": f"{name}-edited", "claim": row["text"], "label": "true"}
