"""Finding the photo that a cell names or holds."""

import logging
import re
from base64 import b64decode
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import isdir, isfile
from pathlib import Path, PurePosixPath
from string import digits
from typing import Any

from more_itertools import all_equal

from groundnli.runtime.files import PHOTO_EXTENSIONS, photos_in

log = logging.getLogger(__name__)

_ABSOLUTE = re.compile(r"/|~|\w:/")
_SPLIT = re.compile(r"(?i)(?:train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?)[_-]?\d*")
_BASE64 = re.compile(r"data:[^,]*;base64,|(?=/9j/|iVBORw0K|R0lGOD|UklGR)(?=[\w+/=\s]{40})")


def held_photo(cell: Any) -> tuple[bytes | None, str | None] | None:
    """The bytes and the name of a photo that is in the cell: bare, in base64, or as Hugging Face
    stores it."""
    if isinstance(cell, bytes):
        return cell, None
    if isinstance(cell, dict) and cell.keys() == {"bytes", "path"}:
        content, _ = held_photo(cell["bytes"]) or (None, None)
        return content, cell["path"] and str(cell["path"])
    if isinstance(cell, str) and (opening := _BASE64.match(cell)):
        with suppress(ValueError):
            return b64decode(cell[opening.end() :] + "=="), None
        return b"damaged", None
    return None


@dataclass(frozen=True)
class PhotoFolder:
    """Where a table's photos are. A photo of the same name in another folder is another photo."""

    path: Path
    is_named: bool = False
    """Only a folder that the user named is searched to its depths."""
    table_folder: Path | None = None
    first_names: Callable[[], Sequence[str]] = tuple
    """Gives the names in the table's first rows. It is called only if a photo has moved."""

    def locate(self, name: str) -> str | Path:
        """As written if it is there. Otherwise the one photo that the name can mean, if any."""
        if "://" in name and not name.startswith("file://"):
            return name
        written = _as_posix(name)
        if photo := _with_extension(path := self.path / written):
            return photo
        stem = path.name
        if "/" not in written:
            alike = self._by_name.get(str(int(name[:100])) if name.isdecimal() else stem, [])
            alike = [photo for photo in alike if self._own_folder in (None, photo.parent)]
        elif isdir(path.parent):  # noqa: PTH112 (it never raises)
            return path
        else:
            folders = PurePosixPath(written).parent.parts
            alike = [p for p in self._by_name.get(stem, []) if _ends_with(p.parent, folders)]
            if not alike and self._former_path and written.startswith(self._former_path):
                moved = self.path / written.removeprefix(self._former_path)
                return _with_extension(moved) or moved
        return alike[0] if len(alike) == 1 else path

    @cached_property
    def _photos(self) -> list[Path]:
        near = (file for file in self.path.glob("*") if file.suffix.lower() in PHOTO_EXTENSIONS)
        return photos_in(self.path) if self.is_named else list(near)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """By name, by stem, and by the number that the stem ends in, as COCO's and AMBER's do."""
        # Without padding, the 1 of `cat_1` is an id only if every photo is a `cat_`.
        is_series = all_equal(photo.stem.rstrip(digits) for photo in self._photos)
        numbered = re.compile(r"(?:^|[_-])0*(\d+)$" if is_series else r"(?:^|_)0+(\d+)$")
        index = defaultdict(list)
        for photo in self._photos:
            number = numbered.search(photo.stem)
            for name in {photo.name, photo.stem, *(number.groups() if number else ())}:
                index[name].append(photo)
        return index

    @cached_property
    def _own_folder(self) -> Path | None:
        """The subfolder that the table lies in with its photos, such as one split of several."""
        table = self.table_folder and self.table_folder.resolve()
        folders = {photo.parent for photo in self._photos} - {self.path}
        return next((folder for folder in folders if folder.resolve() == table), None)

    @cached_property
    def _former_path(self) -> str | None:
        """What the table calls this folder, if it was made elsewhere: `/home/them/set/`."""
        names = [name for name in map(_as_posix, self.first_names()) if "/" in name]
        paths = {
            name.removesuffix(inner)
            for name in names
            for photo in self._by_name.get(name.rpartition("/")[2], [])
            for inner in [
                photo.relative_to(self.path).with_name(PurePosixPath(name).name).as_posix()
            ]
            if name.endswith(f"/{inner}")
        }
        here = self.path.resolve()
        same = [path for path in paths if PurePosixPath(path).name == here.name]
        # Under another name, it must be the only folder that the table speaks of.
        renamed = [
            path
            for path in paths
            if (self.is_named or _ABSOLUTE.match(path)) and all(n.startswith(path) for n in names)
        ]
        if len(fitting := same or renamed) != 1 or self._is_another(Path(fitting[0]), here):
            return None
        log.info("Photos named in %s are taken from %s.", fitting[0], self.path)
        return fitting[0]

    def _is_another(self, former: Path, here: Path) -> bool:
        """Whether `former` is a folder of its own on this machine, or another split."""
        places = (here.parent / former.name, (self.table_folder or here) / former)
        if any(isdir(place) and place.resolve() != here for place in places):  # noqa: PTH112
            return True
        theirs, ours = (set(filter(_SPLIT.fullmatch, path.parts[-2:])) for path in (former, here))
        return bool(theirs and ours and theirs != ours)


def _as_posix(name: str) -> str:
    return name.removeprefix("file://").replace("\\", "/").removeprefix("./")


def _with_extension(path: Path) -> Path | None:
    """The file at `path`, or the photo there whose extension `path` lacks."""
    if isfile(path):  # noqa: PTH113 (it never raises)
        return path
    ends = () if path.suffix.lower() in PHOTO_EXTENSIONS else PHOTO_EXTENSIONS
    return next(map(Path, filter(isfile, (f"{path}{end}" for end in ends))), None)


def _ends_with(folder: Path, names: tuple[str, ...]) -> bool:
    return folder.absolute().parts[-len(names) :] == names
