import json
import sys
from pathlib import Path

import pytest
from helpers import write
from loopback_only import run_isolated

from groundnli.formats.examples import ExampleFile
from groundnli.jobs.cluster import sizes_for

CHECK = ("check", "--input", "in/{0..2}.jsonl", "--output", "o.jsonl")


@pytest.fixture(autouse=True)
def _shards(cli, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    Path("in").mkdir()
    for k in range(3):
        rows = ({"id": 20 * k + n, "premise": "red", "claim": "red"} for n in range(20))
        write(f"in/{k}.jsonl", *map(json.dumps, rows))


def ids():
    return [int(json.loads(line)["id"]) for line in Path("o.jsonl").read_text().splitlines()]


def test_resuming_goes_on_by_row_and_opens_no_finished_shard(cli, word_judge, monkeypatch):
    word_judge.interrupt_after = 25
    assert cli(*CHECK).status == 130
    assert cli(*CHECK).fails_with("interrupted after 25 rows")
    word_judge.interrupt_after, opened, read = None, [], ExampleFile.read
    monkeypatch.setattr(
        ExampleFile, "read", lambda f, **own: opened.append(f.path.name) or read(f, **own)
    )
    assert cli(*CHECK, "--resume").status == 0
    assert (ids(), len(word_judge.seen), opened) == (list(range(60)), 60, ["1.jsonl", "2.jsonl"])
    write("in/0.jsonl", "{}")
    assert "0.jsonl has changed" in cli(*CHECK, "--resume").err


def test_a_limit_counts_across_shards_and_the_rest_stays_in(cli, word_judge):
    cli(*CHECK, "--limit", "30")
    assert ids() == list(range(30))
    assert "30 that were not judged" in cli("filter", "o.jsonl", "--output", "clean").out
    assert Path("clean/2.jsonl").read_bytes() == Path("in/2.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("nodes", "workers", "sizes"),
    [
        ([{}, {"CPU": 8}, {"CPU": 16}], None, (2, 8, 0)),
        ([{"CPU": 8}, {"CPU": 8}], 3, (3, 4, 0)),
        ([{"CPU": 2}, {"CPU": 8, "GPU": 2}], 3, (3, 2, 0.5)),
        ([{"CPU": 2}], 3, (3, 0.6666, 0)),
    ],
)
def test_actors_fit_on_the_worker_nodes(nodes, workers, sizes):
    assert sizes_for(nodes, None, workers) == sizes


@pytest.mark.slow
def test_ray_workers_read_their_own_shards_and_one_may_die():
    ray = ("--engine", "ray", "--workers", "2", "--judge", "helpers:DiesOnce")
    attempts, _ = run_isolated([sys.executable, "-m", "groundnli", *CHECK, *ray])
    assert (attempts, Path("died").exists(), ids()) == (0, True, list(range(60)))
