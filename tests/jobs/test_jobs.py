"""Long passes over a file: samples, Ray, and ways of being cut short."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import COLOURS, WordJudge, write
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback_only import run_isolated

from groundnli.core.validation import ValidatingJudge
from groundnli.curation.checking import check_file
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.runner import Destination

CHECK = [sys.executable, "-m", "groundnli", "check", "--input", "in.csv", "--images", "photos"]


@pytest.fixture
def rows(cli, photos, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    lines = (f"{n},{COLOURS[n % 3]}.png,It is red." for n in range(600))
    write("in.csv", "id,image,claim", *lines)


@given(st.integers(1, 25), st.lists(st.integers(0, 12), max_size=4))
@settings(max_examples=25)
def test_any_interruptions_end_in_the_unbroken_output(tmp_path_factory, count, stops):
    folder = tmp_path_factory.mktemp("job")
    lines = (f"{COLOURS[n % 3]},red {n}" for n in range(count))
    data = Dataset(ExampleFile(write(folder / "in.csv", "premise,claim", *lines)))
    list(check_file(ValidatingJudge(WordJudge()), data, Destination(folder / "unbroken.jsonl")))
    judged = []
    for stop in [*stops, None]:
        judge = WordJudge()
        judge.interrupt_after = stop
        try:
            list(
                check_file(
                    ValidatingJudge(judge), data, Destination(folder / "o.jsonl", resume=True)
                )
            )
        except KeyboardInterrupt:
            assert stop is not None
        judged += judge.seen
    assert (folder / "o.jsonl").read_text() == (folder / "unbroken.jsonl").read_text()
    assert len(judged) == count


def test_a_sample_is_seeded_and_estimates_the_whole(cli, word_judge, rows):
    command = ["check", "--input", "in.csv", "--images", "photos", "--sample", 90, "--json"]
    outcome = cli(*command)
    ids = [int(record["id"]) for record in outcome.records]
    assert len(set(ids)) == 90
    assert max(ids) > 500
    assert "All 600 rows would take" in outcome.err
    assert f"About {sum(n % 3 > 0 for n in ids) / 90:.0%} of them are unsupported" in outcome.err
    assert cli(*command).out == outcome.out != cli(*command, "--seed", 1).out


@pytest.mark.slow
def test_ray_stays_on_loopback_and_gives_the_same_verdicts_though_a_worker_is_killed(rows):
    command = [*CHECK, "--judge", "helpers:DiesOnce", "--output", "ray.jsonl"]
    attempts, complaints = run_isolated([*command, "--engine", "ray", "--workers", "2"])
    # With no outward interface, Ray's search for its own address fails before it is counted.
    assert attempts == 0
    assert "external connectivity" not in complaints
    assert Path("died").exists()
    subprocess.run([*CHECK, "--judge", "helpers:WordJudge", "--output", "local.jsonl"], check=True)
    assert Path("ray.jsonl").read_text() == Path("local.jsonl").read_text()


@pytest.mark.slow
def test_a_busy_cluster_says_so_and_its_workers_get_the_key_which_no_file_holds(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # Short, since Ray puts sockets in it.
        monkeypatch.setenv("RAY_TMPDIR", folder)
        _, said = run_isolated([sys.executable, Path(__file__).with_name("busy_cluster.py")])
    assert "Waiting for the cluster" in said


@pytest.mark.slow
def test_a_closed_pipe_ends_quietly_and_keeps_the_work(cli, rows):
    command = [*CHECK, "--judge", "helpers:WordJudge", "--output", "o.jsonl", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert [line[:7] for line in process.stderr] == [b"Reading"]
    resumed = cli(*command[3:], "--resume")
    assert len(resumed.records) == 600
    assert "Resuming: " in resumed.err


@pytest.mark.slow
def test_a_full_disk_gets_one_line_and_keeps_the_work(cli, rows):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    command = [*CHECK, "--judge", "helpers:WordJudge", "--output", "o.jsonl"]
    failed = subprocess.run(command, capture_output=True, text=True, preexec_fn=small_disk)
    assert failed.returncode == 1
    assert failed.stderr.splitlines()[-1].startswith("o.jsonl.journal: ")
    assert "Traceback" not in failed.stderr
    assert "Resuming: " in cli(*command[3:], "--resume").err
    ids = [json.loads(line)["id"] for line in Path("o.jsonl").read_text().splitlines()]
    assert ids == [str(n) for n in range(600)]


def test_an_output_that_cannot_be_written_is_noticed_before_the_work(cli, word_judge, rows):
    beneath_a_file = os.fspath(Path("in.csv", "out.jsonl"))
    assert cli(*CHECK[3:], "--output", beneath_a_file).fails_with("cannot be written")
    assert word_judge.seen == []
