"""Time and peak memory at some rows and at ten times as many, with no model in the way.

python benchmarks/scaling.py [--rows 10000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from groundnli import LABELS, Judge, Verdict


class Instant(Judge):
    def check_many(self, examples):
        for example in examples:
            support = hash(example.claim) % 100 / 100
            shares = support, 1 - support, 0
            yield Verdict.from_probabilities(example, dict(zip(LABELS, shares, strict=True)))


def measure(*arguments):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "groundnli", *map(str, arguments)],
        cwd=Path(__file__).parent,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1e3:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    rows = parser.parse_args().rows
    print("--help:", min(measure("--help") for _ in range(5)))
    for count in (rows, 10 * rows):
        with tempfile.TemporaryDirectory() as name:
            data, results = Path(name, "data.csv"), Path(name, "results.jsonl")
            lines = (
                f"{n},{n // 3}.jpg,A premise.,Claim {n}.,{LABELS[n % 3]}\n" for n in range(count)
            )
            data.write_text("id,image,premise,claim,label\n" + "".join(lines))
            check = ["check", "--input", data, "--output", results, "--judge", "scaling:Instant"]
            print(f"check, {count:,} rows:", measure(*check))
            print(
                "  evaluate --predictions:",
                measure("evaluate", "--data", data, "--predictions", results),
            )


if __name__ == "__main__":
    main()
