"""Reading a folder of photos that each have a .txt caption beside them."""

from collections.abc import Iterator
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.limits import MAX_ROW_CHARACTERS
from groundnli.formats.rows import Row, open_text
from groundnli.runtime.files import photos_in


def read_captioned_folder(folder: Path, encoding: str | None) -> Iterator[Row]:
    photos = photos_in(folder)
    if not photos:
        raise GroundnliError(
            f"{folder} is a folder with no photos. Name a table, or another folder."
        )
    for number, photo in enumerate(photos, 1):
        name, caption, problem = photo.relative_to(folder).as_posix(), "", None
        beside = (
            path
            for end in (".txt", ".TXT")
            for path in (photo.with_suffix(end), Path(f"{photo}{end}"))
        )
        try:
            if text_file := next(filter(Path.is_file, beside), None):
                with open_text(text_file, encoding) as file:
                    caption = " ".join(file.read(MAX_ROW_CHARACTERS).split())
        except GroundnliError as error:
            problem = str(error).rstrip(".")
        yield Row(number, {"image": name, "caption": caption}, problem)
