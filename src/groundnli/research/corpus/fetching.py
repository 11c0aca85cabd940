"""Downloading the public files that the corpus is built from."""

import json
import logging
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from math import ceil
from pathlib import Path, PurePosixPath
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from more_itertools import last

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.messages import option
from groundnli.runtime.files import prepare_output, replacing
from groundnli.runtime.progress import track

log = logging.getLogger(__name__)

_MEGABYTE = 1 << 20
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Download:
    address: str
    members: tuple[str, ...] = ()
    """The files wanted from a zip. With none, the download is kept as it is."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.address).name


SNLI = (
    Download(
        "https://nlp.stanford.edu/projects/snli/snli_1.0.zip",
        ("snli_1.0_train.jsonl", "snli_1.0_dev.jsonl", "snli_1.0_test.jsonl"),
    ),
    Download("https://nlp.stanford.edu/projects/snli/snli_1.0_test_hard.jsonl"),
)
WORDNET = (
    Download(
        "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
    ),
)
FLICKR30K_FORM = "https://shannon.cs.illinois.edu/DenotationGraph/"


def fetch(download: Download, out: Path, mirror: str | None = None) -> list[Path]:
    """Download and unpack whatever `out` still lacks. An interrupted download goes on."""
    wanted = [out / name for name in download.members or [download.name]]
    if all(map(_is_sound, wanted)):
        return wanted
    target = out / download.name
    prepare_output(target, overwrite=True)
    if not _is_sound(target):
        address = f"{mirror.rstrip('/')}/{download.name}" if mirror else download.address
        _download(address, target)
    if download.members:
        _unpack(target, wanted)
        target.unlink()
    return wanted


def _is_sound(path: Path, name: str | None = None) -> bool:
    """Whether a file is what its name says: a whole zip, or JSON Lines."""
    try:
        if (name or path.name).endswith(".zip"):
            with zipfile.ZipFile(path) as zipped:
                return zipped.testzip() is None
        with path.open("rb") as file:
            lines = filter(bytes.strip, file)
            ends = (top := next(lines, b"")), last(lines, top)
        return all(isinstance(json.loads(line), dict) for line in ends)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return False


def _download(address: str, target: Path) -> None:
    part = target.with_name(f"{target.name}.part")
    have = part.stat().st_size if part.exists() else 0
    log.info("%s %s.", "Resuming" if have else "Downloading", address)
    try:
        request = Request(address, headers={"Range": f"bytes={have}-"} if have else {})
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            if response.headers.get_content_type() == "text/html":
                raise ConnectionError("a web page came in its place, perhaps a login")
            resumed = response.status == HTTPStatus.PARTIAL_CONTENT
            size = int(response.headers.get("Content-Length", 0))
            blocks: Iterator[bytes] = iter(lambda: response.read(_MEGABYTE), b"")
            with part.open("ab" if resumed else "wb") as file:
                blocks = track(blocks, f"{target.name} (MB)", ceil(size / _MEGABYTE) or None)
                received = sum(map(file.write, blocks))
            if received < size:
                raise ConnectionError("the connection closed early")
    except (OSError, HTTPException, ValueError) as error:
        if (
            isinstance(error, HTTPError)
            and error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE
        ):
            part.unlink()
            return _download(address, target)
        raise GroundnliError(
            f"{address} could not be downloaded ({getattr(error, 'reason', first_line(error))}). "
            f"Run the command again to go on, or name another address with {option('mirror')}."
        ) from None
    if not _is_sound(part, target.name):
        part.unlink()
        raise GroundnliError(
            f"What came from {address} is not {target.name}. It may be a login page of your "
            f"network. Try again, or name another address with {option('mirror')}."
        )
    part.replace(target)


def _unpack(archive: Path, wanted: list[Path]) -> None:
    """Members are picked by name and written where we say, so no path in a zip is followed."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            members = {PurePosixPath(name).name: name for name in zipped.namelist()}
            for path in wanted:
                with (
                    zipped.open(members[path.name]) as member,
                    replacing(path) as draft,
                    draft.open("wb") as file,
                ):
                    shutil.copyfileobj(member, file)
    except (zipfile.BadZipFile, KeyError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else first_line(error)
        archive.unlink()
        raise GroundnliError(f"{archive.name} is damaged ({reason}). Fetch it again.") from None
