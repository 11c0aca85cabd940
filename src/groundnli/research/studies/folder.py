"""A study's folder: its design, its photos and the organiser's token."""

import secrets
import shutil
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from more_itertools import first
from pydantic import ValidationError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Photo
from groundnli.formats.photos import as_jpeg, photo_problem
from groundnli.research.studies.design import Design, Item
from groundnli.runtime.files import write_text


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._read: tuple[bytes, Design] | None = None

    @property
    def design(self) -> Design:
        """As the file is now: its texts may be edited while the study is served."""
        try:
            content = (self.path / "study.json").read_bytes()
            if self._read is None or self._read[0] != content:
                self._read = content, Design.model_validate_json(content)
            return self._read[1]
        except (FileNotFoundError, NotADirectoryError):
            raise GroundnliError(f"{self.path} is not a study: it has no study.json.") from None
        except ValidationError as error:
            raise GroundnliError(
                f"{self.path} is not a study that this version reads ({first_line(error)})."
            ) from None

    @cached_property
    def organiser_token(self) -> str:
        """Made anew if its file is deleted."""
        return self._random_in("organiser.token")

    @cached_property
    def id(self) -> str:
        """By it a browser tells apart studies that were served at one address."""
        return self._random_in("study.id")

    def replace_item(self, unfit: str) -> None:
        """By the next spare. An item that is already gone is left so."""
        design = self.design.model_copy(deep=True)
        if (
            place := first((n for n, own in enumerate(design.items) if own.id == unfit), None)
        ) is None:
            return
        if not design.spares:
            raise GroundnliError("No spare item is left. Create the study anew with another seed.")
        photo, design.items[place] = self.photo_of(design.items[place]), design.spares.pop(0)
        write_text(self.path / "study.json", design.model_dump_json(indent=1) + "\n")
        if photo:
            photo.unlink(missing_ok=True)

    def lacks_photo(self, item: Item) -> bool:
        return not (photo := self.photo_of(item)) or photo_problem(photo) is not None

    def photo_of(self, item: Item) -> Path | None:
        return self.path / "photos" / Path(item.photo).name if item.photo else None

    def refuse_if_taken(self) -> None:
        """There is no --force: the folder may hold people's answers."""
        if self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise GroundnliError(f"{self.path} already exists. Name a new folder for the study.")

    def create(self, design: Design, photos: Mapping[str, Photo]) -> None:
        self.refuse_if_taken()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(mkdtemp(prefix=".draft-", dir=self.path.parent))
        try:
            (draft / "photos").mkdir()
            for name, photo in photos.items():
                (draft / "photos" / name).write_bytes(as_jpeg(photo, 1200))
            write_text(draft / "study.json", design.model_dump_json(indent=1) + "\n")
            draft.replace(self.path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _random_in(self, name: str) -> str:
        file = self.path / name
        file.touch(mode=0o600)
        if not file.read_text().strip():
            file.write_text(secrets.token_urlsafe(24))
        return file.read_text().strip()
