"""Reading a WebDataset tar: the files whose names are the same up to a dot make one sample."""

import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from zlib import error as ZlibError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.limits import MAX_PHOTO_BYTES
from groundnli.formats.files.captioned_folders import CAPTION_EXTENSIONS
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.rows import Row
from groundnli.runtime.files import PHOTO_EXTENSIONS


class Packed(NamedTuple):
    header: tarfile.TarInfo
    content: bytes

    @property
    def key(self) -> str | None:
        """None for what is of no sample: a folder, a link or a hidden file."""
        named = re.fullmatch(r"((?:.*/)?[^./]+)\.[^/]+", self.header.name)
        return named[1] if named and self.header.isfile() else None

    @property
    def extension(self) -> str:
        return PurePosixPath(self.header.name).suffix.lower() if self.key else ""

    @property
    def is_metadata(self) -> bool:
        return self.header.name.lower() == f"{self.key}.json".lower()


def read_tar(path: Path, encoding: str | None) -> Iterator[Row]:
    samples = (files for key, files in groups_in(path) if key)
    for number, files in enumerate(samples, 1):
        try:
            yield Row(number, _cells(files, encoding or "utf-8"))
        except (ValueError, RecursionError) as error:
            yield Row(number, {}, f"{files[0].key} cannot be read ({first_line(error)})")


def groups_in(path: Path) -> Iterator[tuple[str | None, list[Packed]]]:
    """Everything in the tar, in order. Nothing is unpacked to disk."""
    sample: list[Packed] = []
    between: list[Packed] = []  # macOS puts a hidden file before each real one.
    for file in chain(_files(path), [None]):
        if file and not file.key:
            between.append(file)
        elif file and sample and file.key == sample[0].key:
            sample, between = [*sample, *between, file], []
        else:
            yield from ((own[0].key, own) for own in (sample, between) if own)
            sample, between = [file] if file else [], []


@contextmanager
def _opened(path: Path) -> Iterator[tarfile.TarFile]:
    try:
        with tarfile.open(path) as tar:
            yield tar
    except (tarfile.TarError, EOFError, OSError, ZlibError) as error:
        raise GroundnliError(f"{path} cannot be read as a tar: {first_line(error)}") from None


def _files(path: Path) -> Iterator[Packed]:
    with _opened(path) as tar:
        while header := tar.next():
            if header.size > MAX_PHOTO_BYTES:
                raise tarfile.TarError(f"{header.name} is past {MAX_PHOTO_BYTES:,} bytes.")
            file = tar.extractfile(header) if header.isfile() else None
            yield Packed(header, file.read() if file else b"")
            tar.members.clear()  # type: ignore[attr-defined]  # It would keep every header.


def _cells(files: list[Packed], encoding: str) -> dict[str, Any]:
    cells: dict[str, Any] = {"key": files[0].key}
    # The files win over their metadata, and the first of a kind over the others.
    for file in sorted(files, key=lambda file: file.is_metadata)[::-1]:
        if file.is_metadata:
            facts = DECODER.decode(file.content.decode("utf-8-sig"))
            cells |= facts if isinstance(facts, dict) else {}
        elif file.extension in PHOTO_EXTENSIONS:
            cells["image"] = {"bytes": file.content, "path": file.header.name}
        elif file.extension in CAPTION_EXTENSIONS:
            cells["caption"] = file.content.decode(encoding)
    return cells
