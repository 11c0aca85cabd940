"""Writing records as JSON Lines, JSON, CSV, TSV or Parquet."""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import gold_name
from groundnli.formats.examples import FIELDS, PASSED_THROUGH
from groundnli.formats.rows import FORMULA, column_key, table_format
from groundnli.runtime.files import replacing, write_text

Records = Iterable[Mapping[str, Any]]

OUTPUT_FORMATS = (".jsonl", ".json", ".csv", ".tsv", ".parquet")
DELIMITERS = {".csv": ",", ".tsv": "\t"}

_NUMBER = re.compile(r"-\d*\.?\d*")
"""A negative number or a lone dash, which no spreadsheet runs."""
_LIVE_FORMULA = re.compile(
    r"""[\t\r]* (?:
        = [^(]* \(                                          # a call
      | = [\s\dA-Z$.:+\-*/^&%]+ $                           # arithmetic
      | [+\-@] (?: .* [=+\-*/&^@(,;<>] )? \s* [a-zA-Z_][\w.]* \(  # a call after a sign
      | [=+\-@] [^|]* \| [^!|]* !                           # another program, by DDE
    )""",
    re.VERBOSE | re.DOTALL,
)


def check_format(path: Path) -> None:
    if table_format(path) not in OUTPUT_FORMATS:
        raise GroundnliError(f"{path}: the name must end in one of {', '.join(OUTPUT_FORMATS)}.")


def json_line(record: Mapping[str, Any]) -> str:
    """In ASCII, so that no text can act on a terminal or pass for a line break."""
    return json.dumps(record)


def write_records(path: Path, records: Callable[[], Records], *, is_data: bool = False) -> None:
    """Write in the format that the name tells. A table reads `records()` twice, for its columns.

    In CSV and TSV, results and reports spell inner keys with dots, and have an apostrophe before
    all that starts like a formula. A data set (`is_data`) is read by programs, which would take
    that for text, so it has one only before a live formula.
    """
    with replacing(path) as draft:
        write_draft(draft, records, is_data=is_data)


def write_draft(path: Path, records: Callable[[], Records], *, is_data: bool) -> None:
    """`write_records`, straight to `path`."""
    extension = table_format(path)
    if extension == ".parquet":
        from groundnli.formats.parquet_writing import write_parquet

        return write_parquet(path, records)
    with (
        open_binary(path, "wb") as raw,
        io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="") as file,
    ):
        if extension == ".jsonl":
            file.writelines(f"{json_line(record)}\n" for record in records())
        elif extension == ".json":
            file.write("[")
            for place, record in enumerate(records()):
                file.write(f"{',' if place else ''}\n{json_line(record)}")
            file.write("\n]\n")
        elif is_data:
            write_table(file, records, DELIMITERS[extension], _data_cell)
        else:
            write_table(file, lambda: map(_flat, records()), DELIMITERS[extension])


@contextmanager
def open_binary(path: Path, mode: Literal["rb", "wb"]) -> Iterator[Any]:
    """Through gzip if the name says so. Its header gets no name, which would be the draft's."""
    with path.open(mode) as file:
        is_packed = path.suffix.lower() in (".gz", ".tgz")
        with gzip.GzipFile("", mode, fileobj=file) if is_packed else file as opened:
            yield opened


def write_examples(path: Path, examples: Sequence[Example]) -> None:
    """A table that `read_examples` gives back. A TSV has no quoting, like SNLI's own."""
    rows = [_example_row(example) for example in examples]
    filled = {name for row in rows for name, cell in row.items() if cell is not None}
    columns = [name for name in {name: 0 for row in rows for name in row} if name in filled]
    if path.suffix.lower() != ".tsv":
        return write_records(
            path, lambda: ({name: row.get(name) for name in columns} for row in rows), is_data=True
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
    return "" if value is None else re.sub(r"[\t\r\n]+", " ", str(_data_cell(value)))


def escaped(value: Any) -> Any:
    """A table's cell that no spreadsheet takes for a formula. `read_results` undoes it."""
    is_formula = isinstance(value, str) and FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else plain_cell(value)


def plain_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def is_live_formula(value: Any) -> bool:
    """True of "=1+1" and "@SUM(A1)", but not of "- A dog." or "@bob", which compute nothing."""
    return isinstance(value, str) and bool(_LIVE_FORMULA.match(value))


def _data_cell(value: Any) -> Any:
    return f"'{value}" if is_live_formula(value) else plain_cell(value)


def write_table(
    file: TextIO,
    records: Callable[[], Records],
    delimiter: str,
    as_cell: Callable[[Any], Any] = escaped,
) -> None:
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
