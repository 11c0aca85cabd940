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
from groundnli.formats.rows import Row, as_json_value

Records = Callable[[], Iterable[Mapping[str, Any]]]

_ROWS_READ, _ROWS_WRITTEN = 32, 512


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            classes = _class_names(file.schema_arrow.metadata or {})
            rows = (row for batch in file.iter_batches(_ROWS_READ) for row in _rows(batch))
            for number, row in enumerate(rows, 1):
                yield Row(
                    number, {k: classes[k].get(v, v) if k in classes else v for k, v in row.items()}
                )
    except (pa.ArrowException, ValueError, OSError) as error:
        raise GroundnliError(f"{path} cannot be read as Parquet: {first_line(error)}") from None


def _rows(batch: pa.RecordBatch) -> Iterator[dict[str, Any]]:
    for cells in zip(*map(_cells, batch.columns), strict=True):
        yield dict(zip(batch.schema.names, cells, strict=True))


def _cells(column: pa.Array) -> list[Any]:
    """Python has no nanoseconds, and no years past 9999."""
    with suppress(ValueError, OverflowError):
        return list(column.to_pylist())
    with suppress(pa.ArrowException):
        return list(column.cast(pa.string()).to_pylist())
    return [column.slice(n, 1).to_string(skip_new_lines=True) for n in range(len(column))]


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
