"""Reading examples from a table."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import Gold, parse_gold
from groundnli.core.spelling import option
from groundnli.formats.rows import as_json_value, table_format
from groundnli.formats.spans import spans_in
from groundnli.formats.tables import FieldRow, column_key, read_fields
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

    @cached_property
    def photo_folder(self) -> Path:
        return self.images or (self.path if self.path.is_dir() else self.path.parent)

    @property
    def signature(self) -> str:
        if self.path.is_dir():
            content = text_hash(ascii([row.cells for row in self._rows()]))
        else:
            content = file_hash(self.path)
        parts = [f"data:{content}", *(f"{k}={name}" for k, name in sorted(self.columns.items()))]
        parts += [f"encoding:{self.encoding}"] if self.encoding != "utf-8" else []
        return "|".join(parts + ([f"labels:{','.join(self.labels)}"] if self.labels else []))

    def read(self, *, labelled: bool = False, required: Iterable[str] = ()) -> Iterator[Example]:
        """Stream the examples. If `labelled`, a label that is not ours is an error."""
        if self.images is not None and not self.images.is_dir():
            raise GroundnliError(f"{option('images', self.images)}: no such folder.")
        required = ["claim", *(["label"] if labelled else []), *required]
        rows = self._rows(required)
        return (self._example(row, labelled) for row in rows)

    def layout(self) -> dict[str, str | None]:
        """The columns in order, each with the field that it holds."""
        row = next(self._rows())
        fields = {column: field for field, column in reversed(list(row.columns.items()))}
        own = {column: field for column, field in fields.items() if field not in PASSED_THROUGH}
        return {name: own.get(name) for name in row.cells}

    def read_sources(self) -> Iterator[Example]:
        """Photos and texts to write from. A caption stands in for a premise."""
        for row in self._rows():
            example = self._example(row, labelled=False)
            premise = example.premise if "premise" in row.columns else example.claim or None
            yield replace(example, claim="", premise=premise, label=None)

    def embedded_photos(self, origins: Container[str | None]) -> dict[str | None, bytes]:
        """The photos that these rows hold as bytes, which only Parquet can."""
        rows = self.read() if table_format(self.path) == ".parquet" else ()
        return {
            e.origin: e.image for e in rows if e.origin in origins and isinstance(e.image, bytes)
        }

    def _rows(self, required: Iterable[str] = ()) -> Iterator[FieldRow]:
        return read_fields(self.path, FIELDS, required, self.columns, encoding=self.encoding)

    def _example(self, row: FieldRow, labelled: bool) -> Example:
        content, image_name = _embedded_photo(row) or (None, _image_name(row))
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
            image=content or (self._locate(image_name) if image_name else None),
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

    def _locate(self, name: str) -> str | Path:
        if "://" in name:
            return name
        return self.photo_folder / name.replace("\\", "/")


def read_examples(
    path: str | PathLike[str],
    images: str | PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    encoding: str = "utf-8",
    labels: Sequence[str] = (),
) -> Iterator[Example]:
    """Stream the rows of a table. `labels` says what 0, 1 and 2 mean, where it has those.

    >>> next(read_examples("claims.csv", images="photos", columns={"claim": "alt"})).image
    PosixPath('photos/dog.jpg')
    """
    folder = None if images is None else Path(images)
    return ExampleFile(Path(path), folder, columns or {}, encoding, labels).read()


def _embedded_photo(row: FieldRow) -> tuple[bytes | None, str | None] | None:
    """The bytes and the name of a photo that Parquet holds, bare or as Hugging Face does."""
    cell = row.cells.get(row.columns.get("image", ""))
    if isinstance(cell, bytes):
        return cell, None
    if (
        isinstance(cell, dict)
        and cell.keys() == {"bytes", "path"}
        and isinstance(cell["bytes"], bytes | None)
    ):
        return cell["bytes"], cell["path"] and str(cell["path"])
    return None


def _image_name(row: FieldRow) -> str | None:
    name = row.text("image")
    if name is None:
        return None
    column = column_key(row.columns["image"])
    if column == "captionid":
        # SNLI's captions from Visual Genome have no Flickr30k photo.
        return None if name.startswith("vg_") else name.partition("#")[0]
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
        if name == "image" and _embedded_photo(row):
            continue
        if name in row.columns and isinstance(row.cells[row.columns[name]], list | dict):
            return f'"{row.columns[name]}" holds a list or an object, not text'
    return None
