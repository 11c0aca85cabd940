"""Reading examples from a table."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.core.labels import Gold, parse_gold
from groundnli.core.messages import option
from groundnli.formats.cells import structure_in
from groundnli.formats.claim_rows import claim_rows
from groundnli.formats.columns import resolve_columns
from groundnli.formats.nesting import Place
from groundnli.formats.photo_names import PhotoFolder, held_photo
from groundnli.formats.rows import Naming, Row, as_json_value, column_key
from groundnli.formats.shards import refuse_if_mixed, root_of, shards_of
from groundnli.formats.spans import spans_in
from groundnli.formats.tables import FIRST_ROWS, FieldRow, NoRowsError, Table, naming_of
from groundnli.runtime.files import file_hash, text_hash

log = logging.getLogger(__name__)

FIELDS = {
    "claim": ("claim", "hypothesis", "sentence2", "caption", "text", "comment"),
    "premise": ("premise", "sentence1"),
    "image": (
        *("image", "photo", "file_name", "image_name", "image_path"),
        *("Flickr30K_ID", "Flikr30kID", "captionID"),
    ),
    "label": ("label", "gold_label"),
    "id": ("id", "pair_id"),
    "caption_id": ("caption_id",),
    "group": ("group",),
    "question": ("question", "prompt"),
    "reference": ("reference", "references", "expected_output", "ground_truth"),
    "spans": ("spans",),
}
PASSED_THROUGH = ("question", "reference", "spans")
"""Fields that are written back like any other column of the user's."""
_CONTAINERS = (list, dict, bytes)
_SHOWN = ("id", "image", "premise", "claim")
"""Fields that results have under their own names. The label is not one: there it is the verdict."""


@dataclass(frozen=True)
class ExampleFile:
    """A table of examples, and how to read it."""

    path: Path
    images: Path | None = None
    """The folder of photos. By default they lie beside the table."""
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    labels: Sequence[str] = ()
    """What the labels 0, 1 and so on mean."""
    caption_per_line: bool = False
    settled: Mapping[str, str] | None = None
    """The mapping, where it is known already: a shard's, or the one that results store."""
    resolve: Callable[[Table], dict[str, str]] = resolve_columns

    @cached_property
    def shards(self) -> list["ExampleFile"]:
        return [replace(self, path=path, settled=self.mapping) for path in self._shard_paths]

    @property
    def parts(self) -> list["ExampleFile"]:
        return self.shards or [self]

    @cached_property
    def mapping(self) -> Mapping[str, str]:
        """The column or dotted path of each field. The first shard with rows decides for all."""
        if self.settled is not None:
            return self.settled
        for path in self._shard_paths:
            with suppress(NoRowsError):
                return self._resolve(self._open(path))
        return {} if self._shard_paths else self._resolve(self._open(self.path))

    @cached_property
    def photo_folder(self) -> Path:
        return self.images or (
            root_of(self.path) if self._shard_paths or self.path.is_dir() else self.path.parent
        )

    @cached_property
    def photos(self) -> PhotoFolder:
        is_named = self.images is not None
        return PhotoFolder(self.photo_folder, is_named, self.path.parent, self._first_photo_names)

    @property
    def naming(self) -> Naming:
        return naming_of(FIELDS, self.columns)

    @cached_property
    def fingerprint(self) -> str:
        """Of the rows, and not of the photos that they name."""
        if self.shards:
            return text_hash(" ".join(shard.fingerprint for shard in self.shards))
        if not self.path.is_dir():
            return file_hash(self.path)
        return text_hash(ascii([row.cells for row in self._records()]))

    @property
    def signature(self) -> str:
        if self.path.is_dir() and not self._shard_paths:
            # As the first release's journals have it: with each caption on one line.
            rows = (row.cells for row in self._records())
            content = text_hash(
                ascii([{**r, "caption": " ".join(r["caption"].split())} for r in rows])
            )
        else:
            content = self.fingerprint
        return "|".join([f"data:{content}", *self.settings])

    @property
    def settings(self) -> list[str]:
        parts = [f"{field}={name}" for field, name in sorted(self.columns.items())]
        parts += [f"encoding:{self.encoding}"] if self.encoding != "utf-8" else []
        parts += [f"labels:{','.join(self.labels)}"] if self.labels else []
        return parts + (["caption-per-line"] if self.caption_per_line else [])

    def read(self, *, labelled: bool = False, required: Iterable[str] = ()) -> Iterator[Example]:
        """Stream the examples. If `labelled`, a label that is not ours is an error."""
        if self.images is not None and not self.images.is_dir():
            raise GroundnliError(f"{option('images', self.images)}: no such folder.")
        if self.shards:
            return (e for shard in self.shards for e in shard.read_shard(labelled, required))
        rows = self.claim_rows(["claim", *(["label"] if labelled else []), *required])
        locate = lru_cache(1)(self.photos.locate)  # A photo's claims mostly come in a row.
        return (self._example(row, locate, labelled) for row, _ in rows)

    def read_shard(self, labelled: bool = False, required: Iterable[str] = ()) -> Iterator[Example]:
        """Filtering can leave a shard empty."""
        try:
            return self.read(labelled=labelled, required=required)
        except NoRowsError:
            return iter(())

    def claim_rows(self, required: Iterable[str] = ()) -> Iterator[tuple[FieldRow, Place]]:
        """A row for each claim, with the claim's place in its record."""
        records = self._records(required)
        return (own for row in records for own in claim_rows(row, per_line=self.caption_per_line))

    def log_mapping(self, mapping: Mapping[str, str]) -> None:
        columns = ", ".join(f"{field}={mapping[field]}" for field in FIELDS if field in mapping)
        photos = f"; photos in {self.images}" if self.images and "image" in mapping else ""
        log.info("Reading %s: %s%s.", self.path, columns, photos)

    def photo_of(self, record: Row) -> Photo | None:
        """The file that a record of a folder names."""
        for column in (self.mapping.get("image"), *FIELDS["image"]):
            if isinstance(name := record.cells.get(column or ""), str):
                return self.photos.locate(name)
        return None

    def read_sources(self) -> Iterator[Example]:
        """Photos and texts to write from. A caption stands in for a premise."""
        if "claim" not in self.mapping:  # Or it has been logged.
            self.log_mapping(self.mapping)
        for file, row in ((part, row) for part in self.parts for row, _ in part.claim_rows()):
            example = file._example(row, file.photos.locate, labelled=False)
            premise = example.premise if "premise" in row.columns else example.claim or None
            yield replace(example, claim="", premise=premise, label=None)

    def embedded_photos(self, origins: Set[str | None]) -> dict[str | None, bytes]:
        """The photos that these rows hold as bytes."""
        parts = (p for p in self.parts if any(str(o).startswith(f"{p.path}, ") for o in origins))
        rows = (e for part in parts for e in part.read_shard() if e.origin in origins)
        return {e.origin: e.image for e in rows if isinstance(e.image, bytes)}

    @cached_property
    def _shard_paths(self) -> list[Path]:
        return shards_of(self.path)

    def _resolve(self, table: Table) -> dict[str, str]:
        if self.resolve is resolve_columns:  # Older results were made without this check.
            refuse_if_mixed(self.path, self._shard_paths)
        if "claim" in (mapping := self.resolve(table)):
            self.log_mapping(mapping)
        return mapping

    def _open(self, path: Path) -> Table:
        return Table(path, FIELDS, self.columns, self.encoding)

    def _records(self, required: Iterable[str] = ()) -> Iterator[FieldRow]:
        table = self._open(self.path)
        if self.settled is None and "mapping" not in vars(self):
            # Fills the cached property, since a large workbook or folder is slow to open twice.
            vars(self)["mapping"] = self._resolve(table)
        return table.rows(self.mapping, required)

    def _first_photo_names(self) -> list[str]:
        try:
            rows = islice(self.parts[0].claim_rows(), FIRST_ROWS)
            return [name for row, _ in rows if (name := _photo_in(row)[1])]
        except GroundnliError:
            return []  # Results can be reviewed after their input is gone.

    def _example(self, row: FieldRow, locate: Callable[[str], Photo], labelled: bool) -> Example:
        content, image_name = _photo_in(row)
        shown = set(map(row.columns.get, _SHOWN))
        shown.discard(row.columns.get("caption_id"))
        premise = _premise_in(row)
        if not isinstance(premise, str | None):  # Results have its text, so the cell stays too.
            shown.discard(row.columns["premise"])
        return Example(
            row.text("claim") or "",
            premise=premise,
            image=content or (locate(image_name) if image_name else None),
            image_name=image_name,
            question=row.text("question"),
            reference=_reference_in(row),
            spans=spans_in(row) if labelled else None,
            label=_gold(row, labelled, self.labels) if "label" in row.columns else None,
            id=row.text("id"),
            caption_id=row.text("caption_id"),
            group=row.text("group"),
            extra={
                name: as_json_value(cell)
                for name, cell in row.cells.items()
                # A separator at the end of each line makes a column with no name and no content.
                if name not in shown and not (cell == "" and name[:7] == "column ")
            },
            origin=row.origin,
            problem=row.problem or _not_text(row),
        )


def read_examples(
    path: str | PathLike[str],
    images: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    encoding: str = "utf-8",
    labels: Sequence[str] = (),
    caption_per_line: bool = False,
) -> Iterator[Example]:
    """Stream the rows of a table. `labels` says what 0, 1 and 2 mean, where it has those.

    >>> next(read_examples("claims.csv", images="photos", columns={"claim": "alt"})).image
    PosixPath('photos/dog.jpg')
    """
    folder = None if images is None else Path(images)
    return ExampleFile(Path(path), folder, columns or {}, encoding, labels, caption_per_line).read()


def _photo_in(row: FieldRow) -> tuple[bytes | None, str | None]:
    """The content of the row's photo, if the row holds it, and its name."""
    return held_photo(row.cell("image")) or (None, _image_name(row))


def _premise_in(row: FieldRow) -> Any:
    """A text, a list or an object."""
    if isinstance(cell := row.cell("premise"), list | dict):
        return as_json_value(cell)
    return structure_in(text) if (text := row.text("premise")) else None


def _reference_in(row: FieldRow) -> str | None:
    """Several references count as one."""
    if isinstance(cell := row.cell("reference"), list):
        return "\n\n".join(own for own in cell if isinstance(own, str)) or None
    return None if isinstance(cell, _CONTAINERS) else row.text("reference")


def _image_name(row: FieldRow) -> str | None:
    name = row.text("image")
    if name is None:
        return None
    column = column_key(row.columns["image"])
    if column == "captionid":
        # SNLI's captions from Visual Genome have no Flickr30k photo.
        return None if name.startswith("vg_") else name.partition("#")[0]
    if column == "filename" and isinstance(folder := row.cells.get("filepath"), str):
        return name if folder.endswith(name) else f"{folder}/{name}"  # Karpathy's split
    if column in ("flickr30kid", "flikr30kid") and not Path(name).suffix:
        return f"{name}.jpg"
    return name


def _gold(row: FieldRow, labelled: bool, numbered: Sequence[str]) -> Gold | None:
    try:
        return None if row.problem else parse_gold(row.text("label") or "", numbered)
    except GroundnliError as error:
        if labelled:
            raise GroundnliError(f"{row.origin}: {error}") from None
        return None


def _not_text(row: FieldRow) -> str | None:
    """What is wrong, if a field holds something other than one text."""
    for name in ("claim", "premise", "image"):
        cell = row.cell(name)
        wrong = (bytes,) if name == "premise" else _CONTAINERS
        if isinstance(cell, wrong) and not (name == "image" and held_photo(cell)):
            held = "bytes, not text" if isinstance(cell, bytes) else "a list or an object"
            return f'"{row.columns[name]}" holds {held}. Use a dotted path'
    return None
