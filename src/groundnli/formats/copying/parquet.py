"""Copying Parquet, with its schema and metadata. Unchanged values never leave Arrow."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from more_itertools import constrained_batches, take
from pyarrow import parquet

from groundnli.core.errors import first_line
from groundnli.core.examples import well_formed
from groundnli.formats.copying.changes import SCORE_COLUMNS, Change, Changes, CopyError
from groundnli.formats.files.parquet import map_json, read_parquet, rows_a_batch
from groundnli.formats.rows import Row

_BYTES_A_GROUP = 32_000_000
_ROWS_OF_TEXT = 256
"""The rows in a batch, unless they are large."""
_SCORE_TYPES = (pa.string(), pa.float64(), pa.string())
_AS_FOLDER = "Name a folder as the output"


def copy_parquet(files: Sequence[Changes], target: Path) -> None:
    """Copy one file, or merge several."""
    footers = [parquet.read_metadata(file.path) for file in files]
    unit = _int96_unit([file.path for file in files], footers)
    schema = _schema(files, unit)
    rows = min(map(rows_a_batch, footers))
    plain = pa.schema(map(_without_views, schema))
    batches = (batch for file in files for batch in _changed_batches(file, plain, rows, unit))
    try:
        with parquet.ParquetWriter(
            target,
            plain,
            store_schema=False,
            compression=_compression(footers[0]),
            use_deprecated_int96_timestamps=bool(unit),
            write_batch_size=rows,  # Or one page would hold a thousand photos.
        ) as writer:
            for group in constrained_batches(
                batches, _BYTES_A_GROUP, get_len=lambda batch: batch.nbytes, strict=False
            ):
                writer.write_table(pa.Table.from_batches(group, plain))
            stored = {b"ARROW:schema": b64encode(schema.serialize())}
            writer.add_key_value_metadata((schema.metadata or {}) | stored)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        what = f"its columns cannot hold the copy ({first_line(error)})"
        raise CopyError(files[0].path, what, "Name an output in another format") from None
    with _opened(target, unit) as copy:
        for field in (f for f in copy.schema_arrow if f.type != schema.field(f.name).type):
            what = f'"{field.name}" would turn into {field.type}'
            raise CopyError(files[0].path, what, "Save it again with pyarrow, and check that")
    pa.default_memory_pool().release_unused()
    copied = read_parquet(target)
    for file in files[:-1]:
        file.verify_next(copied)
    files[-1].verify(copied)


def _changed_batches(
    file: Changes, schema: pa.Schema, rows: int, unit: str | None
) -> Iterator[pa.RecordBatch]:
    changes = iter(file)
    if rows < _ROWS_OF_TEXT:
        # The changes come from a reader of their own, and a reader holds a whole page: as pyarrow
        # writes them, up to 1,024 photos. So that reader finishes first.
        changes = iter([replace(change, record=Row(0, {})) for change in changes])
        pa.default_memory_pool().release_unused()
    for batch in _batches(file.path, rows, unit):
        yield _changed(batch, take(len(batch), changes), schema)


def _opened(path: Path, unit: str | None) -> parquet.ParquetFile:
    return parquet.ParquetFile(
        path, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit=unit
    )


def _batches(
    path: Path, rows: int, unit: str | None, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    with _opened(path, unit) as file:
        yield from file.iter_batches(rows, columns=columns, use_threads=False)


def _schema(files: Sequence[Changes], unit: str | None) -> pa.Schema:
    """The files' columns and the scores'. A column may be empty or absent in some files."""
    schema = None
    for file in files:
        with _opened(file.path, unit) as source:
            own = source.schema_arrow
        try:
            schema = own if schema is None else pa.unify_schemas([schema, own])
        except pa.ArrowException as error:
            what = f"it does not fit the shards before it ({first_line(error)})"
            raise CopyError(file.path, what, _AS_FOLDER) from None
    assert schema is not None
    for name, kind in zip(SCORE_COLUMNS, _SCORE_TYPES, strict=True):
        if files[0].has_scores and name not in schema.names:
            schema = schema.append(pa.field(name, kind))
    return schema


def _without_views(field: pa.Field) -> pa.Field:
    """Arrow cannot filter `string_view` and `binary_view`, or write them when nested.

    Parquet stores them as it does plain strings, and the stored schema brings the type back.
    """
    kind = field.type
    if "_view" not in str(kind):
        return field
    inner = [_without_views(kind.field(n)) for n in range(kind.num_fields)]
    if pa.types.is_struct(kind):
        kind = pa.struct(inner)
    elif pa.types.is_map(kind):
        kind = pa.map_(*inner[0].type)
    elif inner:  # Any kind of list.
        kind = pa.large_list(inner[0])
    else:
        kind = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(
            str(kind), kind
        )
    return field.with_type(kind)


def _int96_unit(paths: Sequence[Path], footers: Sequence[parquet.FileMetaData]) -> str | None:
    """The unit that holds every INT96 timestamp, the kind that Spark writes, if there are any.

    Arrow reads them as nanoseconds, which silently wrap around outside the years 1677 to 2262.
    """
    has_any = needs_nano = needs_micro = False
    for path, footer in zip(paths, footers, strict=True):
        if names := [c.path.split(".")[0] for c in footer.schema if c.physical_type == "INT96"]:
            has_any = True
            both = (_batches(path, rows_a_batch(footer), unit, names) for unit in ("ns", "us"))
            for nano, micro in zip(*both, strict=True):
                needs_nano |= not micro.cast(nano.schema, safe=False).equals(nano)
                needs_micro |= not nano.cast(micro.schema, safe=False).equals(micro)
    if needs_nano and needs_micro:
        what = "its INT96 timestamps have both nanoseconds and years that those cannot reach"
        raise CopyError(paths[0], what, "Save it with timestamps in microseconds")
    return ("us" if needs_micro else "ns") if has_any else None


def _changed(batch: pa.RecordBatch, changes: list[Change], schema: pa.Schema) -> pa.RecordBatch:
    if batch.schema != schema:
        own = dict(zip(batch.schema.names, batch.columns, strict=True))
        columns = [own.get(f.name, pa.nulls(len(batch), f.type)).cast(f.type) for f in schema]
        batch = pa.RecordBatch.from_arrays(columns, schema=schema)
    batch = _kept_rows(batch, [not change.is_dropped for change in changes])
    kept = [change for change in changes if not change.is_dropped]
    contents = [{**change.cells, **change.scores} for change in kept]
    for name in {name for content in contents for name in content}:
        place = schema.get_field_index(name)
        new = {n: content[name] for n, content in enumerate(contents) if name in content}
        batch = batch.set_column(place, schema.field(place), _with_values(batch[place], new))
    return batch


def _kept_rows(batch: pa.RecordBatch, is_kept: list[bool]) -> pa.RecordBatch:
    # `pa.array` would import pandas, where it is installed: a second and 50 MB.
    bits = pa.py_buffer(np.packbits(is_kept, bitorder="little"))
    return batch.filter(pa.Array.from_buffers(pa.bool_(), len(is_kept), [None, bits]))


def _with_values(column: pa.Array, new: dict[int, Any]) -> pa.Array:
    """The column with new values at some indices."""
    pieces, kind = [], column.type
    for is_new, run in groupby(range(len(column)), new.__contains__):
        rows = list(run)
        if is_new:
            pieces.append(_array([new[n] for n in rows], kind))
        else:
            pieces.append(column.slice(rows[0], len(rows)))
    return pa.concat_arrays(pieces)


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    values = [well_formed(value) if type(value) is str else value for value in values]
    if "arrow.json" not in str(kind):
        return pa.array(values, kind)
    return pa.array([map_json(value, kind, json.dumps) for value in values]).cast(kind)


def _compression(footer: parquet.FileMetaData) -> str:
    if not footer.num_row_groups:
        return "snappy"
    name = str(footer.row_group(0).column(0).compression)
    return {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(name, name)
