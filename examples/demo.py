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

ANSWER = "A tower stands near a lake, while a red bus drives by. It feels calm."
COMMANDS = [
    [ANSWER],
    ["--question", "Is there a dog?", "No"],
    [
        "--premise",
        "The pagoda was built in 1750.",
        "There is a lake.",
        "The pagoda dates from 1990.",
    ],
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
