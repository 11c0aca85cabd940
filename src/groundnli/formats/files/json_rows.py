"""Reading JSON Lines, and JSON of any length: a list, a wrapped list, or an object by photo."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from more_itertools import consume

from groundnli.core.errors import GroundnliError
from groundnli.formats.files.json_text import DECODER, JsonText
from groundnli.formats.rows import Row, open_text, read_lines

_WRAPPING = ("annotations", "images", "data", "rows", "items", "results", "samples")
"""The keys under which an object may list its rows. COCO has both of the first two."""
_KEYS_SEARCHED = 50


class Member(NamedTuple):
    """A row as the file has it."""

    before: str
    """The comma and spaces since the row before."""
    label: str
    """In an object keyed by photo: the key and its colon."""
    text: str
    value: Any
    key: str | None = None


@dataclass(frozen=True)
class JsonLayout:
    rows_under: str | None = None
    is_keyed: bool = False
    is_lines: bool = False

    @classmethod
    def of(cls, path: Path, encoding: str | None, is_known: Callable[[str], bool]) -> "JsonLayout":
        lists: list[str] = []
        with open_text(path, encoding) as file, suppress(ValueError):  # Reading it will say more.
            text = JsonText(file)
            if text.peek() == "[":
                return cls()
            is_lines = ".json" not in map(str.lower, path.suffixes[-2:])
            if is_lines or text.peek() != "{":
                return cls(is_lines=is_lines)
            for place, _ in enumerate(text.members()):
                key = text.key()
                if key in _WRAPPING and text.peek() == "[":
                    kinds = (type(_skipped(text)) for _ in text.members())
                    if next(kinds, dict) is dict:
                        if key == _WRAPPING[0]:
                            return cls(key)
                        lists.append(key)
                    consume(kinds)
                elif is_known(key) and not lists and text.peek() not in "[{" and key != "id":
                    return cls()
                elif place > _KEYS_SEARCHED:
                    return cls(is_keyed=True)
                else:
                    _skip(text)
            if not (lists or text.peek()):
                return cls(is_keyed=True)
        return cls(min(lists, key=_WRAPPING.index)) if lists else cls()

    def pieces(self, file: TextIO) -> Iterator[Member | str]:
        """All of the file: its rows, and the text around them."""
        text = JsonText(file)
        if self.rows_under:
            text.peek()
            for _ in text.members():
                if text.key() == self.rows_under:
                    yield from _members(text)
                elif text.peek() == "[":
                    yield from (_whole(piece) for piece in _members(text))
                else:
                    text.value()
                yield text.passed()
        while text.peek():
            if text.peek() == "[" or self.is_keyed:
                yield from _members(text)
            else:
                yield _member(text, is_keyed=False)
        yield text.passed()

    def rows(self, path: Path, encoding: str | None) -> Iterator[Row]:
        if self.is_lines:
            yield from _read_lines(path, encoding)
            return
        names = {}
        if self.rows_under == "annotations":
            photos = (row.cells for row in _read_members(path, encoding, JsonLayout("images")))
            names = {str(photo.get("id")): photo.get("file_name") for photo in photos}
        for row in _read_members(path, encoding, self):
            name = names.get(str(row.cells.get("image_id")))
            yield Row(row.number, {**row.cells, "file_name": name}) if name else row


def _read_members(path: Path, encoding: str | None, layout: JsonLayout) -> Iterator[Row]:
    number = 1
    with open_text(path, encoding) as file:
        try:
            for piece in layout.pieces(file):
                if isinstance(piece, Member):
                    yield _row(number, piece.value, piece.key)
                    number += 1
        except UnicodeError:
            raise
        except ValueError as error:
            raise GroundnliError(f"{path}, row {number}: {error}.") from None


def _read_lines(path: Path, encoding: str | None) -> Iterator[Row]:
    for number, line in read_lines(path, encoding):
        if line.strip():
            try:
                yield _row(number, DECODER.decode(line))
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', 'too deep')})")


def _row(number: int, value: object, key: str | None = None) -> Row:
    if key is not None:
        return Row(
            number, {"image": key} | (value if isinstance(value, dict) else {"caption": value})
        )
    if isinstance(value, dict):
        return Row(number, value)
    return Row(number, {}, "not a JSON object")


def _members(text: JsonText) -> Iterator[Member | str]:
    is_keyed = text.peek() == "{"
    yield text.passed()
    for place, _ in enumerate(text.members()):
        member = _member(text, is_keyed=is_keyed)
        if not place:
            yield member.before[0]
            member = member._replace(before=member.before[1:])
        yield member


def _member(text: JsonText, *, is_keyed: bool) -> Member:
    before = text.passed()
    key = text.key() if is_keyed else None
    label, value = text.passed(), text.value()
    return Member(before, label, text.passed(), value, key)


def _whole(piece: Member | str) -> str:
    return piece if isinstance(piece, str) else piece.before + piece.label + piece.text


def _skip(text: JsonText) -> None:
    consume(_members(text) if text.peek() in "[{" else [text.value()])


def _skipped(text: JsonText) -> Any:
    return _member(text, is_keyed=False).value
