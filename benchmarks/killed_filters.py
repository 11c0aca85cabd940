"""Whether `filter` leaves the old output or a right new one, when killed or run twice at once.

python benchmarks/killed_filters.py [--kills 20] [--rows 4000]

Each run is a fork of this process, so that a kill lands in the work and not among the imports.
"""

import argparse
import contextlib
import io
import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from groundnli import Judge, Verdict
from groundnli.cli.main import run

SHARDS = 20


class EveryOther(Judge):
    def check_many(self, examples):
        for example in examples:
            yield Verdict(example, "entailment" if int(example.id) % 2 else "contradiction")


def quietly(command):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return run(command.split())


def started(command):
    process = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(quietly(command)))
    process.start()
    return process


def content(path):
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir()}
    return path.read_bytes() if path.exists() else None


class Trials:
    """In the working folder. The old output has every row, and the new one every other."""

    def __init__(self, output, rows):
        self.output, is_file = Path(output), output.endswith(".jsonl")
        Path("in").mkdir()
        lines = [f'{{"id": {n}, "premise": "A dog.", "claim": "Dog {n}."}}\n' for n in range(rows)]
        shards = 1 if is_file else SHARDS
        for shard in range(shards):
            Path(f"in/{shard:02}.jsonl").write_text("".join(lines[shard::shards]))
        self.given = Path("in/00.jsonl" if is_file else "in")
        quietly(f"check --input {self.given} --output r.jsonl --judge killed_filters:EveryOther")
        self.command = f"filter r.jsonl --output {output} --force"
        assert quietly(self.command) == 0
        self.new = content(self.output)
        assert self.new != content(self.given)

    def kills(self, count):
        """How often each state was left, by kills spread over a whole run and a little past it."""
        start, states, draw = time.perf_counter(), Counter(), random.Random(0)
        started(self.command).join()
        seconds = time.perf_counter() - start
        for _ in range(count):
            self._restore_old()
            process = started(self.command)
            process.join(draw.uniform(0, 1.1 * seconds))
            process.kill()
            process.join()
            is_mid_write = Path(f".draft-{self.output}").exists()
            states[self._state() + ", with a draft" * is_mid_write] += 1
            assert quietly(self.command) == 0, "the next run must get past what a kill left"
        return states

    def races(self, count):
        """How often each state was left, and with which exit statuses."""
        states = Counter()
        for _ in range(count):
            self._restore_old()
            processes = [started(self.command) for _ in range(2)]
            statuses = sorted(process.join() or process.exitcode for process in processes)
            states[f"{self._state()}, exits {statuses}"] += 1
        return states

    def _restore_old(self):
        if self.given.is_dir():
            shutil.copytree(self.given, self.output, dirs_exist_ok=True)
        else:
            shutil.copyfile(self.given, self.output)

    def _state(self):
        now = content(self.output)
        return "new" if now == self.new else "old" if now == content(self.given) else "DAMAGED"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rows", type=int, default=4000)
    arguments = parser.parse_args()
    for output in ("clean.jsonl", "clean"):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            trials = Trials(output, arguments.rows)
            print(f"{output}, killed: {dict(trials.kills(arguments.kills))}")
            print(f"{output}, two at once: {dict(trials.races(5))}")


if __name__ == "__main__":
    main()
