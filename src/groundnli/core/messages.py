"""Naming a setting in a message as its reader would type it: in Python, or on the command line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_FLAGS = {"columns": "column"}
_on_command_line = ContextVar("on_command_line", default=False)


@contextmanager
def as_flags() -> Iterator[None]:
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(name: str, value: object = None) -> str:
    """`device='cpu'` or, within `as_flags`, `--device cpu`."""
    if not _on_command_line.get():
        shown = value if isinstance(value, Mapping | list | int) else str(value)
        return f"`{name}`" if value is None else f"{name}={shown!r}"
    if isinstance(value, Mapping):
        value = " ".join(f"{key}={inner}" for key, inner in value.items())
    elif isinstance(value, list):
        value = ",".join(value)
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    return flag if value is None else f"{flag} {value}"


def counted(number: int, one: str, several: str | None = None) -> str:
    """As in 1 row, and 1,200 rows."""
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"
