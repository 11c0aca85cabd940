"""A premise that is given as passages or as a record, and the text that stands for it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

Premise = str | Sequence[Any] | Mapping[str, Any]

BETWEEN_PASSAGES = "\n\n"

_TEXT_KEYS = ("page_content", "text", "content")
"""Where retrieval libraries keep a passage's text, beside its metadata."""
_BOOKKEEPING = frozenset({"id", "id_", "metadata", "meta", "score", "type", "source"})


def passages_of(premise: Sequence[Any]) -> tuple[str, ...]:
    """A missing passage stays, as an empty one, so that the others keep their numbers."""
    return tuple(map(_as_text, premise))


def record_text(record: Mapping[Any, Any]) -> str:
    """JSON, with a line for each value."""
    return json.dumps(record, ensure_ascii=False, indent=1, default=_plain, skipkeys=True)


def _as_text(passage: Any) -> str:
    if not isinstance(passage, Mapping):
        return "" if passage is None else str(passage)
    for key in _TEXT_KEYS:
        if isinstance(passage.get(key), str) and passage.keys() - {key} <= _BOOKKEEPING:
            return str(passage[key])
    return record_text(passage)


def _plain(value: Any) -> Any:
    """For what JSON lacks, such as a date or an array."""
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
