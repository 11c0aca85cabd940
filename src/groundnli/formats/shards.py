"""Telling a data set of several files from a single table or a folder of captioned photos."""

import glob
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.formats.files.captioned_folders import caption_beside
from groundnli.formats.rows import table_format
from groundnli.runtime.files import PHOTO_EXTENSIONS, files_in

METADATA = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
"""Hugging Face's names for the table that lies beside its photos."""
_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")
_MOST_SHARDS = 1_000_000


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
        names = (name for own in _ranges(str(path)) for name in glob.glob(own, recursive=True))  # noqa: PTH207
        if not (shards := sorted(filter(Path.is_file, map(Path, set(names))))):
            raise GroundnliError(f"{path} matches no file.")
        return shards
    kinds: dict[str, list[Path]] = {"metadata": [], ".tar": [], ".parquet": [], ".jsonl": []}
    for file in files_in(path) if path.is_dir() else ():
        if file.suffix.lower() in PHOTO_EXTENSIONS and caption_beside(file):
            return []
        kind = "metadata" if file.name.lower() in METADATA else table_format(file)
        # Results that `check` wrote into the folder are no shard of it.
        if kind in kinds and not file.with_name(f"{file.name}.journal").exists():
            kinds[kind].append(file)
    # img2dataset puts a Parquet file with no photos beside each tar.
    return sorted(next(filter(None, kinds.values()), []))


def _has_magic(text: str) -> bool:
    return glob.has_magic(text) or bool(_RANGE.search(text))


def _ranges(pattern: str) -> Iterator[str]:
    """WebDataset's `{00000..00099}`."""
    if not (found := _RANGE.search(pattern)):
        yield pattern
        return
    for number in range(int(found[1]), int(found[2]) + 1)[:_MOST_SHARDS]:
        yield from _ranges(_RANGE.sub(str(number).zfill(len(found[1])), pattern, count=1))
