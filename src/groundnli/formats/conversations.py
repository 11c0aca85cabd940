"""Conversations and prompts, in the layouts of the common toolkits.

A turn is an object with a speaker and content. The content is a text, or a list of parts, each a
text or a photo. A photo is either given in the turn, or only marked there and listed beside it.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from more_itertools import last

Turn = Mapping[str, Any]

ASKING = ("human", "user")
ANSWERING = ("gpt", "assistant", "model", "chatgpt", "bot")
PHOTO_MARK = re.compile(
    r"(?:Picture \d+: ?)?<img>([^<>\n]+\.\w{3,4}|\w+://[^<>\s]+)</img>"  # Qwen-VL
    r"|(?:Image-\d+: ?)?<image>|<\|image(?:_\d+)?\|>|<start_of_image>|<Img><ImageHere></Img>"
    r"|<\|vision_start\|><\|image_pad\|><\|vision_end\|>"
)

_CONTENT_KEYS = ("content", "value", "parts", "text")
_THINKING_TYPES = ("thinking", "reasoning", "reasoning_text")
_PHOTO_TYPES = ("image", "image_url", "input_image")
_PHOTO_KEYS = ("image_url", "image", "inline_data", "inlineData", "file_data", "fileData")
_SOURCE_KEYS = (*_PHOTO_KEYS, "source", "url", "path", "file_uri", "fileUri", "data", "base64")


def speaker(turn: Any) -> str | None:
    """None for what is not a turn."""
    name = turn.get("from") or turn.get("role") if isinstance(turn, dict) else None
    return str(name).lower() if name else None


def is_question(turn: Any) -> bool:
    return speaker(turn) in ASKING


def is_answer(turn: Any) -> bool:
    """A turn of the model's, unless it only calls a tool."""
    if speaker(turn) not in ANSWERING:
        return False
    return bool(turn.get(content_key(turn)) or not turn.get("tool_calls"))


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(speaker(t) in (*ASKING, *ANSWERING) for t in value)


def content_key(turn: Turn) -> str:
    return next((key for key in _CONTENT_KEYS if turn.get(key) is not None), "content")


def text_of_part(part: Any) -> str | None:
    """None for a photo, a tool call or a model's thinking."""
    if not isinstance(part, dict):
        return part if isinstance(part, str) else None
    is_other = _is_photo(part) or part.get("type") in _THINKING_TYPES or part.get("thought")
    return part["text"] if isinstance(part.get("text"), str) and not is_other else None


def as_turns(prompt: Any) -> list[Turn] | None:
    """A prompt as a conversation. None if it is some other list or object."""
    if is_conversation(prompt):
        return [turn if speaker(turn) else {} for turn in prompt]
    if speaker(prompt):
        return [prompt]
    if isinstance(prompt, list):
        is_content = all(isinstance(part, dict) for part in prompt)
        return [{"role": "user", "content": prompt}] if is_content else None
    if isinstance(prompt, dict):
        return None
    return [] if prompt is None else [{"role": "user", "content": str(prompt)}]


def history_turns(history: Any) -> list[Turn]:
    """The turns of a `history` of [question, answer] pairs, as LLaMA-Factory and ms-swift have."""
    pairs = [p for p in history if isinstance(p, list)] if isinstance(history, list) else []
    roles = ("user", "assistant")
    return [{"role": r, "content": text} for p in pairs for r, text in zip(roles, p, strict=False)]


def last_question(turns: Sequence[Turn]) -> str:
    """The text of the user's latest turns in a row, without the marks of photos."""
    runs = [list(run) for asks, run in groupby(turns, is_question) if asks]
    texts = (" ".join(_texts(turn)) for turn in last(runs, []))
    return PHOTO_MARK.sub("", "\n".join(texts)).strip()


def photos_of(turn: Turn) -> list[Any]:
    """Each photo that a turn gives, or None for one that it only marks."""
    given = [_source(part) for part in _parts(turn) if _is_photo(part)]
    if isinstance(turn.get("images"), list):  # Ollama
        given += turn["images"]
    return given or [mark[1] for text in _texts(turn) for mark in PHOTO_MARK.finditer(text)]


def photos_in_view(turns: Sequence[Turn], answer: int, listed: Sequence[Any]) -> list[Any]:
    """The photos that the turn at index `answer` is about: the last ones shown before it.

    `listed` are the record's own photos, which the marks in the turns stand for in order.
    """
    latest, end, count = [], 0, 0
    for is_models, run in groupby(turns[:answer], is_answer):
        shown = [photo for turn in run for photo in photos_of(turn)]
        count += len(shown)
        if shown and not is_models:
            latest, end = shown, count
    if not listed:
        return [photo for photo in latest if photo is not None]
    count += sum(len(photos_of(turn)) for turn in turns[answer:])
    # Unless there is a mark for each, it is not known which photo goes where.
    return list(listed[end - len(latest) : end] if latest and count == len(listed) else listed)


def _parts(turn: Turn) -> list[Any]:
    content = turn.get(content_key(turn))
    return content if isinstance(content, list) else [content]


def _texts(turn: Turn) -> list[str]:
    return list(filter(None, map(text_of_part, _parts(turn))))


def _is_photo(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    return part["type"] in _PHOTO_TYPES if part.get("type") else any(map(part.get, _PHOTO_KEYS))


def _source(part: Any) -> Any:
    """The name, URL or content of a photo, however deep its part holds it."""
    while isinstance(part, dict) and part.keys() != {"bytes", "path"}:
        part = next(filter(None, map(part.get, _SOURCE_KEYS)), None)
    return part
