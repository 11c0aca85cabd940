"""Copying a WebDataset tar."""

import io
import json
import posixpath
import tarfile
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import Any

from more_itertools import flatten

from groundnli.formats.copying.changes import Change, Changes
from groundnli.formats.copying.json_patching import patched
from groundnli.formats.copying.texts import check_encoding
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.files.tars import Packed, groups_in, read_tar
from groundnli.formats.writing import open_binary
from groundnli.runtime.files import replacing

SCORES_ENDING = ".groundnli.json"


def copy_tar(path: Path, target: Path, encoding: str, changes: Changes) -> None:
    lost: set[str] = set()  # The names of the members that were dropped or rewritten.
    linked: set[str] = set()

    def members(source: tarfile.TarFile) -> Iterator[Packed]:
        for key, files in groups_in(path):
            new = _changed(files, next(iter(changes)), source, encoding, changes) if key else files
            lost.update(posixpath.normpath(f.header.name) for f in files if f not in new)
            linked.update(filter(None, (_link_target(file.header) for file in files)))
            yield from new

    # `source` lists its members only once a link has to be followed.
    with tarfile.open(path, ignore_zeros=True) as source:
        _write(target, members(source))
        if orphaned := lost & linked:
            with replacing(target) as mended:
                _write(mended, _with_links_filled(target, source, orphaned))
    changes.verify(read_tar(target, encoding))


def with_new_cells(metadata: bytes, change: Change, own: Set[str] = frozenset()) -> bytes:
    """A sample's JSON, with the changes to its `own` cells and to those that it repeats.

    img2dataset has each caption twice: in a file of its own, and in the JSON.
    """
    text = metadata.decode("utf-8-sig")
    if not isinstance(facts := DECODER.decode(text), dict):
        return metadata
    new: dict[str, Any] = {}
    for name in facts.keys() & change.cells.keys():
        if name in own:
            new[name] = change.cells[name]
        elif str(facts[name]).strip() == change.record.cells[name].strip():
            new[name] = change.cells[name].strip()
    return metadata.removesuffix(text.encode()) + patched(text, facts | new).encode()


def _changed(
    files: list[Packed], change: Change, source: tarfile.TarFile, encoding: str, changes: Changes
) -> list[Packed]:
    """The members of one sample. Only those that a changed cell was read from are rewritten."""
    if change.is_dropped:
        return []
    new, scores_name = [], f"{files[0].key}{SCORES_ENDING}"
    for file in files:
        own = {name for name in change.cells if change.record.members[name] == file.header.name}
        if file.is_metadata and change.cells:
            old = _content_of_link(file.header, source) if file.is_link else file.content
            if old and (content := with_new_cells(old, change, own)) != old:
                file = _as_file(file.header, content)
        elif own:
            check_encoding(text := change.cells[own.pop()], encoding, changes, change)
            file = _as_file(file.header, text.encode(encoding))
        if not (change.scores and file.header.name == scores_name):
            new.append(file)
    if change.scores:
        header = copy(files[0].header)
        header.name, header.pax_headers = scores_name, {}
        new.append(_as_file(header, json.dumps(change.scores).encode()))
    return new


def _write(path: Path, files: Iterable[Packed]) -> None:
    with open_binary(path, "wb") as raw, tarfile.open(fileobj=raw, mode="w") as tar:
        for header, content in files:
            if header.issparse():  # It was read with its holes filled.
                header = _as_file(header, content).header
            tar.addfile(header, io.BytesIO(content))
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep every header.


def _with_links_filled(draft: Path, source: tarfile.TarFile, lost: Set[str]) -> Iterator[Packed]:
    """The draft's members, where a link to a `lost` member is a file with that one's content."""
    for file in flatten(files for _, files in groups_in(draft)):
        is_orphan = _link_target(file.header) in lost
        content = _content_of_link(file.header, source) if is_orphan else None
        yield file if content is None else _as_file(file.header, content)


def _content_of_link(link: tarfile.TarInfo, source: tarfile.TarFile) -> bytes | None:
    """None if it dangles in the input already."""
    with suppress(KeyError):
        if file := source.extractfile(link.name):
            return file.read()
    return None


def _as_file(header: tarfile.TarInfo, content: bytes) -> Packed:
    """A regular file with new content, and otherwise the same header."""
    header = copy(header)
    header.mode &= 0o644 if header.issym() else 0o7777  # A symbolic link has every permission.
    header.type, header.linkname, header.size = tarfile.REGTYPE, "", len(content)
    outdated = ("size", "linkpath", "GNU.sparse.")
    header.pax_headers = {k: v for k, v in header.pax_headers.items() if not k.startswith(outdated)}
    return Packed(header, content)


def _link_target(header: tarfile.TarInfo) -> str | None:
    if not (header.islnk() or header.issym()):
        return None
    folder = posixpath.dirname(header.name) if header.issym() else ""
    return posixpath.normpath(posixpath.join(folder, header.linkname))
