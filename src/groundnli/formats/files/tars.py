"""Reading a WebDataset tar: the files whose names are the same up to a dot make one sample."""

import re
import tarfile
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import error as ZlibError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.limits import MAX_PHOTO_BYTES
from groundnli.formats.files.captioned_folders import CAPTION_EXTENSIONS
from groundnli.formats.files.json_text import DECODER
from groundnli.formats.rows import Row
from groundnli.runtime.files import PHOTO_EXTENSIONS

_KEY = re.compile(r"((?:.*/)?[^./]+)\.[^/]+")
_CELL_EXTENSIONS = (*PHOTO_EXTENSIONS, *CAPTION_EXTENSIONS, ".json")
_KEYS_REMEMBERED = 100_000


class Packed(NamedTuple):
    """A member of a tar."""

    header: tarfile.TarInfo
    content: bytes
    """Empty for a link."""

    @property
    def key(self) -> str | None:
        """The sample's name. None for a folder, a hidden file, or a link that holds no cell."""
        named = _KEY.fullmatch(self.header.name)
        is_file = self.header.isfile() or (self.is_link and self.extension in _CELL_EXTENSIONS)
        return named[1] if named and is_file else None

    @property
    def is_link(self) -> bool:
        return self.header.islnk() or self.header.issym()

    @property
    def extension(self) -> str:
        return f".{self.header.name.rpartition('.')[2].lower()}"

    @property
    def stem(self) -> str:
        return self.header.name.rpartition(".")[0]

    @property
    def is_metadata(self) -> bool:
        return self.header.name.lower() == f"{self.key}.json".lower()


class _Header(tarfile.TarInfo):
    """Raises at a damaged or missing header, which `tarfile` would take for the end of the tar."""

    __slots__ = ()

    @classmethod
    def fromtarfile(cls, tar: Any) -> Self:
        start = tar.fileobj.tell()
        try:
            header = super().fromtarfile(tar)
        except tarfile.HeaderError as error:
            kind = type(error).__name__
            # A tar ends in blocks of zeros. More may follow, where tars were joined by `cat`.
            if kind == "EOFHeaderError":
                tar.end_mark = start + tarfile.BLOCKSIZE
            elif kind == "InvalidHeaderError":
                raise tarfile.ReadError(f"the header at byte {start:,} is damaged.") from None
            elif kind != "EmptyHeaderError" or getattr(tar, "end_mark", None) != start:
                raise tarfile.ReadError(f"it is cut short after byte {start:,}.") from None
            raise
        return header


def read_tar(path: Path, encoding: str | None) -> Iterator[Row]:
    """A row for each sample."""
    samples = ((key, files) for key, files in groups_in(path) if key)
    incomplete: set[str] = set()
    with _opened(path) as linked:  # Its members are listed only if a sample has a link.
        for number, (key, files) in enumerate(samples, 1):
            if key in incomplete:
                raise GroundnliError(
                    f"{path}: the files of {key} lie apart, and a sample's files must lie "
                    "together. Pack it again, sorted by name."
                )
            try:
                own = [_followed(file, linked) for file in files if file.key]
                row = _sample(number, own, encoding or "utf-8")
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"{key} cannot be read ({first_line(error)})")
                continue
            is_whole = "premise" in row.cells or ("image" in row.members and len(row.members) > 1)
            if not is_whole and len(incomplete) < _KEYS_REMEMBERED:
                incomplete.add(key)
            yield row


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
        with tarfile.open(path, tarinfo=_Header, ignore_zeros=True) as tar:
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


def _followed(file: Packed, tar: tarfile.TarFile) -> Packed:
    """A link gets the content of the member that it points at, as `tar` packs duplicates so."""
    if not file.is_link:
        return file
    with suppress(KeyError):
        if target := tar.extractfile(tar.getmember(file.header.name)):
            return file._replace(content=target.read(MAX_PHOTO_BYTES + 1))
    raise ValueError(f"{file.header.name} is a link to a file that is not in the tar")


def _sample(number: int, files: list[Packed], encoding: str) -> Row:
    """A cell for each text and photo, and one for each key of the metadata.

    The cells `image` and `caption` are `0.jpg` and `0.txt`. `0.de.txt` is the cell `de.txt`.
    """
    key = files[0].key or ""
    kinds = [(file, file.extension) for file in files]
    photos = [file for file, extension in kinds if extension in PHOTO_EXTENSIONS]
    texts = [file for file, extension in kinds if extension in CAPTION_EXTENSIONS]
    # `0.mask.png` is not the photo where there is a `0.jpg`.
    main = [photo for photo in photos if photo.stem == key] or photos
    caption = _caption_among(texts, {key, *(n for p in main for n in (p.stem, p.header.name))})
    cells: dict[str, Any] = {}
    members = {}
    for file in sorted([*texts, *photos], key=files.index):
        name = file.header.name.removeprefix(key)
        name = "caption" if file is caption else "image" if main == [file] else _cell_name(name)
        members[name] = file.header.name
        if file in photos:
            cells[name] = {"bytes": file.content, "path": file.header.name}
        else:
            cells[name] = (
                file.content.decode(encoding) if file is caption else _text(file, encoding)
            )
    if len(main) > 1:
        cells["image"] = [{"bytes": photo.content, "path": photo.header.name} for photo in main]
        members["image"] = main[0].header.name
    for file in (file for file, extension in kinds if extension == ".json" and file.is_metadata):
        facts = DECODER.decode(file.content.decode("utf-8-sig"))
        if isinstance(facts, dict):  # The files win over their metadata.
            members |= {name: file.header.name for name in facts if name not in members}
            cells = facts | cells
    return Row(number, {"key": key} | cells, members=members)


def _caption_among(texts: list[Packed], stems: Set[str]) -> Packed | None:
    """The text that is named as the sample or its photo is. Tags are not a caption."""
    named = [text for text in texts if text.stem in stems and text.extension != ".tags"]
    return min(named, key=lambda text: CAPTION_EXTENSIONS.index(text.extension), default=None)


def _cell_name(ending: str) -> str:
    """`de.txt` for `.de.txt`. A second caption keeps its dot, to differ from the first."""
    return ending if ending.lower() == ".caption" else ending[1:]


def _text(file: Packed, encoding: str) -> str | bytes:
    """A text that may not be the claim, so it does not fail its sample if it is not text."""
    try:
        return file.content.decode(encoding)
    except UnicodeError:
        return file.content
