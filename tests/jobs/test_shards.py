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
    assert ids() == list(range(60))
    assert len(word_judge.seen) == 60
    assert opened == ["1.jsonl", "2.jsonl"]


@pytest.mark.parametrize("interrupt_after", [25, None])
def test_resuming_refuses_a_changed_shard(cli, word_judge, interrupt_after):
    word_judge.interrupt_after = interrupt_after
    cli(*CHECK)
    write("in/0.jsonl", json.dumps({"id": 0, "premise": "red", "claim": "blue"}))
    outcome = cli(*CHECK, "--resume")
    assert outcome.status == 1
    assert "0.jsonl has changed" in outcome.err


@pytest.mark.parametrize("limit", [[], ["--limit", "50"]])
def test_resuming_tries_the_error_rows_of_finished_shards_again(cli, word_judge, photos, limit):
    rows = [json.loads(line) for line in Path("in/1.jsonl").read_text().splitlines()]
    rows[3]["image"] = "late.png"
    write("in/1.jsonl", *map(json.dumps, rows))
    command = (*CHECK, "--images", "photos", *limit)
    assert cli(*command).status == 1
    (photos / "red.png").rename(photos / "late.png")
    word_judge.seen.clear()
    assert cli(*command, "--resume").status == 0
    assert [example.id for example in word_judge.seen] == ["23"]
    assert ids() == list(range(50 if limit else 60))
    assert not Path("o.jsonl.journal").exists()


def test_an_empty_shard_is_passed_over(cli, word_judge):
    write("in/1.jsonl")
    assert cli(*CHECK).status == 0
    assert ids() == [*range(20), *range(40, 60)]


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
    assert attempts == 0
    assert Path("died").exists()
    assert ids() == list(range(60))
