"""A plain install against an earlier release: size, first verdict, memory and claims a second.

python benchmarks/against_release.py RELEASE_PYTHON DATA [--rounds 3] [--photos 6] [--git-url]

It builds this checkout's wheel and installs it in a new environment. RELEASE_PYTHON is the Python
of an environment that has the release, and DATA has sugarcrepe/ and answers/. The two take turns,
and each starts with an empty cache of converted models.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

ROOT = Path(__file__).parents[1]
THROUGHPUT = """
import json, sys, time, groundnli
from more_itertools import flatten, map_reduce

def by_photo(table):
    rows = groundnli.read_examples(f"{data}/{table}", f"{data}/{table.split('/')[0]}/photos")
    return list(map_reduce(rows, lambda row: row.image).values())

data, count, side = sys.argv[1], int(sys.argv[2]), sys.argv[3]
(spare, *_), *photos = (own for own in by_photo("sugarcrepe/test.tsv") if len(own) >= 3)
true = [[row for row in own if row.label][:1] for own in photos]
cases = {
    "one caption a photo": ("balanced", true[:count]),
    "three captions a photo": ("balanced", [own[:3] for own in photos[count : 2 * count]]),
    "long answers": ("balanced", by_photo("answers/test.jsonl")[: max(1, count // 3)]),
    "one caption, by this one's fast": ("fast" if side == "this" else "balanced", true[-count:]),
}
judges = {p: groundnli.load_judge(use="image", device="cpu", preset=p) for p, _ in cases.values()}
rates = {}
for case, (preset, own) in cases.items():
    judges[preset].check(spare.claim, spare.image)
    rows, start = list(flatten(own)), time.perf_counter()
    assert all(verdict.label for verdict in judges[preset].check_many(rows))
    rates[f"rows a second: {case}"] = len(rows) / (time.perf_counter() - start)
print(json.dumps(rates))
"""


def install(requirement, folder):
    """The Python of a new environment that has the requirement, and the seconds that pip took."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python, start = folder / "bin/python", time.perf_counter()
    subprocess.run([python, "-m", "pip", "install", "--quiet", requirement], check=True)
    return python, time.perf_counter() - start


def gigabytes_on_disk(python):
    prefix = subprocess.check_output([python, "-c", "import sys; print(sys.prefix)"], text=True)
    return int(subprocess.check_output(["du", "-sk", prefix.strip()]).split()[0]) * 1024 / 1e9


def first_verdict(python, photo, environment):
    """Seconds until the verdict is printed, then the whole process's CPU seconds and peak GB."""
    command = [python, "-m", "groundnli", "check", "--json", "--image", photo, "A man is standing."]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        json.loads(process.stdout.readline())
        seconds = time.perf_counter() - start
        _, _, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return seconds, usage.ru_utime + usage.ru_stime, peak


def measure(pythons, data, rounds, photo_count, scratch):
    """Each figure's values, for each side."""
    figures = defaultdict(lambda: defaultdict(list))
    photos = sorted((data / "sugarcrepe/photos").iterdir())
    for turn in range(1 + rounds):
        for side, python in pythons.items():
            environment = os.environ | {"GROUNDNLI_CACHE": str(scratch / f"cache-{side}")}
            case = "first verdict" if turn else "first verdict, converting"
            names = [f"{case}: {unit}" for unit in ("seconds", "CPU seconds", "peak GB")]
            values = list(first_verdict(python, photos[turn], environment))
            if turn and photo_count:
                command = [python, "-c", THROUGHPUT, data, str(photo_count), side]
                rates = json.loads(subprocess.check_output(command, env=environment))
                names, values = names + list(rates), values + list(rates.values())
            for name, value in zip(names, values, strict=True):
                figures[name][side].append(value)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release_python", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--photos", type=int, default=6, help="for the rate; 0 leaves that out")
    parser.add_argument("--git-url", action="store_true", help="also install the last commit")
    parser.add_argument("--python", type=Path, help="a plain install to use, in place of a new one")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)  # Each side must run its own code.
    print(f"release: {gigabytes_on_disk(arguments.release_python):.2f} GB installed")
    with tempfile.TemporaryDirectory() as name:
        scratch, python, sources = Path(name), arguments.python, {}
        if arguments.git_url:
            sources["git URL"] = f"git+{ROOT.resolve().as_uri()}"
        if not python:
            build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT]
            subprocess.run([*build, "--wheel-dir", scratch], check=True)
            (sources["wheel"],) = scratch.glob("*.whl")
        for source, requirement in sources.items():
            installed, seconds = install(requirement, scratch / source.replace(" ", "-"))
            print(f"from a {source}: {gigabytes_on_disk(installed):.3f} GB, in {seconds:.0f} s")
        pythons = {"release": arguments.release_python, "this": python or installed}
        figures = measure(pythons, arguments.data, arguments.rounds, arguments.photos, scratch)
    print("\n| median | release | this | release / this |\n|---|--:|--:|--:|")
    for figure, sides in figures.items():
        old, new = map(median, sides.values())
        print(f"| {figure} | {old:.2f} | {new:.2f} | {old / new:.2f} |")


if __name__ == "__main__":
    main()
