"""Copying a whole input: one table, a set of shards, or a folder of photos."""

import json
import logging
import shutil
from collections.abc import Callable, Iterator, Set
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.formats.copying.changes import Change, Changes
from groundnli.formats.copying.tars import copy_tar
from groundnli.formats.copying.texts import copy_delimited, copy_json
from groundnli.formats.examples import ExampleFile
from groundnli.formats.files.captioned_folders import caption_beside
from groundnli.formats.files.delimited import Dialect
from groundnli.formats.files.json_rows import JsonLayout
from groundnli.formats.rows import JSON_FORMATS, as_json_value, table_format
from groundnli.formats.shards import METADATA, root_of
from groundnli.formats.writing import OUTPUT_FORMATS, check_format, write_records
from groundnli.runtime.files import files_in, prepare_output, replacing, replacing_folder

log = logging.getLogger(__name__)

ChangesOf = Callable[[ExampleFile], Changes]
"""Of the whole input, or of one of its shards."""


def prepare_copy(whole: ExampleFile, target: Path, *, force: bool) -> None:
    source, own = root_of(whole.path).resolve(), target.resolve()
    is_within = own.is_relative_to(source) and (whole.path.is_dir() or own == source)
    if is_within or source.is_relative_to(own) or own in {p.path.resolve() for p in whole.parts}:
        raise GroundnliError(f"{target} is the input, or in it, or holds it. Name another.")
    if not _is_folder_copy(whole, target):
        if _converts(whole, target):
            check_format(target)
        prepare_output(target, overwrite=force)
    elif target.is_file() or (target.is_dir() and any(target.iterdir())):
        prepare_output(target, overwrite=force, may_be_folder=True)
        # A folder is deleted only if it can be an earlier copy.
        for file in files_in(target, hidden=True):
            if not (source / file.relative_to(target)).exists() and ".groundnli." not in file.name:
                raise GroundnliError(
                    f"{target} holds {file.name}, which the input does not. Move it."
                )


def copy_input(whole: ExampleFile, target: Path, changes_of: ChangesOf) -> None:
    if _is_folder_copy(whole, target):
        with replacing_folder(target) as draft:
            _copy_folder(whole, draft, changes_of)
    elif _converts(whole, target):
        _convert(whole, target, changes_of)
    else:
        with replacing(target) as draft:
            _copy_table(whole, draft, changes_of(whole))


def _is_folder_copy(whole: ExampleFile, target: Path) -> bool:
    is_table = table_format(target) in (*OUTPUT_FORMATS, ".xlsx", ".tar")
    return bool(whole.shards or whole.path.is_dir()) and not is_table


def _converts(whole: ExampleFile, target: Path) -> bool:
    return not whole.path.is_file() or table_format(target) != table_format(whole.path)


def _copy_table(file: ExampleFile, target: Path, changes: Changes) -> None:
    path, encoding, kind = file.path, file.encoding, table_format(file.path)
    if kind == ".parquet":
        from groundnli.formats.copying.parquet import copy_parquet

        copy_parquet(path, target, changes)
    elif kind == ".xlsx":
        from groundnli.formats.copying.workbooks import copy_workbook

        copy_workbook(path, target, file.naming.is_known, changes)
    elif kind == ".tar":
        copy_tar(path, target, encoding, changes)
    elif kind in JSON_FORMATS:
        layout = JsonLayout.of(path, encoding, file.naming.is_known)
        copy_json(path, target, encoding, layout, changes)
    elif dialect := Dialect.of(path, encoding, file.naming):
        copy_delimited(path, target, encoding, dialect, changes)


def _copy_folder(whole: ExampleFile, target: Path, changes_of: ChangesOf) -> None:
    """A photo goes when all of its rows do. Every other file is copied."""
    root = root_of(whole.path)
    kept: set[Path] = set()
    dropped: set[Path] = set()

    def noting_photos(part: ExampleFile) -> Changes:
        def noted(change: Change) -> Change:
            if isinstance(photo := part.photo_of(change.record), Path):
                (dropped if change.is_dropped else kept).add(photo)
            return change

        changes = changes_of(part)
        holds_photos = part.path.is_dir() or part.path.name.lower() in METADATA
        return (
            Changes(map(noted, changes), has_scores=changes.has_scores) if holds_photos else changes
        )

    for part in whole.shards:
        (own := target / part.path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        _copy_table(part, own, noting_photos(part))
    if not whole.shards:
        _write_captions(whole, target, noting_photos(whole))
    if whole.path.is_dir():
        _copy_rest(root, target, _with_sidecars(root, dropped - kept, kept))


def _write_captions(whole: ExampleFile, target: Path, changes: Changes) -> None:
    """Those that are new, and the scores."""
    for change in (change for change in changes if not change.is_dropped):
        photo = whole.path / change.record.cells["image"]
        texts = {photo.with_suffix(".groundnli.json"): change.scores and json.dumps(change.scores)}
        texts[caption_beside(photo) or photo.with_suffix(".txt")] = change.cells.get("caption", "")
        for path in filter(texts.get, texts):
            (own := target / path.relative_to(whole.path)).parent.mkdir(parents=True, exist_ok=True)
            own.write_text(str(texts[path]), whole.encoding, "replace", newline="")


def _with_sidecars(root: Path, photos: Set[Path], kept: Set[Path]) -> Callable[[Path], bool]:
    """Tells these photos, and the files that are named for them and for none that stays."""
    stems = {photo.with_suffix("") for photo in photos} - {photo.with_suffix("") for photo in kept}
    stems -= {root / "metadata"}
    return lambda file: (
        file in photos or file.with_suffix("") in stems or file.with_suffix("") in photos
    )


def _copy_rest(root: Path, target: Path, is_dropped: Callable[[Path], bool]) -> None:
    for file in files_in(root, hidden=True):
        own = target / file.relative_to(root)
        if not (own.exists() or is_dropped(file)):
            own.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, own)


def _convert(whole: ExampleFile, target: Path, changes_of: ChangesOf) -> None:
    is_typed = table_format(target) == ".parquet"

    def records() -> Iterator[dict[str, Any]]:
        for change in (change for part in whole.parts for change in changes_of(part)):
            if not change.is_dropped and change.record.cells:
                cells = {**change.record.cells, **change.cells, **change.scores}
                yield cells if is_typed else as_json_value(cells)

    write_records(target, records, nested=False)
    lost = {
        ".parquet": "",
        ".json": "photos' bytes, dates as such, ",
        ".jsonl": "photos' bytes, dates as such, ",
    }
    log.warning(
        "%s is in another format than the input. It cannot hold %srows that could not be read, or "
        "what lies outside the rows.",
        target,
        lost.get(table_format(target), "photos' bytes, types, lists as such, "),
    )
