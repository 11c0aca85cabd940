"""Reading examples from a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.core.labels import Gold, parse_gold
from groundnli.core.spelling import option
from groundnli.formats.claim_rows import claim_rows, guessed_columns
from groundnli.formats.nesting import Place
from groundnli.formats.photo_names import PhotoFolder, held_photo
from groundnli.formats.rows import Naming, Row, as_json_value, column_key
from groundnli.formats.shards import root_of, shards_of
from groundnli.formats.spans import spans_in
from groundnli.formats.tables import FieldRow, NoRowsError, naming_of, read_fields
from groundnli.runtime.files import file_hash, text_hash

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
    "spans": ("spans",),
}
PASSED_THROUGH = ("question", "spans")
"""Fields that are written back like any other column of the user's."""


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

    @cached_property
    def shards(self) -> list["ExampleFile"]:
        return [replace(self, path=path) for path in shards_of(self.path)]

    @property
    def parts(self) -> list["ExampleFile"]:
        return self.shards or [self]

    @cached_property
    def photo_folder(self) -> Path:
        return self.images or (
            root_of(self.path) if self.shards or self.path.is_dir() else self.path.parent
        )

    @cached_property
    def photos(self) -> PhotoFolder:
        return PhotoFolder(self.photo_folder, is_named=self.images is not None)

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
        if self.path.is_dir() and not self.shards:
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
        return (self._example(row, labelled) for row, _ in rows)

    def read_shard(self, labelled: bool = False, required: Iterable[str] = ()) -> Iterator[Example]:
        """Filtering can leave a shard empty."""
        try:
            return self.read(labelled=labelled, required=required)
        except NoRowsError:
            return iter(())

    def claim_rows(self, required: Iterable[str] = ()) -> Iterator[tuple[FieldRow, Place]]:
        records = self._records(required)
        return (own for row in records for own in claim_rows(row, per_line=self.caption_per_line))

    def photo_of(self, record: Row) -> Photo | None:
        """The file that a record of a folder names."""
        for column in (self.columns.get("image"), *FIELDS["image"]):
            if isinstance(name := record.cells.get(column or ""), str):
                return self.photos.locate(name)
        return None

    def layout(self) -> dict[str, str | None]:
        """The columns in order, each with the field that it holds."""
        row, _ = next(self.claim_rows())
        fields = {column: field for field, column in reversed(list(row.columns.items()))}
        own = {column: field for column, field in fields.items() if field not in PASSED_THROUGH}
        return {name: own.get(name) for name in row.cells}

    def read_sources(self) -> Iterator[Example]:
        """Photos and texts to write from. A caption stands in for a premise."""
        for file, row in ((part, row) for part in self.parts for row, _ in part.claim_rows()):
            example = file._example(row, labelled=False)
            premise = example.premise if "premise" in row.columns else example.claim or None
            yield replace(example, claim="", premise=premise, label=None)

    def embedded_photos(self, origins: Set[str | None]) -> dict[str | None, bytes]:
        """The photos that these rows hold as bytes."""
        parts = (p for p in self.parts if any(str(o).startswith(f"{p.path}, ") for o in origins))
        rows = (e for part in parts for e in part.read_shard() if e.origin in origins)
        return {e.origin: e.image for e in rows if isinstance(e.image, bytes)}

    def _records(self, required: Iterable[str] = ()) -> Iterator[FieldRow]:
        return read_fields(
            self.path, FIELDS, required, self.columns, encoding=self.encoding, guess=guessed_columns
        )

    def _example(self, row: FieldRow, labelled: bool) -> Example:
        content, image_name = held_photo(row.cell("image")) or (None, _image_name(row))
        # The label stays among the other columns, since in output `label` is the verdict.
        shown = {row.columns.get(name) for name in ("id", "image", "premise", "claim")}
        shown.discard(row.columns.get("caption_id"))
        # A separator at the end of each line makes a column with no name and no content.
        shown.update(
            name for name, cell in row.cells.items() if cell == "" and name[:7] == "column "
        )
        return Example(
            row.text("claim") or "",
            premise=row.text("premise"),
            image=content or (self.photos.locate(image_name) if image_name else None),
            image_name=image_name,
            question=row.text("question"),
            spans=spans_in(row) if labelled else None,
            label=_gold(row, labelled, self.labels),
            id=row.text("id"),
            caption_id=row.text("caption_id"),
            group=row.text("group"),
            extra={
                name: as_json_value(cell) for name, cell in row.cells.items() if name not in shown
            },
            origin=row.origin,
            problem=row.problem or _nested_field(row),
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


def _nested_field(row: FieldRow) -> str | None:
    for name in ("claim", "premise", "image"):
        if name == "image" and held_photo(row.cell(name)):
            continue
        if isinstance(row.cell(name), list | dict):
            return f'"{row.columns[name]}" holds a list or an object. Use a dotted path'
    return None
