"""Changing values in a JSON text, and leaving every other character as it was written."""

import json
from io import StringIO
from typing import Any

from groundnli.formats.files.json_text import DECODER, JsonText


def patched(text: str, new: Any, encoding: str = "utf-8") -> str:
    """A text for `new`, which keeps the layout and the spelling of numbers where it can."""
    is_ascii = text.isascii() or not can_encode(json.dumps(new, ensure_ascii=False), encoding)
    value = text.strip()
    start = text.index(value)
    return text[:start] + _patched(value, new, is_ascii) + text[start + len(value) :]


def can_encode(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeError:
        return False
    return True


def _patched(text: str, new: Any, is_ascii: bool) -> str:
    old = DECODER.decode(text)
    if _is_same(old, new):
        return text
    is_shorter_list = type(old) is type(new) is list and len(new) <= len(old)
    if not (old and new and (is_shorter_list or type(old) is type(new) is dict)):
        return json.dumps(new, ensure_ascii=is_ascii)
    reader, leads, keys, texts = JsonText(StringIO(text, newline="")), [], [], []
    for _ in reader.members():
        keys.append(reader.key() if isinstance(old, dict) else "")
        leads.append(reader.passed())  # The comma, the spaces and the key before a value.
        reader.value()
        texts.append(reader.passed())
    if isinstance(old, dict):
        values = [_patched(own, new[key], is_ascii) for key, own in zip(keys, texts, strict=True)]
        if added := {key: value for key, value in new.items() if key not in old}:
            values[-1] += f", {json.dumps(added, ensure_ascii=is_ascii)[1:-1]}"
    else:
        values = [_patched(texts[n], item, is_ascii) for n, item in _aligned(old, new)]
    return "".join(map(str.__add__, leads, values)) + reader.passed()


def _aligned(old: list[Any], new: list[Any]) -> list[tuple[int, Any]]:
    """Each new item with the index of its old self: the next equal item, or else the next."""
    pairs, start = [], 0
    for rank, item in enumerate(new):
        candidates = range(start, len(old) - len(new) + rank + 1)
        index = next((n for n in candidates if _is_same(old[n], item)), start)
        pairs.append((index, item))
        start = index + 1
    return pairs


def _is_same(first: Any, second: Any) -> bool:
    return repr(first) == repr(second)  # Unlike `==`, it is true of NaN, and false of 1 and True.
