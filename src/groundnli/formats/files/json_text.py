"""Walking a JSON text of any length, value by value, with the text of each as it was written.

Streaming parsers give no offsets, and refuse the NaN that Python itself writes.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from groundnli.core.limits import MAX_ROW_CHARACTERS

_BLOCK = 1 << 16
_SPACE = re.compile(r"\s*")
_MOST_DIGITS = 4000

DECODER = json.JSONDecoder(parse_int=lambda n: int(n) if len(n) < _MOST_DIGITS else n)


class JsonText:
    """What is wrong with the text raises a ValueError."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._place, self._mark = file, "", 0, 0

    def passed(self) -> str:
        """The text since the last call."""
        text, self._mark = self._text[self._mark : self._place], self._place
        return text

    def peek(self) -> str:
        """The next character but for spaces, or nothing at the end."""
        while True:
            self._place = next(_SPACE.finditer(self._text, self._place)).end()
            if self._place < len(self._text) or not self._read_more():
                return self._text[self._place : self._place + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._place)
            except json.JSONDecodeError as error:
                may_go_on = error.pos > len(self._text) - 20 or "Unterminated" in error.msg
                if not (may_go_on and self._read_more()):
                    raise ValueError(f"not valid JSON ({error.msg})") from None
            except RecursionError:
                raise ValueError("not valid JSON (too deep)") from None
            else:
                # A number near the end of the block may have more digits.
                if end < len(self._text) - 2 or not self._read_more():
                    self._place = end
                    return value

    def members(self) -> Iterator[None]:
        """Stops before each member of the list or object that begins here."""
        closing = {"[": "]", "{": "}"}[self.peek()]
        self._place += 1
        is_first = True
        while self.peek() != closing:
            if not is_first:
                self._take(",")
            is_first = False
            self.peek()
            yield
        self._place += 1

    def key(self) -> str:
        key = self.value()
        self._take(":")
        self.peek()
        return str(key)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError(f"not valid JSON (Expecting '{mark}')")
        self._place += 1

    def _read_more(self) -> bool:
        held = len(self._text) - self._mark
        if held > MAX_ROW_CHARACTERS:
            raise ValueError(f"longer than the limit of {MAX_ROW_CHARACTERS:,} characters")
        if not (more := self._file.read(max(_BLOCK, min(held, MAX_ROW_CHARACTERS + 1 - held)))):
            return False
        self._text = self._text[self._mark :] + more
        self._place, self._mark = self._place - self._mark, 0
        return True
