"""Conversations and prompts, in the layouts of the common toolkits.

A turn is an object with a speaker and content. The content is a text, or a list of parts, each a
text or a photo. A photo is either given in the turn, or only marked there and listed beside it.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from groundnli.core.thinking import without_thinking

Turn = Mapping[str, Any]

ASKING = ("human", "user")
ANSWERING = ("gpt", "assistant", "model", "chatgpt", "bot")
PHOTO_MARK = re.compile(
    r"(?:Picture \d+: ?)?<img>([^<>\n]+\.\w{3,4}|\w+://[^<>\s]+)</img>"  # Qwen-VL
    r"|(?:Image-\d+: ?)?<image>|<\|image(?:_\d+)?\|>|<start_of_image>|<Img><ImageHere></Img>"
    r"|<\|vision_start\|><\|image_pad\|><\|vision_end\|>"
)

_FOLLOWS_UP = re.compile(r"\b(?:it|its|he|his|she|her|they|their|them)\b", re.IGNORECASE)
_EARLIER_TURNS = 4
_CONTENT_KEYS = ("content", "value", "parts", "text")
_THINKING_TYPES = ("thinking", "reasoning", "reasoning_text")
_PHOTO_TYPES = ("image", "image_url", "input_image")
_PHOTO_KEYS = ("image_url", "image", "inline_data", "inlineData", "file_data", "fileData")
_SOURCE_KEYS = (*_PHOTO_KEYS, "source", "url", "path", "file_uri", "fileUri", "data", "base64")


def speaker(turn: Any) -> str | None:
    """None for what is not a turn."""
    name = turn.get("from") or turn.get("role") if isinstance(turn, dict) else None
    return str(name).strip().lower() if name else None


def is_question(turn: Any) -> bool:
    return speaker(turn) in ASKING


def is_answer(turn: Any) -> bool:
    """A turn of the model's, unless it only calls a tool."""
    is_models = speaker(turn) in ANSWERING
    return is_models and bool(not turn.get("tool_calls") or turn.get(content_key(turn)))


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(speaker(t) in (*ASKING, *ANSWERING) for t in value)


def content_key(turn: Turn) -> str:
    for key in _CONTENT_KEYS:
        if turn.get(key) is not None:
            return key
    return "content"


def text_of_part(part: Any) -> str | None:
    """None for a photo, a tool call or a model's thinking."""
    if not isinstance(part, dict):
        return part if isinstance(part, str) else None
    is_other = _is_photo(part) or part.get("type") in _THINKING_TYPES or part.get("thought")
    return part["text"] if isinstance(part.get("text"), str) and not is_other else None


def answer_text(completion: Any) -> str:
    """Of a text, or of the model's turns in a list of messages."""
    if not isinstance(completion, list | dict):
        return "" if completion is None else str(completion)
    turns = completion if isinstance(completion, list) else [completion]
    return "\n\n".join(text for turn in turns if is_answer(turn) for text in _texts(turn))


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


def photos_of(turn: Turn) -> list[Any]:
    """Each photo that a turn gives, or None for one that it only marks."""
    content = turn.get(content_key(turn))
    given = [_source(p) for p in content if _is_photo(p)] if isinstance(content, list) else []
    if isinstance(turn.get("images"), list):  # Ollama
        given += turn["images"]
    if given or (isinstance(content, str) and "<" not in content):
        return given
    return [mark[1] for text in _texts(turn) for mark in PHOTO_MARK.finditer(text)]


class Conversation:
    """The question and the photos that each turn is an answer to."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.photo_count = 0
        # What comes before each turn, and after the last: the latest question, the latest photos,
        # and how many photos there were up to those.
        self._before: list[tuple[str, list[Any], int]] = [("", [], 0)]
        asked: list[str] = []
        earlier: list[str] = []
        shown: list[Any] = []
        for turn in turns:
            question, photos, end = self._before[-1]
            if (who := speaker(turn)) in ASKING:
                asked.append(" ".join(_texts(turn)))
                question = "\n".join(asked)
                if earlier and _FOLLOWS_UP.search(question):
                    question = "\n".join([*earlier[-_EARLIER_TURNS:], f"User: {question}"])
            else:
                if asked and who in ANSWERING:
                    answer = " ".join(without_thinking(" ".join(_texts(turn))).split())
                    earlier += [f"User: {' '.join(asked)}", f"Assistant: {answer}"]
                asked = []
            own = photos_of(turn)
            self.photo_count += len(own)
            shown = [] if who in ANSWERING else shown + own
            self._before.append((question, shown or photos, self.photo_count if shown else end))

    def question(self, turn: int) -> str:
        """The text of the user's turns just before, without the marks of photos.

        A follow-up question, such as "What colour is it?", comes after the turns before it.
        """
        return PHOTO_MARK.sub("", self._before[turn][0]).strip()

    def photos(self, turn: int, listed: list[Any]) -> list[Any]:
        """The last ones shown. `listed` are the record's own, which marks stand for in order."""
        _, latest, end = self._before[turn]
        if not listed:
            return [photo for photo in latest if photo is not None]
        # Unless there is a mark for each, it is not known which photo goes where.
        is_marked = latest and self.photo_count == len(listed)
        return listed[end - len(latest) : end] if is_marked else listed


def _texts(turn: Turn) -> list[str]:
    content = turn.get(content_key(turn))
    if isinstance(content, str):
        return [content]
    return list(
        filter(None, map(text_of_part, content if isinstance(content, list) else [content]))
    )


def _is_photo(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    return part["type"] in _PHOTO_TYPES if part.get("type") else any(map(part.get, _PHOTO_KEYS))


def _source(part: Any) -> Any:
    """The name, URL or content of a photo, however deep its part holds it."""
    while isinstance(part, dict) and part.keys() != {"bytes", "path"}:
        part = next(filter(None, map(part.get, _SOURCE_KEYS)), None)
    return part
