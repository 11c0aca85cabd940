"""A reasoning model's thinking, which is no part of its answer."""

import re

_NAME = r"think(?:ing)?|thought|reasoning"
_TAG = re.compile(
    rf"[<\[\u25c1](?P<closes>/)?(?:{_NAME})[>\]\u25b7]|<\|(?:begin|(?P<ends>end))_of_thought\|>",
    re.IGNORECASE,
)


def without_thinking(text: str) -> str:
    """With line breaks in the place of thinking, so that offsets stay the same.

    A chat template may have opened the thinking, so a first tag can be a closing one. Thinking that
    is never closed counts only if nothing was said before it.
    """
    kept, position, opened = list[str](), 0, None
    for tag in _TAG.finditer(text):
        if not (tag["closes"] or tag["ends"]):
            opened = tag.start() if opened is None else opened
        elif opened is not None or not kept:
            kept += [text[position : opened or 0], "\n" * (tag.end() - (opened or 0))]
            position, opened = tag.end(), None
    if opened is not None and not ("".join(kept) + text[position:opened]).strip():
        return "\n" * len(text)
    return "".join(kept) + text[position:]
