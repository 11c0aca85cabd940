"""Keeping a user's text from being read as a model's special tokens."""

import re
from collections.abc import Iterable

_LOOKS_SPECIAL = r"<[^\s<>]+>|\[/?[A-Z_]{3,}\]"


def as_text(text: str, special: Iterable[str] | None = None) -> str:
    """With a space after each token's first character. Where the tokens are not known, as behind
    an endpoint, whatever looks like one gets it."""
    known = special and "|".join(re.escape(token) for token in special if len(token.strip()) > 1)
    pattern = _LOOKS_SPECIAL if special is None else known
    return re.sub(f"(?={pattern})(.)", r"\1 ", text) if pattern else text
