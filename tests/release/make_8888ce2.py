"""Stores one small specimen of each format, and notes what the release made of each.

Run it with the release's source first on the path. Specimens are never made again by later code.

    PYTHONPATH=RELEASE/src python tests/release/make_8888ce2.py tests/release/8888ce2
"""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import torch
from groundnli.study.answers import AnswerStore
from groundnli.study.folder import StudyFolder
from groundnli.workflows.journal import Journal
from groundnli.workflows.reviewing import Review
from PIL import Image, ImageDraw

from groundnli.cli.main import run

CLAIMS = {
    "entailment": ["A {c} {s}.", "There is a {s}.", "There is no dog.", "It is {c}."],
    "neutral": ["A child drew the {s}.", "The {s} is a logo.", "My sister likes the {s}."],
    "contradiction": ["A green star.", "A {c} {s}. A cat sleeps on it.", "Two men ride a horse."],
}
DATA = ["--train", "pairs.tsv", "--dev", "pairs.tsv", "--set=epochs=3"]
SMALL = ["word_vectors=random", "word_width=4", "hidden=4", "head_width=4", "min_count=1"]


def cli(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert run(arguments) == 0
    return [json.loads(line) for line in printed.getvalue().splitlines() if line.startswith("{")]


def draw_pairs():
    rows = ["id\timage\tlabel\tpremise\tclaim"]
    for colour, shape, method in [("red", "circle", "ellipse"), ("blue", "square", "rectangle")]:
        picture = Image.new("RGB", (96, 96), "white")
        getattr(ImageDraw.Draw(picture), method)((20, 20, 76, 76), colour)
        picture.save(f"{shape}.png")
        for label, claims in CLAIMS.items():
            for claim in claims:
                texts = f"A {colour} {shape} on white paper.\t{claim.format(c=colour, s=shape)}"
                rows.append(f"{len(rows)}\t{shape}.png\t{label}\t{texts}")
    Path("pairs.tsv").write_text("\n".join(rows) + "\n")
    Path("few.tsv").write_text("\n".join(rows[n] for n in (0, 1, 3, 7, 9)) + "\n")


def interrupt_after_one_row(*arguments):
    finish = Journal.finish

    def finish_and_stop(journal, *row):
        finish(journal, *row)
        raise KeyboardInterrupt

    with patch.object(Journal, "finish", finish_and_stop):
        assert run(arguments) == 130


def make():
    draw_pairs()
    few, said = ("check", "--input", "few.tsv"), {}
    cli("train", "merge-mul", *DATA, *(f"--set={s}" for s in SMALL), "--out", "run")
    cli("train", "probe", *DATA, "--out", "probe")
    for name in ("run", "probe"):
        said[name] = cli("check", "--input", "pairs.tsv", "--judge", name, "--json")
    for preset in ("fast", "balanced", "accurate"):
        cli("calibrate", "--data", "pairs.tsv", "--preset", preset, "--out", f"{preset}.json")
        said[f"{preset}.json"] = cli(*few, "--calibration", f"{preset}.json", "--json")
    for name, flags in {"unfinished": [], "sentences": ["--sentences"]}.items():
        said[name] = cli(*few, *flags, "--json")
        interrupt_after_one_row(*few, *flags, "--output", f"{name}.jsonl")
    interrupt_after_one_row(
        "generate", "--input", "few.tsv", "--use", "premise", "--label", "contradiction",
        "--limit", "2", "--output", "written.jsonl",
    )  # fmt: skip

    cli(*few, "--output", "results.jsonl")
    review = Review(Path("results.jsonl"))
    review.decide(1, "keep")
    review.decide(3, "drop")
    review.decide(4, "edit", "A red circle.")
    cli("review", "results.jsonl", "--export", "clean.csv")

    cli("study", "create", "tagging", "--data", "pairs.tsv", "--items", "3", "--out", "study")
    folder = StudyFolder(Path("study"))
    store, said["participants"] = AnswerStore(folder), []
    for simulated, answers in {"simulated-1": 3, "simulated-2": 2}.items():
        said["participants"].append(token := store.join(simulated))
        for position in range(answers):
            chosen = [folder.design.choices[position].name]
            store.record(store.participant(token), position, chosen)
    cli("study", "export", "study", "--out", "answers.csv")
    Path("said.json").write_text(json.dumps(said, indent=1) + "\n")


def dump(database):
    """As text, in which the folder that it was made in can be replaced."""
    with contextlib.closing(sqlite3.connect(database)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        lines = [*connection.iterdump(), f"PRAGMA user_version = {version};\n"]
    Path(f"{database}.sql").write_text("\n".join(lines).replace(str(Path.cwd()), "{FOLDER}"))
    database.unlink()


if __name__ == "__main__":
    out = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["GROUNDNLI_CACHE"] = "cache"
        # With no capabilities there is no shortcut, so every processor gives the same figures.
        with patch.object(torch.cpu, "get_capabilities", dict):
            make()
        for pattern in ("*.journal", "*.review", "*.sqlite"):
            for database in list(Path().rglob(pattern)):
                dump(database)
        shutil.copytree(
            ".", out, ignore=shutil.ignore_patterns("lock", ".lock", "learning-curve.png")
        )
