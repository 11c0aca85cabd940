"""Reading JSON Lines, and JSON lists of any length in bounded memory."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import ijson

from groundnli.core.errors import GroundnliError, first_line
from groundnli.data.rows import Row, open_text, read_lines


def read_json_rows(path: Path, *, line_by_line: bool) -> Iterator[Row]:
    with open_text(path) as file:
        is_list = file.read(4096).lstrip().startswith("[")
    if line_by_line and not is_list:
        return _read_lines(path)
    return _read_values(path, "item" if is_list else "")


def _read_lines(path: Path) -> Iterator[Row]:
    for number, line in read_lines(path):
        if line.strip():
            try:
                yield _row(number, json.loads(line))
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', 'too deep')})")


def _read_values(path: Path, prefix: str) -> Iterator[Row]:
    number = 0
    with open_text(path) as file:
        try:
            values = ijson.items(_Utf8(file), prefix, multiple_values=True, use_float=True)
            for number, value in enumerate(values, 1):
                yield _row(number, value)
        except ijson.JSONError as error:
            raise GroundnliError(
                f"{path}, row {number + 1}: not valid JSON ({first_line(error).rstrip('.')})."
            ) from None


def _row(number: int, value: object) -> Row:
    if isinstance(value, dict):
        return Row(number, value)
    return Row(number, {}, "not a JSON object")


class _Utf8:
    """ijson wants bytes, and would stumble on the byte-order mark that `open_text` drops."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        return self._file.read(size // 4).encode()
