"""A list or an object that a table holds as text: as JSON, or as Python or NumPy prints it."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from groundnli.core.limits import MAX_PREMISE_CHARACTERS

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def structure_in(text: str) -> Any:
    """The text itself if it is neither, or is a JSON object, which is read where it stands."""
    if not text.startswith(('["', "['", "[{", "{'")) or len(text) > MAX_PREMISE_CHARACTERS:
        return text
    with suppress(*_NOT_A_LITERAL):
        return json.loads(text)
    with suppress(*_NOT_A_LITERAL):
        # NumPy puts no commas between its strings, which Python would then join.
        if "".join(_STRING.sub("", text).replace(",", "").split()) == "[]":
            return list(map(ast.literal_eval, _STRING.findall(text)))
        return ast.literal_eval(text)
    return text
