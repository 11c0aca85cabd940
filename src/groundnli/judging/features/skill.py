"""The kinds of assertion that the vision model cannot confirm, as dev data shows."""

import re

_LEFT_OR_RIGHT = re.compile(
    r"""(?:\b(?:the|its|his|her|their|'s|far|upper|lower|top|bottom|middle|cent(?:er|re)|to|from
            |facing|faces|points?|pointing|looks?|looking)[\ -])(?:left|right)\b
    |\b(?:left|right)(?:most|wards?|[\ -](?:hand|side|of)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_LARGE_COUNT = re.compile(
    r"""(?<![\w.,$#:-])(?<!number\ )
    (?:six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif)ty|[6-9]|[1-9]\d)
    \ (?:\w+\ ){0,2}(?:\w+[^\Ws]s|people|men|women|children|sheep|fish)\b""",
    re.VERBOSE | re.IGNORECASE,
)


def is_beyond_skill(assertion: str) -> bool:
    """Whether it tells left from right, or counts more than five things."""
    return bool(_LEFT_OR_RIGHT.search(assertion) or _LARGE_COUNT.search(assertion))
