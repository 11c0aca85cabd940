"""Writing records as JSON Lines, JSON, CSV, TSV or Parquet."""

import csv
import gzip
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import gold_name
from groundnli.formats.examples import FIELDS, PASSED_THROUGH
from groundnli.formats.rows import FORMULA_STARTS, column_key, table_format
from groundnli.runtime.files import replacing, write_text

Records = Iterable[Mapping[str, Any]]

OUTPUT_FORMATS = (".jsonl", ".json", ".csv", ".tsv", ".parquet")


def check_format(path: Path) -> None:
    if table_format(path) not in OUTPUT_FORMATS:
        raise GroundnliError(f"{path}: the name must end in one of {', '.join(OUTPUT_FORMATS)}.")


def json_line(record: Mapping[str, Any]) -> str:
    """In ASCII, so that no text can act on a terminal or pass for a line break."""
    return json.dumps(record)


def write_records(path: Path, records: Callable[[], Records], *, nested: bool = True) -> None:
    """Write in the format that the name tells. A table reads `records()` twice, to learn its
    columns first, and with `nested` spells the keys of inner objects with dots."""
    extension = table_format(path)
    if extension == ".parquet":
        from groundnli.formats.files.parquet import write_parquet

        with replacing(path) as draft:
            return write_parquet(draft, records)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        replacing(path) as draft,
        opener(draft, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        if extension == ".jsonl":
            file.writelines(f"{json_line(record)}\n" for record in records())
        elif extension == ".json":
            file.write("[")
            for place, record in enumerate(records()):
                file.write(f"{',' if place else ''}\n{json_line(record)}")
            file.write("\n]\n")
        else:
            write_table(
                file,
                (lambda: map(_flat, records())) if nested else records,
                "," if extension == ".csv" else "\t",
            )


def write_examples(path: Path, examples: Sequence[Example]) -> None:
    """A table that `read_examples` gives back. A TSV has no quoting, like SNLI's own."""
    rows = [_example_row(example) for example in examples]
    filled = {name for row in rows for name, cell in row.items() if cell is not None}
    columns = [name for name in {name: 0 for row in rows for name in row} if name in filled]
    if path.suffix.lower() != ".tsv":
        return write_records(
            path, lambda: ({name: row.get(name) for name in columns} for row in rows)
        )
    lines: list[list[Any]] = [columns, *([row.get(name) for name in columns] for row in rows)]
    write_text(path, "".join("\t".join(map(_bare_cell, line)) + "\n" for line in lines))


def _example_row(example: Example) -> dict[str, Any]:
    row = {
        "pair_id": example.id,
        "caption_id": example.caption_id,
        "image": example.photo_name,
        "label": None if example.label is None else gold_name(example.label),
        "premise": example.premise,
        "hypothesis": example.claim,
        "group": example.group,
    }
    taken = {column_key(name) for field in FIELDS.keys() - PASSED_THROUGH for name in FIELDS[field]}
    return row | {
        name: cell for name, cell in example.extra.items() if column_key(name) not in taken
    }


def _bare_cell(value: Any) -> str:
    return "" if value is None else re.sub(r"[\t\r\n]+", " ", str(as_cell(value)))


def write_table(file: TextIO, records: Callable[[], Records], delimiter: str) -> None:
    names = dict.fromkeys(name for record in records() for name in record)
    # The row's own columns go last, wherever they first turned up.
    columns = sorted(names, key=lambda name: name.startswith("extra."))
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(map(as_cell, columns))
    for record in records():
        writer.writerow(as_cell(record.get(column)) for column in columns)


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for name, value in record.items():
        if isinstance(value, Mapping):
            flat.update(_flat(value, f"{prefix}{name}."))
        else:
            flat[f"{prefix}{name}"] = value
    return flat


def as_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.startswith(FORMULA_STARTS) and not _is_harmless(value):
        return f"'{value}"
    return value


def _is_harmless(text: str) -> bool:
    """A negative number or a lone dash, which no spreadsheet runs."""
    return text == "-" or (text[0] == "-" and text[1:].replace(".", "", 1).isdigit())
