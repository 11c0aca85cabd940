"""Telling a data set of several files from a single table or a folder of captioned photos."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse, takewhile
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.formats.files.captioned_folders import caption_beside
from groundnli.formats.rows import open_text, table_format
from groundnli.runtime.files import PHOTO_EXTENSIONS, files_in

METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
"""Hugging Face's names for the table that lies beside its photos."""
_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")
_RESULTS_SOURCE = re.compile(r'"source": {"format": \d+, "input": ')
_SHARD_FORMATS = (".tar", ".parquet", ".jsonl")
_SHARD_NUMBER = re.compile(r"(?:^|[-_])0\d*$")


def is_pattern(path: Path) -> bool:
    return _has_magic(str(path)) and not path.exists()


def root_of(path: Path) -> Path:
    """The folder that the shards' names count from."""
    if not is_pattern(path):
        return path
    return Path(
        *takewhile(lambda part: not _has_magic(part) or Path(part).exists(), path.parts[:-1])
    )


def shards_of(path: Path) -> list[Path]:
    """Empty where the path is one table or one folder of captioned photos."""
    if is_pattern(path):
        shards = sorted({file for pattern in _ranges(str(path)) for file in _matches(pattern)})
        return [shard for shard in shards if not _holds_results(shard)] or shards
    kinds: dict[str, list[Path]] = {kind: [] for kind in ("metadata", *_SHARD_FORMATS)}
    for file in files_in(path) if path.is_dir() else ():
        if file.suffix.lower() in PHOTO_EXTENSIONS and caption_beside(file):
            return []
        kind = "metadata" if file.name.lower() in METADATA else table_format(file)
        if kind in kinds:
            kinds[kind].append(file)
    of_each_kind = (sorted(filterfalse(_holds_results, files)) for files in kinds.values())
    return next(filter(None, of_each_kind), [])


def refuse_if_mixed(folder: Path, shards: Sequence[Path]) -> None:
    """A folder is read as one kind of input, so it may not hold rows of another kind too."""
    if not folder.is_dir() or (shards and shards[0].name.lower() in METADATA):
        return
    if shards:
        # img2dataset puts a Parquet file with no photos beside each tar.
        stems, held = set(map(_stem, shards)), f"{table_format(shards[0])} files"
        tables = (file for file in files_in(folder) if table_format(file) in _SHARD_FORMATS)
        others = (f for f in tables if _stem(f) not in stems and not _holds_results(f))
    else:
        # A tar with no shard's number is more likely the archive that the photos came in.
        held = "captioned photos"
        others = (tar for tar in folder.rglob("[!.]*.tar") if _SHARD_NUMBER.search(tar.stem))
    if other := next(others, None):
        pattern = folder / "**" / f"*{''.join(other.suffixes[-2:])}"
        raise GroundnliError(
            f"{folder} holds {held}, and also {other.relative_to(folder)}. Move one kind out, "
            f"or name one with a quoted pattern, such as '{pattern}'."
        )


def _matches(pattern: str) -> list[Path]:
    """The files that a pattern matches. One that cannot be read is an error here or later."""
    _refuse_unlisted(Path(pattern))
    names = [pattern] if os.path.lexists(pattern) else glob.glob(pattern, recursive=True)  # noqa: PTH207
    if not (files := [path for path in map(Path, names) if not path.is_dir()]):
        raise GroundnliError(
            f"{pattern} matches no file."
            if glob.has_magic(pattern)
            else f"{pattern}: no such file."
        )
    return files


def _refuse_unlisted(pattern: Path) -> None:
    """`glob` passes over a folder that it cannot list."""
    for parent in takewhile(lambda own: own.is_relative_to(root_of(pattern)), pattern.parents):
        for folder in glob.glob(f"{parent}/", recursive=True):  # noqa: PTH207
            try:
                os.scandir(folder).close()
            except OSError as error:
                raise GroundnliError(f"{folder} cannot be read: {error.strerror}.") from None


def _holds_results(file: Path) -> bool:
    """Whether `check` wrote the file. Results that lie among shards are not one of them."""
    if file.with_name(f"{file.name}.journal").exists():
        return True
    if table_format(file) not in (".jsonl", ".parquet") or not file.is_file():
        return False
    if table_format(file) == ".parquet":
        from groundnli.formats.files.parquet import has_column

        return has_column(file, "source.fingerprint")
    with suppress(GroundnliError), open_text(file) as text:
        return bool(_RESULTS_SOURCE.search(text.readline(MAX_ROW_CHARACTERS)))
    return False


def _stem(file: Path) -> Path:
    return file.with_name(file.name.partition(".")[0])


def _has_magic(text: str) -> bool:
    return glob.has_magic(text) or bool(_RANGE.search(text))


def _ranges(pattern: str) -> Iterator[str]:
    """WebDataset's `{00000..00099}`."""
    if not (found := _RANGE.search(pattern)):
        yield pattern
        return
    for number in range(int(found[1]), int(found[2]) + 1):
        yield from _ranges(_RANGE.sub(str(number).zfill(len(found[1])), pattern, count=1))
