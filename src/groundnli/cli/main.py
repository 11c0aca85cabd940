"""The `groundnli` command."""

import gc
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from more_itertools import duplicates_everseen
from typer import Exit, Option, Typer, TyperException
from typer.main import get_command

from groundnli import __version__
from groundnli.cli.commands import data, study
from groundnli.cli.commands.audit import audit
from groundnli.cli.commands.calibrate import calibrate
from groundnli.cli.commands.check import check
from groundnli.cli.commands.compare import compare
from groundnli.cli.commands.crossval import crossval
from groundnli.cli.commands.evaluate import evaluate
from groundnli.cli.commands.filter import filter_rows
from groundnli.cli.commands.generate import generate
from groundnli.cli.commands.reproduce import reproduce
from groundnli.cli.commands.review import review
from groundnli.cli.commands.serve import serve
from groundnli.cli.commands.summarize import summarize
from groundnli.cli.commands.train import train
from groundnli.cli.commands.tune import tune
from groundnli.cli.options import UsageError
from groundnli.cli.terminal import LineHandler, say
from groundnli.core.errors import GroundnliError, explaining_full_gpu
from groundnli.core.messages import as_flags

app = Typer(
    pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
_COMMANDS_BY_JOB: dict[str, Sequence[Callable[..., None]]] = {
    "Check claims": (check, serve, calibrate, tune),
    "Clean a data set": (review, filter_rows, summarize),
    "Measure a judge": (evaluate, compare, audit),
    "Run the papers": (train, generate, crossval, reproduce),
}
for job, commands in _COMMANDS_BY_JOB.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_rows"), rich_help_panel=job)(command)
app.add_typer(data.app, name="data", rich_help_panel="Run the papers")
app.add_typer(study.app, name="study", rich_help_panel="Run the papers")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"groundnli {__version__}")
        raise Exit


@app.callback()
def groundnli(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Does this claim follow from this photo, this text, or both?"""


def _refuse_repeated_options(command: Any, arguments: Sequence[str]) -> None:
    """Typer would keep the last value, and drop the others without a word."""
    context = command.context_class(command, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for parameter in duplicates_everseen(given):
        if not (parameter.multiple or parameter.is_flag):
            raise UsageError(f"{parameter.opts[0]} takes one value, and is given twice. Give one.")
    if rest and (subcommand := getattr(command, "commands", {}).get(rest[0])):
        _refuse_repeated_options(subcommand, rest[1:])


def _once_each() -> Callable[[logging.LogRecord], bool]:
    """A filter for notes on the input, which a command may open several times."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        if not record.name.startswith("groundnli.formats"):
            return True
        is_repeat = record.getMessage() in seen
        seen.add(record.getMessage())
        return not is_repeat

    return is_new


def run(arguments: Sequence[str]) -> int:
    """Run a command and give its exit status. Bad input costs one line, not a traceback."""
    log, handler = logging.getLogger("groundnli"), LineHandler()
    log.setLevel(logging.INFO)
    handler.addFilter(_once_each())
    log.addHandler(handler)
    log.propagate = False
    try:
        with as_flags(), explaining_full_gpu():
            command = get_command(app)
            _refuse_repeated_options(command, arguments)
            status = command(arguments or ["--help"], "groundnli", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:
        return 1
    except TyperException as error:
        say(error.format_message(), "red")
        return error.exit_code
    except GroundnliError as error:
        say(str(error), "red")
        return 1
    except OSError as error:
        say(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", "red")
        return 1
    finally:
        log.removeHandler(handler)
        log.propagate = True


def main() -> None:
    # By default the collector takes up to a fifth of the time of importing large libraries.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:
        # The pipe is closed or the disk is full, and Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
