"""The default judge on photos: rows a second, seconds to the first verdict, and peak memory.

python benchmarks/photo_speed.py DATA [--photos 20]

DATA has sugarcrepe/ and answers/. The judge never meets a photo twice.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from more_itertools import flatten, map_reduce

import groundnli

STARTS = 3


def by_photo(table, images):
    return list(map_reduce(groundnli.read_examples(table, images), lambda e: e.image).values())


def seconds_to_first_verdict(example):
    command = [sys.executable, "-m", "groundnli", "check", "--json", "--device", "cpu"]
    start = time.perf_counter()
    arguments = [*command, "--image", example.image, example.claim]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as job:
        json.loads(job.stdout.readline())
        return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=20)
    arguments = parser.parse_args()
    data = arguments.data
    (spare, *_), *captions = by_photo(data / "sugarcrepe/test.tsv", data / "sugarcrepe/photos")
    cases = {
        "one caption a photo": [own[:1] for own in captions[: arguments.photos]],
        "long answers": by_photo(data / "answers/test.jsonl", data / "answers/photos"),
    }
    judge = groundnli.load_judge(use="image", device="cpu")
    judge.check(spare.claim, spare.image)
    for case, photos in cases.items():
        rows, start = list(flatten(photos)), time.perf_counter()
        assert all(verdict.label for verdict in judge.check_many(rows))
        rate = len(rows) / (time.perf_counter() - start)
        print(f"{case}, {len(rows)} on {len(photos)} photos: {rate:.2f} rows a second", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory: {peak / (1e9 if sys.platform == 'darwin' else 1e6):.1f} GB")
    starts = [seconds_to_first_verdict(spare) for _ in range(STARTS)]
    print(f"seconds to the first verdict: {median(starts):.1f}")


if __name__ == "__main__":
    main()
