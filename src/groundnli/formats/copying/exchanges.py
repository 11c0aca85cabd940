"""Removing answers from a conversation, with their questions but not with a photo still in use."""

from collections.abc import Sequence, Set
from itertools import count
from typing import Any

from more_itertools import split_when

from groundnli.formats.conversations import (
    PHOTO_MARK,
    content_key,
    is_question,
    photos_of,
    speaker,
    text_of_part,
)


def remove_exchanges(
    turns: list[Any], dropped: Set[int], answers: Sequence[int], listed: list[Any]
) -> set[int]:
    """The indices of the turns that go with the `dropped` answers.

    A question goes when all its answers do. Its photos pass to the next question, unless that has
    its own. Then they go too, also from `listed`, the record's photos that the marks stand for.
    """
    exchanges = split_when(
        range(len(turns)), lambda a, b: is_question(turns[b]) and not is_question(turns[a])
    )
    numbers = count()
    photos = {
        n: [next(numbers) for _ in photos_of(t)] for n, t in enumerate(turns) if is_question(t)
    }
    marked = next(numbers)
    removed, heirs = set(dropped), list[int]()
    for exchange in reversed(list(exchanges)):
        questions = [n for n in exchange if n in photos]
        own = set(exchange).intersection(answers)
        if not own or not own <= dropped:
            heirs = questions or heirs
            continue
        removed.update(n for n in exchange if speaker(turns[n]) not in ("system", "developer"))
        if heirs and not any(photos[n] for n in heirs):
            for n in reversed(questions):
                _hand_over_photos(turns[n], turns[heirs[0]])
                photos[heirs[0]][:0] = photos[n]
    in_use = {photo for n, own_photos in photos.items() if n not in removed for photo in own_photos}
    if marked == len(listed) > 1:
        listed[:] = [photo for number, photo in enumerate(listed) if number in in_use]
    return removed


def _hand_over_photos(giver: dict[str, Any], heir: dict[str, Any]) -> None:
    """Put the photos of one turn at the start of another, in the form that they had."""
    if giver.get("images"):  # Ollama
        heir["images"] = giver["images"]
    given, key = giver.get(content_key(giver)), content_key(heir)
    parts = [
        p for p in (given if isinstance(given, list) else [given]) if photos_of({"parts": [p]})
    ]
    pictures = [part for part in parts if text_of_part(part) is None]
    marks = "".join(f"{m[0]}\n" for p in parts for m in PHOTO_MARK.finditer(text_of_part(p) or ""))
    if isinstance(heir.get(key), list):
        marked = [{"type": "text", "text": marks}] if marks else []
        heir[key] = [*pictures, *marked, *heir[key]]
    elif pictures:
        heir[key] = [*pictures, {"type": "text", "text": marks + (heir.get(key) or "")}]
    elif marks:
        heir[key] = marks + (heir.get(key) or "")
