"""The errors that a user can cause. Each message is one line: where, what, and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from groundnli.core.messages import option


class GroundnliError(Exception):
    """Bad input, as opposed to a bug. The command line prints it with no traceback."""


class StaleError(GroundnliError):
    """A page asks for a change to something that has since been changed elsewhere."""


class PhotoError(GroundnliError):
    """A photo is missing, unreadable or past a limit."""


class EndpointError(GroundnliError):
    """No request to the endpoint can succeed, so the job stops and no row is blamed."""


class EndpointDownError(EndpointError):
    """The endpoint fails for now, and the job can be resumed when it is back."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, short enough to quote in one of ours."""
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        where = ".".join(str(part) for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        return f"{where}: {message}" if where else message
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def explaining_full_gpu() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # Matched by its message, since Apple's GPUs raise a plain RuntimeError.
        if "out of memory" not in str(error):
            raise
        raise GroundnliError(
            f"The GPU ran out of memory. Free some, or use {option('device', 'cpu')}."
        ) from None


@contextmanager
def needing_extra(
    extra: str, purpose: str, kind: type[GroundnliError] = GroundnliError
) -> Iterator[None]:
    """Turns the failed import of an optional dependency into advice on installing it."""
    try:
        yield
    except ImportError:
        raise kind(f"{purpose} needs an extra: pip install 'groundnli[{extra}]'") from None
