"""Reading and writing Parquet, with photos as bytes where Hugging Face data sets have them so."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from more_itertools import chunked
from pyarrow import parquet

from groundnli.core.errors import GroundnliError, first_line
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.rows import Row, as_json_value

Records = Callable[[], Iterable[Mapping[str, Any]]]

_ROWS_READ, _BYTES_READ = 32, 8_000_000
_ROWS_WRITTEN = 512


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            classes = _class_names(file.schema_arrow.metadata or {})
            batches = file.iter_batches(_rows_a_batch(file.metadata))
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


def _rows_a_batch(metadata: parquet.FileMetaData) -> int:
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


def write_parquet(path: Path, records: Records) -> None:
    try:
        _write(path, records)
    except (pa.ArrowException, OverflowError, UnicodeError):
        # A column has one type, and a user's own JSON may mix them.
        _write(path, lambda: map(_with_plain_extra, records()))


def _write(path: Path, records: Records) -> None:
    schema = pa.schema([])
    for chunk in chunked(records(), _ROWS_WRITTEN):
        schema = pa.unify_schemas(
            [schema, pa.schema(pa.infer_type(chunk))], promote_options="permissive"
        )
    with parquet.ParquetWriter(path, schema) as writer:
        for chunk in chunked(records(), _ROWS_WRITTEN):
            writer.write_table(pa.Table.from_pylist(chunk, schema))


def _with_plain_extra(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Where the record is a user's own, and no result, all of it is extra."""
    is_result = record.keys() & {"extra", "probabilities", "error"}
    extra = as_json_value(record.get("extra", {}) if is_result else record)
    texts = {k: v if isinstance(v, str | None) else json.dumps(v) for k, v in extra.items()}
    own = {**record, "extra": texts or None} if is_result else texts
    plain = json.dumps(as_json_value(own), ensure_ascii=False)
    return dict(json.loads(plain.encode(errors="replace")))


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, dict[int, str]]:
    """A Hugging Face data set says in the file what its numbered labels mean."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
