"""Hashing files, and writing outputs safely: locked, whole or not at all, never over an input."""

import ctypes
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import permutations
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option

PHOTO_EXTENSIONS = ".jpg .jpeg .jfif .png .webp .avif .heic .heif .tif .tiff .gif .bmp .ppm".split()
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def prepare_output(path: Path, *, overwrite: bool, may_be_folder: bool = False) -> None:
    """Make sure, before the work is done, that its result can be written to `path`."""
    if path.is_dir() and not may_be_folder:
        raise GroundnliError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise GroundnliError(f"{path} is a device or a pipe. Name a file to write.")
    if path.exists() and not overwrite:
        raise GroundnliError(f"{path} already exists. Pass {option('force')} to replace it.")
    with _explaining_unwritable(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()


def refuse_overlap(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is, or holds, an input or another output, under any of its names."""
    for first, second in permutations(outputs, 2):
        if _real(first).is_relative_to(_real(second)):
            raise GroundnliError(
                f"{first} and {second} overlap. The outputs each need a place of their own."
            )
    existing = {_file_id(path): path for path in outputs if path.exists()}
    for path in filter(os.path.exists, inputs if existing else ()):
        for name in _needed_to_open(path.absolute()):
            if output := existing.get(_file_id(name)):
                verb = "is" if output.samefile(path) else "holds"
                raise GroundnliError(f"{output} {verb} the input {path}. Name another output.")


def _needed_to_open(path: Path) -> Iterator[Path]:
    """The file, the folders above it, and the same for each link on the way to it."""
    yield from (_real(path), *_real(path).parents)
    for link in filter(Path.is_symlink, (path, *path.parents)):
        yield from _needed_to_open(link.parent)
        yield from _needed_to_open(link.parent / link.readlink())


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike `resolve`, it takes a loop of links.


def _file_id(path: Path) -> tuple[int, int]:
    """Equal for hard links too, and for names that differ in case where the disk ignores it."""
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def locked(path: Path, *, wait: bool = False) -> Iterator[None]:
    """An exclusive lock on an output. A thread may take it again, and a kill releases it."""
    from filelock import FileLock

    lock = FileLock(file := _beside(path, "lock"), is_singleton=True)
    with _explaining_unwritable(path):
        file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=wait)
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # filelock notices that a file it waited for is gone.
                file.unlink()
        lock.release()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield the path of a draft, which takes the place of `path` in one step once it is whole."""
    with _drafting(path) as draft:
        yield draft
        _sync(draft)
        draft.replace(path)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Like `replacing`, for a folder."""
    with _drafting(path) as draft:
        draft.mkdir()
        yield draft
        _sync_folder(draft)
        if not os.path.lexists(path):
            draft.rename(path)
        elif not _exchange(draft, path):
            _swap_in_two_steps(draft, path)


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    draft = _beside(path, "draft")
    with locked(path, wait=True):
        _remove(draft)  # A killed run leaves its own.
        try:
            yield draft
        finally:
            _remove(draft)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two names atomically, which Python has no call for. False if the system cannot."""
    names = os.fsencode(first), os.fsencode(second)
    if rename := _c_function("renameat2"):  # Linux
        return not rename(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _RENAME_EXCHANGE)
    if rename := _c_function("renamex_np"):  # macOS
        return not rename(*names, _RENAME_EXCHANGE)
    return False


def _swap_in_two_steps(draft: Path, path: Path) -> None:
    """A kill between the two leaves no folder under the name, but never part of one."""
    _remove(old := _beside(path, "old"))
    try:
        path.rename(old)
        draft.rename(path)
    finally:
        if not os.path.lexists(path):
            old.rename(path)
    _remove(old)


def _beside(path: Path, purpose: str) -> Path:
    """A hidden name with the same extension."""
    path = _real(path) if path.name in ("", "..") else _real(path.parent) / path.name
    return path.with_name(f".{purpose}-{path.name}")


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        return path.unlink(missing_ok=True)
    for folder, _, _ in os.walk(path):  # A copy of a read-only folder is read-only too.
        Path(folder).chmod(0o700)
    shutil.rmtree(path)


def _sync(path: Path) -> None:
    with path.open("rb" if os.name == "posix" else "rb+") as file:
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """On Linux, with one call: an fsync for each of a million photos would take hours."""
    if syncfs := _c_function("syncfs"):
        descriptor = os.open(folder, os.O_RDONLY)
        syncfs(descriptor)
        return os.close(descriptor)
    for file in folder.rglob("*"):
        if file.is_file() and not file.is_symlink():
            _sync(file)


def _c_function(name: str) -> Any:
    return getattr(ctypes.CDLL(None), name, None) if os.name == "posix" else None


@contextmanager
def _explaining_unwritable(path: Path) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise GroundnliError(
            f"Another process is writing {path}. Wait for it, or name another output."
        ) from None
    except OSError as error:
        raise GroundnliError(f"{path} cannot be written: {error.strerror}.") from None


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
    for here, folders, files in os.walk(folder, onerror=_refuse_unreadable, followlinks=True):
        if (real := os.path.realpath(here)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if hidden or name[0] != ".")
        yield from (Path(here, name) for name in sorted(files) if hidden or name[0] != ".")


def _refuse_unreadable(error: OSError) -> None:
    raise GroundnliError(f"{error.filename} cannot be read: {error.strerror}.")
