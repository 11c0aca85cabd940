"""Reading JSON Lines, JSON lists of any length in bounded memory, and COCO's captions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import ijson

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.limits import MAX_COCO_CHARACTERS, MAX_ROW_CHARACTERS
from groundnli.formats.rows import Row, open_text, read_lines

_BLOCK = 1 << 16


def read_json_rows(path: Path, encoding: str | None, *, line_by_line: bool) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        is_list = file.read(4096).lstrip().startswith("[")
    if is_list:
        values = _values(path, encoding, "item")
    elif line_by_line:
        return _read_lines(path, encoding)
    else:
        values = (
            _coco_captions(path, encoding)
            if _is_coco(path, encoding)
            else _values(path, encoding, "")
        )
    return (_row(number, value) for number, value in enumerate(values, 1))


def _read_lines(path: Path, encoding: str | None) -> Iterator[Row]:
    for number, line in read_lines(path, encoding):
        if line.strip():
            try:
                yield _row(number, json.loads(line))
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', 'too deep')})")


def _values(
    path: Path, encoding: str | None, prefix: str, most: int = MAX_ROW_CHARACTERS
) -> Iterator[Any]:
    with open_text(path, encoding) as file:
        feed, number = _Feed(file, most), 1
        try:
            for value in ijson.items(feed, prefix, multiple_values=True, use_float=True):
                yield value
                feed.unclaimed, number = 0, number + 1
        except ijson.JSONError as error:
            reason = f"not valid JSON ({first_line(error).rstrip('.')})"
            raise GroundnliError(f"{path}, row {number}: {reason}.") from None
        except OverflowError:
            reason = f"longer than the limit of {most:,} characters"
            raise GroundnliError(f"{path}, row {number}: {reason}.") from None


def _is_coco(path: Path, encoding: str | None) -> bool:
    with open_text(path, encoding) as file:
        start = file.read(_BLOCK)
    try:
        for prefix, event, value in ijson.parse(start.encode()):
            if (prefix, event) in (("images.item", "start_map"), ("annotations.item", "start_map")):
                return True
            if (prefix, event, value) == ("", "end_map", None):
                break
    except ijson.JSONError:
        pass  # Reading it as rows will say what is wrong.
    return False


def _coco_captions(path: Path, encoding: str | None) -> Iterator[dict[str, Any]]:
    def items(name: str) -> Iterator[dict[str, Any]]:
        found = _values(path, encoding, f"{name}.item", MAX_COCO_CHARACTERS)
        return (item for item in found if isinstance(item, dict))

    names = {str(image.get("id")): image.get("file_name") for image in items("images")}
    for caption in items("annotations"):
        yield caption | {"file_name": names.get(str(caption.get("image_id")))}


def _row(number: int, value: object) -> Row:
    if isinstance(value, dict):
        return Row(number, value)
    return Row(number, {}, "not a JSON object")


class _Feed:
    """Gives ijson the bytes that it wants, and stops it when one value runs past `most`."""

    def __init__(self, file: TextIO, most: int) -> None:
        self._file, self._most, self.unclaimed = file, most, 0

    def read(self, size: int) -> bytes:
        if self.unclaimed > self._most:
            raise OverflowError
        text = self._file.read(size // 4)
        self.unclaimed += len(text)
        return text.encode()
