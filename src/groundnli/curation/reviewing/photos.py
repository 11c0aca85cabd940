"""Finding the photo of a result: on disk, in its row of the input, or in an old journal."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Photo
from groundnli.formats.examples import ExampleFile
from groundnli.formats.photo_names import PhotoFolder
from groundnli.formats.rows import table_format
from groundnli.formats.shards import root_of
from groundnli.formats.sources import input_of
from groundnli.jobs.journal import Record, embedded_photos
from groundnli.jobs.runner import Destination


class ResultPhotos:
    def __init__(self, results: Path, images: Path | None, noted_folder: str | None) -> None:
        self._results, self._images = results, images
        self._folder = PhotoFolder(images or results.parent / (noted_folder or ""), bool(images))
        self._expected: Sequence[Record] = ()
        self._held: dict[tuple[str, int], Photo | None] = {}
        self._lock = threading.Lock()
        self._part = lru_cache(64)(self._part_at)

    def expect(self, results: Sequence[Record]) -> None:
        """A file is read from its start, so one pass fetches the photos of a whole page."""
        with self._lock:
            self._expected, self._held = results, {}

    def of(self, result: Record) -> Photo | None:
        name = result["image"]
        if source := result.get("source"):
            with suppress(GroundnliError, OSError):
                return self._in_input(source, name)
        else:
            with embedded_photos(Destination(self._results).journal) as embedded:
                if content := embedded(result["number"], result):
                    return content
        return self._folder.locate(name) if name else None

    def shown(self, result: Record) -> Photo:
        """Where there is none, the error says why."""
        photo, source = self.of(result), result.get("source")
        if source and (not photo or (isinstance(photo, Path) and not photo.exists())):
            try:
                self._in_input(source, result["image"])
            except OSError as error:
                raise PhotoError(f"{error.filename}, the input: {error.strerror}") from None
            except GroundnliError as error:
                raise PhotoError(str(error)) from None
        if not photo:
            raise PhotoError("this row has no photo")
        return photo

    def _in_input(self, source: Record, name: str | None) -> Photo | None:
        shard, row = source.get("shard", ""), int(source["row"])
        part = self._part(source["input"], source.get("options"), shard)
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
                self._held |= {(shard, n): example.image for n, example in examples if n in rows}
            return self._held.get((shard, row))

    def _part_at(self, path: str, options: str | None, shard: str) -> ExampleFile:
        whole = input_of({"input": path, "options": options}, self._results)
        own = root_of(whole.path) / shard if shard else whole.path
        return replace(whole, path=own, images=self._images or whole.images)
