"""Reading Parquet, with photos as bytes where Hugging Face data sets have them so."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from groundnli.core.errors import GroundnliError, first_line
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.rows import Row

_ROWS_READ, _BYTES_READ = 256, 8_000_000


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            classes = _class_names(file.schema_arrow.metadata or {})
            batches = file.iter_batches(rows_a_batch(file.metadata), use_threads=False)
            rows = (row for batch in batches for row in _rows(batch, classes))
            for number, row in enumerate(rows, 1):
                yield Row(number, row)
    except (pa.ArrowException, ValueError, OSError) as error:
        raise GroundnliError(f"{path} cannot be read as Parquet: {first_line(error)}") from None


def has_column(path: Path, dotted_name: str) -> bool:
    with suppress(pa.ArrowException, OSError), parquet.ParquetFile(path) as file:
        return any(column.path == dotted_name for column in file.schema)
    return False


def map_json(cell: Any, kind: pa.DataType, convert: Callable[[Any], Any]) -> Any:
    """The cell with `convert` applied to each value of Arrow's JSON type, at any depth."""
    if cell is None:
        return None
    if getattr(kind, "extension_name", None) == "arrow.json":
        return convert(cell)
    if pa.types.is_struct(kind):
        return {field.name: map_json(cell.get(field.name), field.type, convert) for field in kind}
    if hasattr(kind, "value_field"):  # Any kind of list.
        return [map_json(item, kind.value_type, convert) for item in cell]
    return cell


def rows_a_batch(metadata: parquet.FileMetaData) -> int:
    """Many for speed, but few where rows hold photos."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = max((g.total_byte_size // max(g.num_rows, 1) for g in groups), default=0)
    return int(max(1, min(_ROWS_READ, _BYTES_READ // (row_bytes + 1))))


def _rows(
    batch: pa.RecordBatch, classes: Mapping[str, Mapping[int, str]]
) -> Iterator[dict[str, Any]]:
    names, columns = batch.schema.names, []
    for name, column in zip(names, batch.columns, strict=True):
        cells = _cells(column)
        if name in classes:
            cells = [classes[name].get(cell, cell) for cell in cells]
        elif "arrow.json" in str(column.type):  # Hugging Face's `Json`
            cells = [map_json(cell, column.type, _decoded) for cell in cells]
        columns.append(cells)
    return (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))


def _decoded(text: str) -> Any:
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        return text


def _cells(column: pa.Array) -> list[Any]:
    """A value that Python cannot hold, such as a year past 9999, is given as text."""
    with suppress(ValueError, OverflowError):
        return list(column.to_pylist())
    if len(column) > 1:
        return [cell for n in range(len(column)) for cell in _cells(column.slice(n, 1))]
    with suppress(pa.ArrowException):
        return list(column.cast(pa.string()).to_pylist())
    return [column.to_string(skip_new_lines=True)]


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, dict[int, str]]:
    """A Hugging Face data set says in the file what its numbered labels mean."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
