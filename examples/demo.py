"""Checks a few claims against a real photo, one that scikit-learn ships. `make demo` runs it."""

import shlex
import sys
from importlib.resources import files

from groundnli.cli.main import run

photo = str(files("sklearn.datasets.images") / "china.jpg")
premise = "A pagoda stands on a hill above a lake."
commands = [
    ["--image", photo, "A tower stands near a lake.", "A dog runs on a beach."],
    [
        *("--image", photo, "--premise", premise),
        *("There is a building.", "The pagoda is in a desert.", "There are green trees."),
    ],
]

for arguments in commands:
    print(f"\n$ groundnli check {shlex.join(arguments)}\n", flush=True)
    if status := run(["check", *arguments]):
        sys.exit(status)
