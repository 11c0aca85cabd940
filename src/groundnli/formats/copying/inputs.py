"""Copying a whole input: one table, a set of shards, or a folder of photos.

The output is locked, a draft is written and read back against the input, and only then does the
draft take the output's place.
"""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.formats.copying.changes import Change, Changes
from groundnli.formats.copying.converting import convert
from groundnli.formats.copying.folders import FolderCopy, FolderTree
from groundnli.formats.copying.tars import SCORES_ENDING, copy_tar
from groundnli.formats.copying.texts import copy_delimited, copy_json
from groundnli.formats.examples import ExampleFile
from groundnli.formats.files.captioned_folders import read_captioned_folder
from groundnli.formats.files.delimited import CsvFormat
from groundnli.formats.files.json_rows import JsonLayout
from groundnli.formats.rows import JSON_FORMATS, table_format
from groundnli.formats.shards import METADATA, root_of
from groundnli.formats.writing import OUTPUT_FORMATS, check_format
from groundnli.runtime.files import (
    PHOTO_EXTENSIONS,
    files_in,
    prepare_output,
    refuse_overlap,
    replacing,
    replacing_folder,
)

log = logging.getLogger(__name__)

ChangesOf = Callable[[ExampleFile], Changes]
"""The changes to the whole input, or to one of its shards."""


def refuse_if_in_input(data: ExampleFile, target: Path) -> None:
    """Refuse a target that is the input, lies in it or holds any of it, also by way of a link."""
    root = root_of(data.path)
    inputs = [root, data.photo_folder, *(part.path for part in data.parts)]
    refuse_overlap([target], inputs)
    if data.path.is_dir():
        tree = FolderTree(root)
        if not tree.names.keys().isdisjoint([target.parent.resolve(), *target.resolve().parents]):
            raise GroundnliError(f"{target} is the input, or in it. Name another output.")
        refuse_overlap([target], (root / name for name in (*tree.names.values(), *tree.files())))


def prepare_copy(data: ExampleFile, target: Path, *, force: bool) -> None:
    """Refuse a target that cannot be written, or that may not be replaced."""
    if not _is_folder_copy(data, target):
        if _converts(data, target):
            check_format(target)
        prepare_output(target, overwrite=force)
    elif target.exists() and not (target.is_dir() and not any(target.iterdir())):
        prepare_output(target, overwrite=force, may_be_folder=True)
        # A folder is deleted only if it can be an earlier copy.
        for file in files_in(target, hidden=True) if target.is_dir() else ():
            if not _may_be_copy(root_of(data.path) / file.relative_to(target)):
                raise GroundnliError(
                    f"{target} holds {file.name}, which the input does not. Move it."
                )


@contextmanager
def drafted_copy(data: ExampleFile, target: Path, changes_of: ChangesOf) -> Iterator[None]:
    """Write and verify a draft. It takes the place of `target` if the block ends with no error."""
    is_folder = _is_folder_copy(data, target)
    with (replacing_folder if is_folder else replacing)(target) as draft:
        if is_folder:
            _copy_folder(data, draft, changes_of)
        else:
            draft.touch(0o600)  # The input may be private.
            _copy_to_file(data, draft, changes_of)
        yield
    if not is_folder and _converts(data, target) and not _merges_parquet(data, target):
        log.warning(
            "%s has the input's rows in another form. It cannot hold what lies outside the rows%s.",
            target,
            "" if table_format(target) == ".parquet" else ", and has text for the types it lacks",
        )


def _is_folder_copy(data: ExampleFile, target: Path) -> bool:
    is_table = table_format(target) in (*OUTPUT_FORMATS, ".xlsx", ".tar")
    return bool(data.shards or data.path.is_dir()) and not is_table


def _converts(data: ExampleFile, target: Path) -> bool:
    return not data.path.is_file() or table_format(target) != table_format(data.path)


def _merges_parquet(data: ExampleFile, target: Path) -> bool:
    return {table_format(p) for p in (target, *(part.path for part in data.parts))} == {".parquet"}


def _may_be_copy(source: Path) -> bool:
    """Whether the input has this file, or `filter` adds it: scores, or a photo's first caption."""
    if source.exists() or source.is_symlink() or source.name.endswith(SCORES_ENDING):
        return True
    return source.suffix == ".txt" and any(source.with_suffix(e).exists() for e in PHOTO_EXTENSIONS)


def _copy_to_file(data: ExampleFile, target: Path, changes_of: ChangesOf) -> None:
    if not _converts(data, target):
        return _copy_table(data, target, changes_of(data))
    if _merges_parquet(data, target):
        from groundnli.formats.copying.parquet import copy_parquet

        copy_parquet(list(map(changes_of, data.parts)), target)
    else:
        convert(data.parts, target, changes_of)
    mode = 0o666
    for part in data.parts:
        mode &= part.path.stat().st_mode
    target.chmod(mode)


def _copy_table(file: ExampleFile, target: Path, changes: Changes) -> None:
    path, encoding, kind = file.path, file.encoding, table_format(file.path)
    if kind == ".parquet":
        from groundnli.formats.copying.parquet import copy_parquet

        copy_parquet([changes], target)
    elif kind == ".xlsx":
        from groundnli.formats.copying.workbooks import copy_workbook

        copy_workbook(path, target, file.naming.is_known, changes)
    elif kind == ".tar":
        copy_tar(path, target, encoding, changes)
    elif kind in JSON_FORMATS:
        layout = JsonLayout.of(path, encoding, file.naming.is_known)
        copy_json(path, target, encoding, layout, changes)
    elif dialect := CsvFormat.of(path, encoding, file.naming):
        copy_delimited(path, target, encoding, dialect, changes)
    else:
        shutil.copyfile(path, target)  # An empty shard.
    shutil.copymode(path, target)


def _copy_folder(data: ExampleFile, target: Path, changes_of: ChangesOf) -> None:
    root = root_of(data.path)
    mode = target.stat().st_mode
    target.chmod(0o700)  # The input may be private.
    if not data.path.is_dir():  # A pattern stands for its shards alone.
        for part in data.shards:
            (own := target / part.path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            _copy_table(part, own, changes_of(part))
        return target.chmod(mode & root.stat().st_mode | 0o700)
    copy = FolderCopy(tree := FolderTree(root), target)
    for part in data.shards:
        changes = changes_of(part)
        if part.path.name.lower() in METADATA:
            changes = Changes(
                part.path, _noting_photos(part, changes, copy), has_scores=changes.has_scores
            )
        _copy_table(part, target / part.path.relative_to(root), changes)
    if data.shards:
        copy.copy_rest()
    else:
        copy.write_captions(changes := changes_of(data), data.encoding)
        copy.copy_rest()
        has_photos = any(file.suffix.lower() in PHOTO_EXTENSIONS for file in files_in(target))
        changes.verify(read_captioned_folder(target, data.encoding) if has_photos else ())
    tree.copy_modes(target)


def _noting_photos(part: ExampleFile, changes: Changes, copy: FolderCopy) -> Iterator[Change]:
    for change in changes:
        if isinstance(photo := part.photo_of(change.record), Path):
            copy.note_photo(photo, is_dropped=change.is_dropped)
        yield change
