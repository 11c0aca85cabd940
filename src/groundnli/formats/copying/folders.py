"""Copying what a folder holds besides its tables: photos, captions, links and all other files."""

import filecmp
import json
import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from groundnli.formats.copying.changes import Change, Changes, CopyError
from groundnli.formats.copying.tars import SCORES_ENDING, with_new_cells
from groundnli.formats.copying.texts import check_encoding, opened_alike
from groundnli.formats.files.captioned_folders import CAPTION_EXTENSIONS

_SIDECARS = (*CAPTION_EXTENSIONS, SCORES_ENDING, ".json", ".cls", ".npy", ".npz", ".xml", ".xmp")
"""What belongs to the photo of the same name: its caption, metadata and cached features."""


class FolderTree:
    """The folders under a root. Each is copied once, and any other way to it stays a link."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.names: dict[Path, Path] = {}
        """By its real path, each folder's path from the root."""
        self._links: dict[Path, Path] = {}
        waiting = deque([root])
        while waiting:
            real, name = (folder := waiting.popleft()).resolve(), folder.relative_to(root)
            if real in root.resolve().parents:
                raise CopyError(folder, "it links to a folder that holds it", "Remove the link")
            if real in self.names:
                self._links[name] = self.names[real]
                continue
            self.names[real] = name
            # Links wait until all real folders are seen, so `latest -> v2` does not replace `v2`.
            for inner in sorted(Path(e.path) for e in os.scandir(folder) if e.is_dir()):
                waiting.append(inner) if inner.is_symlink() else waiting.appendleft(inner)

    def name_of(self, file: Path) -> Path | None:
        """A file's path from the root in the copy. None if it lies outside."""
        folder = self.names.get(file.parent.resolve())
        return None if folder is None else folder / file.name

    def files(self) -> Iterator[Path]:
        """Each file's path from the root."""
        for real, name in self.names.items():
            yield from (name / entry.name for entry in os.scandir(real) if not entry.is_dir())

    def make_folders(self, target: Path) -> None:
        for name in self.names.values():
            (target / name).mkdir(exist_ok=True)
        for name, folder in self._links.items():
            link = os.path.relpath(folder, name.parent)
            (target / name).symlink_to(link, target_is_directory=True)

    def copy_modes(self, target: Path) -> None:
        for real, name in self.names.items():
            shutil.copymode(real, target / name)


class FolderCopy:
    """A photo goes, with its sidecar files, when all of its rows do. Every other file is copied."""

    def __init__(self, tree: FolderTree, target: Path) -> None:
        self._tree, self._target = tree, target
        self._kept: set[Path] = set()
        self._dropped: set[Path] = set()
        tree.make_folders(target)

    def note_photo(self, photo: Path, *, is_dropped: bool) -> None:
        if name := self._tree.name_of(photo):
            (self._dropped if is_dropped else self._kept).add(name)

    def write_captions(self, changes: Changes, encoding: str) -> None:
        """Of a folder of captioned photos: the captions that change, and the scores."""
        for change in changes:
            photo = Path(change.record.cells["image"])
            self.note_photo(self._tree.root / photo, is_dropped=change.is_dropped)
            if change.scores:
                scores = self._target / photo.with_suffix(SCORES_ENDING)
                scores.write_text(json.dumps(change.scores))
                shutil.copymode(self._tree.root / photo, scores)
            if change.cells:
                check_encoding(change.cells["caption"], encoding, changes, change)
                self._write_caption(photo, change, encoding)

    def copy_rest(self) -> None:
        dropped = self._dropped - self._kept
        stems = {p.with_suffix("") for p in dropped} - {p.with_suffix("") for p in self._kept}
        owners = {str(name) for name in (*stems, *dropped) if name.name != "metadata"}
        for name in self._tree.files():
            endings = (end for end in _SIDECARS if name.name.lower().endswith(end))
            is_sidecar = any(str(name)[: -len(end)] in owners for end in endings)
            if not (name in dropped or is_sidecar or (self._target / name).exists()):
                _copy_file(self._tree.root / name, self._target / name)

    def _write_caption(self, photo: Path, change: Change, encoding: str) -> None:
        root, text = self._tree.root, change.cells["caption"]
        if name := change.record.members.get("caption"):
            with opened_alike(root / name, self._target / name, encoding) as (_, copy):
                copy.write(text)
            shutil.copymode(root / name, self._target / name)
        else:
            (self._target / photo.with_suffix(".txt")).write_text(text, encoding, newline="")
        metadata = photo.with_suffix(".json")
        with suppress(FileNotFoundError, ValueError):  # It may be absent, or not JSON.
            content = with_new_cells((root / metadata).read_bytes(), change)
            (self._target / metadata).write_bytes(content)
            shutil.copymode(root / metadata, self._target / metadata)


def _copy_file(source: Path, target: Path) -> None:
    """A link to a file becomes that file, which may itself be dropped. A broken link stays one."""
    shutil.copy2(source, target, follow_symlinks=source.exists())
    if source.exists() and not filecmp.cmp(source, target, shallow=False):
        raise CopyError(source, "its copy differs from it", "Try again when nothing writes to it")
