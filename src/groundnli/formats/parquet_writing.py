"""Writing Python records as Parquet."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from more_itertools import constrained_batches
from pyarrow import parquet

from groundnli.core.examples import well_formed
from groundnli.formats.rows import as_json_value

Record = Mapping[str, Any]

_ROWS_A_GROUP, _BYTES_A_GROUP = 512, 32_000_000


def write_parquet(path: Path, records: Callable[[], Iterable[Record]]) -> None:
    """A column whose values fit no one type is stored as JSON, and the others keep their types."""
    types: dict[str, pa.DataType] = {}
    for chunk in _chunks(records()):
        for name in dict.fromkeys(name for record in chunk for name in record):
            types[name] = _widened(types.get(name, pa.null()), _values(chunk, name))
    for name, kind in types.items():
        if "struct<>" in str(kind):  # Parquet has no empty object.
            types[name] = pa.json_()
    schema = pa.schema([(well_formed(name), kind) for name, kind in types.items()])
    with parquet.ParquetWriter(path, schema) as writer:
        for chunk in _chunks(records()):
            columns = [_column(_values(chunk, name), kind) for name, kind in types.items()]
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))


def _chunks(records: Iterable[Record]) -> Iterator[Sequence[Record]]:
    return constrained_batches(records, _BYTES_A_GROUP, _ROWS_A_GROUP, _photo_bytes, strict=False)


def _photo_bytes(record: Any) -> int:
    cells = (cell.get("bytes") if type(cell) is dict else cell for cell in record.values())
    return sum(len(cell) for cell in cells if type(cell) is bytes)


def _values(chunk: Sequence[Record], name: str) -> list[Any]:
    cells = (record.get(name) for record in chunk)
    return [well_formed(cell) if type(cell) is str else cell for cell in cells]


def _widened(known: pa.DataType, values: list[Any]) -> pa.DataType:
    """The type that holds both `values` and those before them."""
    try:
        schemas = [pa.schema([("", kind)]) for kind in (known, pa.array(values).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.json_()


def _column(values: list[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.json_():
        values = [None if v is None else json.dumps(v, default=as_json_value) for v in values]
    return pa.array(values, kind)
