"""What release 8888ce2 stored opens whole. make_8888ce2.py made the specimens."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
from servers import running

SAID = json.loads((Path(__file__).with_name("8888ce2") / "said.json").read_text())


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def assert_same(records, expected):
    for record, then in zip(records, expected, strict=True):
        assert record["claim"] == then["claim"]
        assert record["probabilities"] == pytest.approx(then["probabilities"], abs=0.002)
        assert "parts" not in record
        assert_same(record.get("sentences", []), then.get("sentences", []))


@pytest.mark.parametrize("run", ["run", "probe"])
def test_a_run_judges_as_it_did_from_its_stored_features(cli, run):
    judged = cli("check", "--input", "pairs.tsv", "--judge", run, "--json", "--device", "cpu")
    assert_same(judged.records, SAID[run])


@pytest.mark.model
@pytest.mark.parametrize("run", ["run", "probe"])
def test_a_run_judges_as_it_did_from_new_features(cli, run):
    shutil.rmtree("cache")
    assert_same(cli("check", "--input", "pairs.tsv", "--judge", run, "--json").records, SAID[run])


def test_a_feature_store_is_found_with_all_its_photos(cli):
    found = cli("data", "features", "--data", "pairs.tsv", "--json").json
    assert (found["photos"], found["new"]) == (2, 0)


def test_a_review_exports_as_it_did(cli):
    assert (
        "Kept 1, edited 1 and dropped 1"
        in cli("review", "results.jsonl", "--export", "now.csv").out
    )
    assert Path("now.csv").read_bytes() == Path("clean.csv").read_bytes()
    assert Path("now-labels.csv").read_bytes() == Path("clean-labels.csv").read_bytes()


@pytest.mark.slow
def test_a_review_shows_its_rows_with_their_decisions_and_photos():
    with running("review", "results.jsonl") as (address, _):
        rows = httpx.get(f"{address}/rows", params={"start": 0}).json()["rows"]
        assert httpx.get(f"{address}/rows/1/photo").headers["content-type"] == "image/jpeg"
    assert {r["number"]: r["action"] for r in rows} == {1: "keep", 2: None, 3: "drop", 4: "edit"}
    assert [r["support"] for r in rows] == sorted(
        record["probabilities"]["entailment"] for record in lines_of("results.jsonl")
    )


def test_a_study_exports_as_it_did(cli):
    cli("study", "export", "study", "--out", "now.csv")
    assert Path("now.csv").read_bytes() == Path("answers.csv").read_bytes()


@pytest.mark.slow
def test_a_studys_participants_go_on_where_they_were():
    finished, unfinished = ({"X-Participant": token} for token in SAID["participants"])
    with running("study", "serve", "study") as (address, _):
        assert "code" in httpx.get(f"{address}/screen", headers=finished).json()
        assert httpx.get(f"{address}/screen", headers=unfinished).json()["position"] == 2
