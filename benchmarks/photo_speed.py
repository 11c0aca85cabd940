"""The default judge against the first release's with --sentences: speed, start and memory.

python benchmarks/photo_speed.py DATA [--photos 30] [--rounds 3] [--answers-a-photo 6]

DATA has sugarcrepe/ and answers/. Each judge has a process of its own, and they take turns on the
same rows. Neither ever meets a photo twice.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

from more_itertools import divide, flatten, map_reduce

import groundnli

RELEASE = "8888ce2"


def work():
    """Answers each line of rows with the seconds that they took, and its peak memory."""
    if "release" in Path(groundnli.__file__).parts:
        from groundnli.workflows.loading import JudgeSpec

        judge = JudgeSpec(device="cpu", sentences=True).load()
    else:
        judge = groundnli.load_judge(device="cpu")
    for line in sys.stdin:
        examples = [groundnli.Example(claim, image=photo) for claim, photo in json.loads(line)]
        start = time.perf_counter()
        assert all(verdict.label for verdict in judge.check_many(examples))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(time.perf_counter() - start, peak / (1e9 if sys.platform == "darwin" else 1e6))
        sys.stdout.flush()


def by_photo(images, *tables):
    rows = flatten(groundnli.read_examples(table, images) for table in tables)
    return list(map_reduce(rows, lambda e: e.image, lambda e: (e.claim, str(e.image))).values())


def cases_in(data, photos, answers_a_photo):
    """Each case is a list of photos, each with its rows. One more row warms a judge up."""
    folder = data / "sugarcrepe"
    captions = by_photo(folder / "photos", folder / "test.tsv", folder / "dev.tsv")
    spare, *captions = (own for own in captions if len(own) >= 3)
    answers = by_photo(data / "answers/photos", *sorted(data.glob("answers/*.jsonl")))
    return spare[0], {
        "one caption a photo": [own[:1] for own in captions[:photos]],
        "three captions a photo": [own[:3] for own in captions[photos : 2 * photos]],
        "long answers": [own[:answers_a_photo] for own in answers],
    }


def environments(scratch):
    archive = scratch / "release.tar"
    subprocess.run(["git", "archive", "--output", archive, RELEASE, "src"], check=True)
    with tarfile.open(archive) as files:
        files.extractall(scratch / "release", filter="data")
    return {"release": os.environ | {"PYTHONPATH": str(scratch / "release/src")}, "now": None}


def in_turns(names, turn):
    return list(names)[:: -1 if turn % 2 else 1]


def timed(worker, rows):
    print(json.dumps(rows), file=worker.stdin, flush=True)
    return tuple(map(float, worker.stdout.readline().split()))


def compare_speeds(environments, spare, cases, rounds):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = {
        name: subprocess.Popen([sys.executable, __file__, "--work"], env=environment, **pipes)
        for name, environment in environments.items()
    }
    peaks = {name: timed(worker, [spare])[1] for name, worker in workers.items()}
    for case, photos in cases.items():
        seconds = {name: [] for name in workers}
        for turn, share in enumerate(divide(rounds, photos)):
            rows = list(flatten(share))
            for name in in_turns(workers, turn):
                took, peaks[name] = timed(workers[name], rows)
                seconds[name].append(took)
        then, now = map(sum, seconds.values())
        rows, each = sum(map(len, photos)), [a / b for a, b in zip(*seconds.values(), strict=True)]
        print(
            f"{case}, {len(photos)} photos: {rows / now:.2f} rows a second against "
            f"{rows / then:.2f}, {then / now:.2f} times ({min(each):.2f} to {max(each):.2f})",
            flush=True,
        )
    print("peak memory, GB:", {name: round(peak, 2) for name, peak in peaks.items()})
    for worker in workers.values():
        worker.communicate()


def compare_starts(environments, row, rounds):
    command = [sys.executable, "-m", "groundnli", "check", "--sentences", "--json"]
    seconds = {name: [] for name in environments}
    for turn in range(rounds):
        for name in in_turns(environments, turn):
            start = time.perf_counter()
            arguments = [*command, "--device", "cpu", "--image", row[1], row[0]]
            with subprocess.Popen(arguments, env=environments[name], stdout=subprocess.PIPE) as job:
                json.loads(job.stdout.readline())
                seconds[name].append(time.perf_counter() - start)
    print("seconds to the first verdict:", {n: round(median(own), 1) for n, own in seconds.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--answers-a-photo", type=int, default=6)
    arguments = parser.parse_args()
    spare, cases = cases_in(arguments.data, arguments.photos, arguments.answers_a_photo)
    with tempfile.TemporaryDirectory() as scratch:
        both = environments(Path(scratch))
        compare_speeds(both, spare, cases, arguments.rounds)
        compare_starts(both, spare, arguments.rounds)


if __name__ == "__main__":
    work() if "--work" in sys.argv else main()
