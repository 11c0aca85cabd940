"""Stores a small specimen of each format that release 12bf18f changed, and what it made of each.

Run it with the release's source first on the path. Specimens are never made again by later code.

    PYTHONPATH=RELEASE/src python tests/release/make_12bf18f.py tests/release/12bf18f
"""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from pathlib import Path
from unittest.mock import patch

import pyarrow
from groundnli.jobs.shard_book import ShardBook
from pyarrow import parquet

from groundnli.cli.main import run
from groundnli.curation.reviewing.review import Review
from groundnli.jobs.journal import Journal

FIRST = Path(__file__).absolute().with_name("8888ce2")
OWN_JUDGE = ("--judge", "users_program:Colours")
CALIBRATIONS = {
    "fast": ["--preset", "fast", "--use", "image"],
    "balanced": [],
    "accurate": ["--preset", "accurate", "--use", "image"],
    "premise": ["--use", "premise"],
    "whole": ["--whole", "--trust", "premise"],
}
QUESTIONS = """image,question,answer
circle.png,Is there a circle?,Yes
circle.png,Is there a dog?,Yes
square.png,Is there a square?,Yes
square.png,Is there a horse?,Yes
"""


def cli(*arguments, status=0):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert run(arguments) == status
    return [json.loads(line) for line in printed.getvalue().splitlines() if line.startswith("{")]


def interrupt(owner, method, rows, *arguments):
    store, stored = getattr(owner, method), []

    def store_and_stop(*row):
        stored.append(store(*row))
        if len(stored) == rows:
            raise KeyboardInterrupt

    with patch.object(owner, method, store_and_stop):
        cli(*arguments, status=130)


def write_inputs():
    for name in ("circle.png", "square.png", "pairs.tsv", "few.tsv"):
        shutil.copy(FIRST / name, name)
    Path("questions.csv").write_text(QUESTIONS)
    circle = Path("circle.png").read_bytes()
    claims = ["It is red.", "Is it red?", "It is blue."]  # The judge fails on the question.
    rows = [{"image": {"bytes": circle, "path": None}, "caption": claim} for claim in claims]
    parquet.write_table(pyarrow.Table.from_pylist(rows), "held.parquet")
    Path("shards").mkdir()
    for shard in range(2):
        with tarfile.open(f"shards/{shard}.tar", "w") as tar:
            for number, claim in enumerate(claims):
                for suffix, content in {"png": circle, "txt": claim.encode()}.items():
                    header = tarfile.TarInfo(f"{shard}{number}.{suffix}")
                    header.size = len(content)
                    tar.addfile(header, io.BytesIO(content))
        os.utime(f"shards/{shard}.tar", (1e9, 1e9))  # A journal records it, and git does not.


def review(results, export):
    decided = Review(Path(results))
    decided.decide(1, "keep")
    decided.decide(2, "drop")
    decided.decide(3, "edit", "A red circle.")
    cli("review", results, "--export", export)


def make():
    write_inputs()
    few, said = ("check", "--input", "few.tsv"), {}
    for name, flags in CALIBRATIONS.items():
        cli("calibrate", "--data", "pairs.tsv", *flags, "--out", f"{name}.json")
        use = flags[flags.index("--use") :] if "--use" in flags else []
        said[f"{name}.json"] = cli(
            "check", "--input", "pairs.tsv", "--calibration", f"{name}.json", *use, "--json"
        )
    interrupt(Journal, "finish", 1, *few, "--output", "unfinished.jsonl")
    own = ("--calibration", "balanced.json", "--output", "calibrated.jsonl")
    interrupt(Journal, "finish", 1, *few, *own)
    interrupt(
        Journal, "finish", 1, "generate", "--input", "few.tsv", "--use", "premise",
        "--label", "contradiction", "--limit", "2", "--output", "written.jsonl",
    )  # fmt: skip
    for suffix in ("jsonl", "csv", "parquet"):
        cli(*few, "--output", f"results.{suffix}")
    review("results.jsonl", "clean.tsv")
    cli("check", "--input", "questions.csv", "--output", "asked.jsonl")
    review("asked.jsonl", "asked-clean.csv")

    held = ("check", "--input", "held.parquet", *OWN_JUDGE)
    cli(*held, "--output", "held.jsonl", status=1)
    interrupt(Journal, "finish", 2, *held, "--output", "held-unfinished.jsonl")
    shards = ("check", "--input", "shards", *OWN_JUDGE)
    cli(*shards, "--output", "shards.jsonl", status=1)
    interrupt(ShardBook, "add", 4, *shards, "--output", "shards-unfinished.jsonl")
    Path("said.json").write_text(json.dumps(said) + "\n")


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
        make()
        for database in [*Path().glob("*.journal"), *Path().glob("*.review")]:
            dump(database)
        shutil.copytree(".", out)
