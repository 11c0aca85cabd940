"""Copying a WebDataset tar."""

import io
import json
import posixpath
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Set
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

    def members() -> Iterator[Packed]:
        for key, files in groups_in(path):
            new = _changed(files, next(iter(changes)), encoding, changes) if key else files
            lost.update(posixpath.normpath(f.header.name) for f in files if f.key and f not in new)
            linked.update(filter(None, (_link_target(file.header) for file in files)))
            yield from new

    _write(target, members())
    changes.verify(read_tar(target, encoding))
    if orphaned := lost & linked:
        with replacing(target) as mended:
            _write(mended, _with_links_filled(target, path, orphaned))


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


def _changed(files: list[Packed], change: Change, encoding: str, changes: Changes) -> list[Packed]:
    """The members of one sample. Only those that a changed cell was read from are rewritten."""
    if change.is_dropped:
        return []
    new, scores_name = [], f"{files[0].key}{SCORES_ENDING}"
    for file in files:
        own = {name for name in change.cells if change.record.members[name] == file.header.name}
        if file.is_metadata and change.cells:
            file = file._replace(content=with_new_cells(file.content, change, own))
        elif own:
            check_encoding(text := change.cells[own.pop()], encoding, changes, change)
            file = file._replace(content=text.encode(encoding))
        if not (change.scores and file.header.name == scores_name):
            new.append(file)
    if change.scores:
        header = copy(files[0].header)
        header.name, header.pax_headers = scores_name, {}
        new.append(Packed(header, json.dumps(change.scores).encode()))
    return new


def _write(path: Path, files: Iterable[Packed]) -> None:
    with open_binary(path, "wb") as raw, tarfile.open(fileobj=raw, mode="w") as tar:
        for header, content in files:
            if header.isfile() and (header.size != len(content) or header.issparse()):
                header.type, header.size = tarfile.REGTYPE, len(content)
                header.pax_headers = _without(header.pax_headers, "size", "GNU.sparse.")
            tar.addfile(header, io.BytesIO(content))
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep every header.


def _with_links_filled(draft: Path, source: Path, orphaned: Set[str]) -> Iterator[Packed]:
    """The draft's members, where a link to a lost member is a file with that one's content."""
    with tarfile.open(source, ignore_zeros=True) as tar:
        originals = {name: h for h in tar if (name := posixpath.normpath(h.name)) in orphaned}
        for header, content in flatten(files for _, files in groups_in(draft)):
            original = originals.get(_link_target(header) or "")
            if original and (file := tar.extractfile(original)):
                header.type, header.linkname, header.mode = tarfile.REGTYPE, "", original.mode
                header.pax_headers, content = _without(header.pax_headers, "linkpath"), file.read()
            yield Packed(header, content)


def _link_target(header: tarfile.TarInfo) -> str | None:
    if not (header.islnk() or header.issym()):
        return None
    folder = posixpath.dirname(header.name) if header.issym() else ""
    return posixpath.normpath(posixpath.join(folder, header.linkname))


def _without(pax_headers: Mapping[str, str], *prefixes: str) -> dict[str, str]:
    return {name: value for name, value in pax_headers.items() if not name.startswith(prefixes)}
