"""Hashing files, and writing them so that a kill never leaves half of one."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from groundnli.core.errors import GroundnliError
from groundnli.core.spelling import option

PHOTO_EXTENSIONS = ".jpg .jpeg .jfif .png .webp .avif .heic .heif .tif .tiff .gif .bmp .ppm".split()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def prepare_output(path: Path, *, overwrite: bool, may_be_folder: bool = False) -> None:
    """Make sure, before the work is done, that its result can be written to `path`."""
    if path.is_dir() and not may_be_folder:
        raise GroundnliError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not overwrite:
        raise GroundnliError(f"{path} already exists. Pass {option('force')} to replace it.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise GroundnliError(f"{path} cannot be written: {error.strerror}.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft's path. The draft takes the place of `path` only once it is whole."""
    draft = path.with_name(f".draft-{path.name}")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    draft = path.absolute().with_name(f".draft-{path.absolute().name}")
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir(parents=True)
        yield draft
        if path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def cache_folder() -> Path:
    """Where data that can be made again is kept."""
    return Path(os.environ.get("GROUNDNLI_CACHE") or user_cache_path("groundnli"))


def photos_in(folder: Path) -> list[Path]:
    """The pictures in a folder and its subfolders, known by their extensions."""
    if not folder.is_dir():
        raise GroundnliError(f"{folder}: no such folder.")
    return sorted(file for file in files_in(folder) if file.suffix.lower() in PHOTO_EXTENSIONS)


def files_in(folder: Path, *, hidden: bool = False) -> Iterator[Path]:
    """Links to folders are followed, but never to one that has been seen."""
    seen = set()
    for here, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(here)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if hidden or name[0] != ".")
        yield from (Path(here, name) for name in sorted(files) if hidden or name[0] != ".")
