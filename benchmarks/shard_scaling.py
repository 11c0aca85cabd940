"""`check` and `filter` on Parquet shards, with a judge that takes no time.

python benchmarks/shard_scaling.py [--rows 1000000] [--shards 100]

With one shard, the input is that file. It runs a tenth of the rows first.

With --cluster it runs once, on a Ray head with no CPUs and two workers, each in a network
namespace of its own, and kills one worker's node. That needs `ip`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from groundnli import Judge, Verdict

GROUNDNLI = [sys.executable, "-m", "groundnli"]
CHECK = [*GROUNDNLI, "check", "--output", "r.jsonl", "--json"]
CHECK += ["--judge", "shard_scaling:Instant"]
RAY = str(Path(sys.executable).with_name("ray"))


class Instant(Judge):
    def check_many(self, examples):
        for example in examples:
            yield Verdict(example, "entailment" if int(example.id) % 2 else "contradiction")


def write_shards(rows, shards):
    Path("in").mkdir()
    for shard in range(shards):
        ids = range(shard * rows // shards, (shard + 1) * rows // shards)
        photos = [n.to_bytes(4) * 100 for n in ids]
        table = {"id": ids, "image": photos, "caption": [f"A dog, number {n}." for n in ids]}
        parquet.write_table(pa.table(table), f"in/{shard:05}.parquet")


def timed(command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        first = time.perf_counter() - start
        while process.stdout.read(1 << 20):
            pass
        usage = os.wait4(process.pid, 0)[2]
    return (
        f"first line {first:.1f} s, all {time.perf_counter() - start:.1f} s, "
        f"CPU {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1000:.0f} MB"
    )


def on_cluster(rows):
    """This process is the head's namespace, which has loopback and a bridge, and no way out."""
    bridge = "ip link set lo up; ip link add hub type bridge; ip addr add 10.9.0.1/24 dev hub"
    subprocess.run(f"{bridge}; ip link set hub up", shell=True, check=True)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    start = [RAY, "start", "--block", "--object-store-memory=100000000"]
    head = [*start, "--head", "--num-cpus=0", "--include-dashboard=false"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.Popen([*head, "--node-ip-address=10.9.0.1", "--port=6400"], **quiet)
    workers = []
    for n in (2, 3):
        join = (
            f"{' '.join(start)} --address=10.9.0.1:6400 --num-cpus=1 --node-ip-address=10.9.0.{n}"
        )
        inside = (
            f"read _; ip addr add 10.9.0.{n}/24 dev w{n}; ip link set w{n} up; ip link set lo up"
        )
        # In a process namespace of its own too, so that one kill takes all of the node.
        own = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child", "sh", "-c"]
        workers.append(
            subprocess.Popen([*own, f"{inside}; {join}"], stdin=subprocess.PIPE, **quiet)
        )
        time.sleep(1)
        link = f"ip link add h{n} master hub up type veth peer name w{n} netns {workers[-1].pid}"
        subprocess.run(link.split(), check=True)
        workers[-1].stdin.close()
    os.environ["RAY_ADDRESS"] = "10.9.0.1:6400"
    nodes = (
        "import ray, time; ray.init(log_to_driver=False)\nwhile len(ray.nodes()) < 3: time.sleep(1)"
    )
    subprocess.run([sys.executable, "-c", nodes], check=True, timeout=300, **quiet)
    with subprocess.Popen(
        [*CHECK, "--input", "in", "--engine", "ray"], stdout=subprocess.PIPE
    ) as job:
        for seen, _ in enumerate(job.stdout):
            if seen == rows // 3:
                workers[0].kill()
    ids = [int(json.loads(line)["id"]) for line in Path("r.jsonl").read_text().splitlines()]
    print(f"one node killed: {workers[0].poll() is not None}")
    print(f"each of {rows:,} rows once, in order: {ids == list(range(rows))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--shards", type=int, default=100)
    parser.add_argument("--cluster", action="store_true")
    arguments = parser.parse_args()
    if arguments.cluster and os.getpid() != 1:
        isolated = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork"]
        sys.exit(subprocess.call([*isolated, "--kill-child", sys.executable, *sys.argv]))
    paths = [str(Path(__file__).parent.resolve()), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    data, clean = ("in", "clean") if arguments.shards > 1 else ("in/00000.parquet", "clean.parquet")
    for rows in [arguments.rows] if arguments.cluster else [arguments.rows // 10, arguments.rows]:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_shards(rows, arguments.shards)
            if arguments.cluster:
                return on_cluster(rows)
            print(f"{rows:,} rows, check: {timed([*CHECK, '--input', data])}")
            print(f"filter: {timed([*GROUNDNLI, 'filter', 'r.jsonl', '--output', clean])}")


if __name__ == "__main__":
    main()
