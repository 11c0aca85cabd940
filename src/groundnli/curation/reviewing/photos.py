"""Finding the photo of a result: on disk, in its row of the input, or in an old journal."""

import json
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example, Photo
from groundnli.formats.examples import ExampleFile
from groundnli.formats.photo_names import PhotoFolder
from groundnli.formats.rows import table_format
from groundnli.formats.shards import root_of
from groundnli.formats.sources import input_of
from groundnli.jobs.journal import Record, embedded_photos
from groundnli.jobs.runner import Destination

_READING = ("format", "input", "options", "columns")
"""The keys of a result's `source` that say how to read its input."""
_HALF_EMOJI = re.compile(r"[\ud800-\udfff\ufffd]|\\ud[89a-f][0-9a-f]{2}")


class ResultPhotos:
    def __init__(self, results: Path, images: Path | None, noted_folder: str | None) -> None:
        self._results, self._images = results, images
        self._folder = PhotoFolder(images or results.parent / (noted_folder or ""), bool(images))
        self._expected: Sequence[Record] = ()
        self._held: dict[tuple[str, int], Example] = {}
        self._lock = threading.Lock()
        self._part = lru_cache(64)(self._part_at)

    def expect(self, results: Sequence[Record]) -> None:
        """A file is read from its start, so one pass fetches the photos of a whole page."""
        with self._lock:
            self._expected, self._held = results, {}

    def of(self, result: Record) -> Photo | None:
        if result.get("source"):
            with suppress(GroundnliError, OSError):
                return self._in_input(result)
        with embedded_photos(Destination(self._results).journal) as embedded:
            if content := embedded(result["number"], result):
                return content
        return self._folder.locate(result["image"]) if result["image"] else None

    def shown(self, result: Record) -> Photo:
        """Where there is none, the error says why."""
        photo, source = self.of(result), result.get("source")
        if source and (not photo or (isinstance(photo, Path) and not photo.exists())):
            try:
                self._in_input(result)
            except OSError as error:
                raise PhotoError(f"{error.filename}, the input: {error.strerror}") from None
            except GroundnliError as error:
                raise PhotoError(str(error)) from None
        if not photo:
            raise PhotoError("this row has no photo")
        return photo

    def _in_input(self, result: Record) -> Photo | None:
        source, name = result["source"], result["image"]
        shard, row = source.get("shard", ""), int(source["row"])
        part = self._part(json.dumps({key: source.get(key) for key in _READING}), shard)
        can_hold = table_format(part.path) in (".parquet", ".tar")
        if name and not can_hold:
            return part.photos.locate(name)
        with self._lock:
            if part.fingerprint != source["fingerprint"]:
                raise GroundnliError(f"{part.path} has changed.")
            if (shard, row) not in self._held:
                sources = (result.get("source") or {} for result in self._expected)
                rows = {row, *(int(s["row"]) for s in sources if s and s.get("shard", "") == shard)}
                examples = enumerate(islice(part.read(), max(rows)), 1)
                self._held |= {(shard, n): example for n, example in examples if n in rows}
            example = self._held.get((shard, row))
        claims = {
            claim_checksum(text or "") for text in (result["claim"], example and example.claim)
        }
        if not example or (len(claims) > 1 and not result["error"]):
            raise GroundnliError(f"{part.path} no longer reads as it did. Check it again.")
        return example.image

    def _part_at(self, source: str, shard: str) -> ExampleFile:
        data = input_of(json.loads(source), self._results)
        path = root_of(data.path) / shard if shard else data.path
        return replace(data, path=path, images=self._images or data.images)


def claim_checksum(claim: str) -> int:
    """Tells whether a result and a row of the input have the same claim, within one process.

    It ignores a leading apostrophe, which version 0.1 stripped, and half of an emoji, which CSV
    and Parquet spell with a backslash or as `?`.
    """
    is_plain = claim.isascii() and "\\" not in claim
    return hash((claim if is_plain else _HALF_EMOJI.sub("", claim)).lstrip("'").replace("?", ""))
