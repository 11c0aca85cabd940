"""Copying a WebDataset tar."""

import io
import json
import tarfile
from collections.abc import Iterator
from copy import copy
from pathlib import Path

from groundnli.formats.copying.changes import Change, Changes
from groundnli.formats.files.captioned_folders import CAPTION_EXTENSIONS
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.files.tars import Packed, groups_in


def copy_tar(path: Path, target: Path, encoding: str, changes: Changes) -> None:
    each = iter(changes)
    with tarfile.open(target, "w:gz" if target.suffix.lower() == ".gz" else "w") as tar:
        for key, files in groups_in(path):
            for header, content in _changed(files, next(each), encoding) if key else files:
                if header.isfile() and header.size != len(content):
                    header.size = len(content)
                    header.pax_headers = {
                        k: v for k, v in header.pax_headers.items() if k != "size"
                    }
                tar.addfile(header, io.BytesIO(content))
            tar.members.clear()  # type: ignore[attr-defined]


def _changed(files: list[Packed], change: Change, encoding: str) -> Iterator[Packed]:
    """img2dataset has each caption twice: in its own file, and in the metadata."""
    if change.is_dropped:
        return
    for file in files:
        if file.extension in CAPTION_EXTENSIONS and "caption" in change.cells:
            file = file._replace(content=change.cells["caption"].encode(encoding, "replace"))
        elif file.is_metadata and change.cells:
            facts = DECODER.decode(file.content.decode("utf-8-sig"))
            if own := {name: cell for name, cell in change.cells.items() if name in facts}:
                file = file._replace(content=json.dumps(facts | own).encode())
        yield file
    if change.scores:
        header = copy(files[0].header)
        header.name, header.pax_headers = f"{files[0].key}.groundnli.json", {}
        yield Packed(header, json.dumps(change.scores).encode())
