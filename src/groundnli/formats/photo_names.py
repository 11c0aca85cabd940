"""Finding the photo that a cell names or holds."""

import re
from base64 import b64decode
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import isdir, isfile
from pathlib import Path, PurePosixPath
from typing import Any

from groundnli.runtime.files import PHOTO_EXTENSIONS, photos_in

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
    path: Path
    is_named: bool = False
    """Only a folder that the user named is searched to its depths."""

    def locate(self, name: str) -> str | Path:
        """As written if it is there. Otherwise the one photo that the name can mean, if any."""
        if "://" in name:
            return name
        written = PurePosixPath(name.replace("\\", "/"))
        path = self.path / written
        if isfile(path):  # noqa: PTH113 (it never raises)
            return path
        if path.suffix.lower() not in PHOTO_EXTENSIONS:
            for whole in filter(isfile, (f"{path}{end}" for end in PHOTO_EXTENSIONS)):
                return Path(whole)
        alike = self._by_name.get(str(int(name[:100])) if name.isdecimal() else written.name, [])
        # If `train` is here and lacks the photo, one of that name in `val` is another photo.
        if len(written.parts) > 1 and isdir(path.parent):  # noqa: PTH112
            return path
        for depth in range(1, len(written.parts)):
            if len(alike) > 1:
                folders = written.parts[-depth - 1 : -1]
                alike = [own for own in alike if own.parts[-depth - 1 : -1] == folders]
        return alike[0] if len(alike) == 1 else path

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """By name, by stem, and by the number that the stem ends in, as COCO's do."""
        near = (file for file in self.path.glob("*") if file.suffix.lower() in PHOTO_EXTENSIONS)
        index = defaultdict(list)
        for photo in photos_in(self.path) if self.is_named else near:
            number = re.search(r"(?:^|_)0+(\d+)$", photo.stem)
            for name in {photo.name, photo.stem, *(number.groups() if number else ())}:
                index[name].append(photo)
        return index
