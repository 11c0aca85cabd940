"""The JSON in a text, as one block for each value."""

import json
import re
from collections.abc import Iterator
from typing import Any

from groundnli.claims.blocks import Block
from groundnli.claims.fields import NAMING_KEYS, key_words
from groundnli.core.parts import Span

_OPENING = re.compile(r"^[ \t]*([{\[])", re.MULTILINE)
_SCALAR = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s,:\[\]{}"]+', re.DOTALL)
_BOX_WORDS = frozenset("bbox bboxes box boxes point points coordinates".split())
_LONGEST_NAME = 60


class _Object(list[tuple[str, Any]]):
    """Its pairs. A dict would lose a repeated key."""


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, parse_int=float, strict=False)


def read_json(text: str) -> tuple[str, list[Span], list[Block]]:
    """The text without JSON's punctuation, the spans of the JSON in it, and their blocks."""
    pieces, spans, blocks, copied, position = [], [], list[Block](), 0, 0
    while opening := _OPENING.search(text, position):
        start = opening.start(1)
        try:
            value, position = _DECODER.raw_decode(text, start)
            scalars = [_unquoted(found) for found in _SCALAR.finditer(text, start, position)]
            own = list(_blocks(value, iter(scalars), (), ""))
        except json.JSONDecodeError as error:
            position = max(error.pos, opening.end())
            continue
        except RecursionError:
            break
        if '"' in text[start:position]:  # Or it is a citation or a box.
            pieces.append(text[copied:start])
            for first, last in [*scalars, (position, position)]:
                pieces += [" " * (first - start), text[first:last]]
                start = last
            spans.append((opening.start(1), position))
            blocks, copied = blocks + own, position
    return "".join(pieces) + text[copied:], spans, blocks


def _unquoted(scalar: re.Match[str]) -> Span:
    quotes = scalar[0].startswith('"')
    return scalar.start() + quotes, scalar.end() - quotes


def _blocks(
    value: Any, scalars: Iterator[Span], path: tuple[str | int, ...], owner: str
) -> Iterator[Block]:
    """`scalars` has the span of each key and plain value, in the order that they are walked in."""
    if isinstance(value, _Object):
        name = next((item for key, item in value if _names_its_object(key, item)), None)
        for key, item in value:
            start, end = next(scalars)
            about = owner if name is None or item is name else name
            own = list(_blocks(item, scalars, (*path, key), about))
            if _is_box(key, item):
                continue
            if isinstance(item, list):
                yield Block(start, end, "key" if own else "heading")
                yield from own
            else:
                yield own[0]._replace(start=start, value_start=own[0].start)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _blocks(item, scalars, (*path, index), owner)
    else:
        key = " ".join(filter(None, (key_words(step) for step in path if isinstance(step, str))))
        name = ".".join(map(str, path))
        yield Block(*next(scalars), "field", owner=owner, key=key, path=name, is_null=value is None)


def _names_its_object(key: str, value: Any) -> bool:
    return key.lower() in NAMING_KEYS and isinstance(value, str) and len(value) < _LONGEST_NAME


def _is_box(key: str, value: Any) -> bool:
    is_numbers = type(value) is list and value and all(type(item) is float for item in value)
    return bool(is_numbers) and not _BOX_WORDS.isdisjoint(key_words(key).split())
