"""Copying Parquet, with its schema and metadata."""

from pathlib import Path

import pyarrow as pa
from more_itertools import constrained_batches, take
from pyarrow import parquet

from groundnli.formats.copying.changes import SCORE_COLUMNS, Change, Changes

_ROWS_READ = 256
_BYTES_A_GROUP = 64_000_000
_SCORE_TYPES = (pa.string(), pa.float64(), pa.string())


def copy_parquet(path: Path, target: Path, changes: Changes) -> None:
    with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as source:
        schema = source.schema_arrow
        for name, kind in zip(SCORE_COLUMNS, _SCORE_TYPES, strict=True):
            if changes.has_scores and name not in schema.names:
                schema = schema.append(pa.field(name, kind))
        batches = (
            _changed(batch, take(len(batch), changes), schema)
            for batch in source.iter_batches(_ROWS_READ)
        )
        with parquet.ParquetWriter(target, schema, compression=_compression(source)) as writer:
            for group in constrained_batches(
                batches, _BYTES_A_GROUP, get_len=lambda batch: batch.nbytes, strict=False
            ):
                writer.write_table(pa.Table.from_batches(group, schema))


def _changed(batch: pa.RecordBatch, changes: list[Change], schema: pa.Schema) -> pa.RecordBatch:
    """A column with no new content never leaves Arrow, so none of its values can change."""
    columns = [
        *batch.columns,
        *(pa.nulls(len(batch), f.type) for f in list(schema)[batch.num_columns :]),
    ]
    contents = [{**change.cells, **change.scores} for change in changes]
    for name in {name for own in contents for name in own}:
        place = schema.names.index(name)
        pairs = zip(contents, columns[place].to_pylist(), strict=True)
        columns[place] = pa.array([own.get(name, old) for own, old in pairs], columns[place].type)
    kept = pa.array([not change.is_dropped for change in changes], pa.bool_())
    return pa.RecordBatch.from_arrays(columns, schema=schema).filter(kept)


def _compression(source: parquet.ParquetFile) -> str:
    if not source.num_row_groups:
        return "snappy"
    name = str(source.metadata.row_group(0).column(0).compression)
    return {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(name, name)
