"""Reading and writing Parquet, with photos as bytes where Hugging Face data sets have them so."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
from more_itertools import chunked
from pyarrow import parquet

from groundnli.core.errors import GroundnliError, first_line
from groundnli.formats.rows import Row

Records = Callable[[], Iterable[Mapping[str, Any]]]

_ROWS_READ, _ROWS_WRITTEN = 32, 512


def read_parquet(path: Path) -> Iterator[Row]:
    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            classes = _class_names(file.schema_arrow.metadata or {})
            rows = (row for batch in file.iter_batches(_ROWS_READ) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield Row(
                    number, {k: classes[k].get(v, v) if k in classes else v for k, v in row.items()}
                )
    except (pa.ArrowException, ValueError, OSError) as error:
        raise GroundnliError(f"{path} cannot be read as Parquet: {first_line(error)}") from None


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
    extra = record.get("extra", {})
    texts = {k: v if isinstance(v, str | None) else json.dumps(v) for k, v in extra.items()}
    plain = json.dumps({**record, "extra": texts or None}, ensure_ascii=False)
    return dict(json.loads(plain.encode(errors="replace")))


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, dict[int, str]]:
    """A Hugging Face data set says in the file what its numbered labels mean."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
