"""Checks a few claims against a real photo. `make demo` runs it.

It also copies scikit-learn's two sample photos to examples/photos, for the examples in docs/.
"""

import os
import shlex
import shutil
import sys
from importlib.resources import files
from pathlib import Path

from groundnli.cli.main import run

PREMISE = "A pagoda stands on a hill above a lake."
COMMANDS = [
    ["A tower stands near a lake.", "A tower stands next to a red bus.", "There is no tower."],
    ["--premise", PREMISE, "There is a building.", "The pagoda is in a desert."],
]

os.chdir(Path(__file__).parent)
Path("photos").mkdir(exist_ok=True)
for theirs, ours in {"china.jpg": "pagoda.jpg", "flower.jpg": "flower.jpg"}.items():
    shutil.copyfile(str(files("sklearn.datasets.images") / theirs), Path("photos", ours))

for arguments in COMMANDS:
    command = ["check", "--image", "photos/pagoda.jpg", *arguments]
    print(f"\n$ groundnli {shlex.join(command)}\n", flush=True)
    if status := run(command):
        sys.exit(status)
