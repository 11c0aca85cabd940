"""The `groundnli` command."""

import logging
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Exit, Option, Typer, TyperException

from groundnli import __version__
from groundnli.cli import data
from groundnli.cli.audit import audit
from groundnli.cli.calibrate import calibrate
from groundnli.cli.check import check
from groundnli.cli.compare import compare
from groundnli.cli.crossval import crossval
from groundnli.cli.evaluate import evaluate
from groundnli.cli.generate import generate
from groundnli.cli.reproduce import reproduce
from groundnli.cli.terminal import LineHandler, say
from groundnli.cli.train import train
from groundnli.core.errors import GroundnliError

app = Typer(
    pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (check, evaluate, calibrate, train, audit, compare, crossval, reproduce, generate):
    app.command()(command)
app.add_typer(data.app, name="data")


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
    """Does this claim follow from this photo, this sentence, or both?"""


def run(arguments: Sequence[str]) -> int:
    """Run a command and give its exit status. Bad input costs one line, not a traceback."""
    log, handler = logging.getLogger("groundnli"), LineHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    log.propagate = False
    try:
        return int(app(arguments or ["--help"], "groundnli", standalone_mode=False) or 0)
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
    sys.exit(run(sys.argv[1:]))
