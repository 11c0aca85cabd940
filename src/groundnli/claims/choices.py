"""Multiple choice: a question's options, and the letters or numbers that pick one."""

import re
from collections.abc import Iterator, Mapping
from string import ascii_uppercase
from typing import Any, NamedTuple

from groundnli.formats.cells import structure_in

Options = dict[str, str]
"""Each option's text, by its capital letter or its number."""

_MARKER = re.compile(r"(?<!\S)[(\[]?([A-Ja-j1-9])[.):\]](?=\s)")
_PICK = re.compile(
    r"""(?:\A\W*(?=\w)
        |(?:\b(?:so|thus|therefore|hence|i|think|choose|pick|the|my|correct|right|best|final),?\ )*
         \b(?:answer|option|choice|boxed)\W{1,6}(?:(?:is|would\ be)\W{1,6})?(?:option\W{1,3})?
        |^[^\w\n]*(?=\w[^\w\n]*\s*\Z))
    (?P<label>[A-J1-9])
    (?:\ is\ (?:correct|right|the\ (?:correct\ |best\ )?answer)\b
      |(?=\ *$|[.):,\]*}<](?!\d)|\ [-\u2013\u2014(]|\ because\b))[)\]*}]*""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_LISTING_COLUMNS = ("options", "choices")
_PREFIXES = ("", "option", "option_", "option ", "choice", "choice_", "choice ")


class Pick(NamedTuple):
    start: int
    end: int
    option: str


def options_in(prompt: str) -> tuple[str, Options]:
    """The prompt before its options, and those. They must count up from A or from 1."""
    run: list[re.Match[str]] = []
    for marker in _MARKER.finditer(prompt):
        if marker[1] in "Aa1":
            run = [marker] if len(run) < 2 or "\n" in prompt[run[-1].end() : marker.end()] else run
        elif run and ord(marker[1]) == ord(run[-1][1]) + 1:
            run.append(marker)
    if len(run) < 2:
        return prompt, {}
    ends = [*(marker.start() for marker in run[1:]), len(prompt)]
    texts = (prompt[marker.end() : end] for marker, end in zip(run, ends, strict=True))
    first_lines = (text.strip().partition("\n")[0].strip(" ,;.") for text in texts)
    labels = (marker[1].upper() for marker in run)
    return prompt[: run[0].start()], dict(zip(labels, first_lines, strict=True))


def options_in_columns(cells: Mapping[str, Any]) -> Options:
    """From columns such as `A` or `option_1`, or from a list of `options`, which gets letters."""
    cells = {str(name).lower(): cell for name, cell in cells.items() if cell not in (None, "")}
    for name in _LISTING_COLUMNS:
        listed = cells.get(name)
        listed = structure_in(listed) if isinstance(listed, str) else listed
        if isinstance(listed, list):
            texts = list(map(str, listed))
            return options_in("\n".join(texts))[1] or dict(
                zip(ascii_uppercase, texts, strict=False)
            )
        if isinstance(listed, dict):
            return {str(label).upper(): str(text) for label, text in listed.items() if text}
        if isinstance(listed, str):
            return options_in(listed)[1]
    for prefix in _PREFIXES:
        own = {
            n.upper(): str(cells[prefix + n]) for n in "abcdefghij123456789" if prefix + n in cells
        }
        if len(own) > 1:
            return own
    return {}


def picks_in(answer: str, options: Options) -> Iterator[Pick]:
    """Each takes in words such as "The answer is", and the option's text if that follows."""
    for found in _PICK.finditer(answer) if options else ():
        if option := options.get(found["label"].upper()):
            rest = answer[found.end() : found.end() + len(option) + 10]
            said = rest.lstrip(" .:*-(")
            is_quoted = said.lower().startswith(option.lower())
            is_quoted &= not said[len(option) : len(option) + 1].isalnum()
            end = found.end() + is_quoted * (len(rest) - len(said) + len(option))
            yield Pick(found.start() + len(found[0]) - len(found[0].lstrip()), end, option)
