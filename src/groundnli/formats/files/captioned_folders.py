"""Reading a folder of photos that each have a caption beside them."""

from collections.abc import Iterator
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.formats.rows import Row, open_text
from groundnli.runtime.files import photos_in

CAPTION_EXTENSIONS = (".txt", ".caption", ".captions", ".cap", ".text", ".tags")


def read_captioned_folder(folder: Path, encoding: str | None) -> Iterator[Row]:
    photos = photos_in(folder)
    if not photos:
        raise GroundnliError(
            f"{folder} is a folder with no photos and no shards. Name a table, or another folder."
        )
    for number, photo in enumerate(photos, 1):
        name, caption, problem = photo.relative_to(folder).as_posix(), "", None
        members = {}
        try:
            if text_file := caption_beside(photo):
                members["caption"] = text_file.relative_to(folder).as_posix()
                caption = _whole_text(text_file, encoding)
        except GroundnliError as error:
            problem = str(error).rstrip(".")
        yield Row(number, {"image": name, "caption": caption}, problem, members=members)


def caption_beside(photo: Path) -> Path | None:
    ends = (own for end in CAPTION_EXTENSIONS for own in (end, end.upper()))
    beside = (path for end in ends for path in (photo.with_suffix(end), Path(f"{photo}{end}")))
    return next(filter(Path.is_file, beside), None)


def _whole_text(path: Path, encoding: str | None) -> str:
    with open_text(path, encoding) as file:
        text = file.read(MAX_ROW_CHARACTERS + 1)
    if len(text) > MAX_ROW_CHARACTERS:
        raise GroundnliError(
            f"{path} is longer than the limit of {MAX_ROW_CHARACTERS:,} characters."
        )
    return text
