"""The journals of earlier releases open and resume: finished or not, of a table or of shards."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from users_program import Colours

from groundnli import Sentence
from groundnli.generation.generator import PretrainedGenerator
from groundnli.jobs.journal import FORMAT

FIRST, SECOND = "8888ce2", "12bf18f"
OWN_JUDGE = ("--judge", "users_program:Colours")
NEW_JUDGE = "the rest get the new judge"


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def query(output, statement):
    with closing(sqlite3.connect(f"{output}.journal")) as database, database:
        return [value for (value,) in database.execute(statement)]


def finished_rows(output, table="rows"):
    statement = f"SELECT result FROM {table} WHERE result IS NOT NULL AND NOT failed"
    return without_source(map(json.loads, query(output, statement)))


def without_source(results):
    """A migration renews `source`, and nothing else."""
    return [{key: result[key] for key in result if key != "source"} for result in results]


@pytest.fixture
def judged(monkeypatch):
    """The claims that the user's own judge is given. It now takes a question, too."""
    claims, check_many = [], Colours.check_many

    def recording(judge, examples):
        for example in examples:
            claims.append(example.claim)
            plain = type(example)(example.claim.strip("?"), image=example.image)
            yield from check_many(judge, [plain])

    monkeypatch.setattr(Colours, "check_many", recording)
    return claims


@pytest.mark.parametrize(
    ("release", "output", "flags"),
    [
        (FIRST, "unfinished.jsonl", []),
        (FIRST, "sentences.jsonl", ["--sentences"]),
        (SECOND, "unfinished.jsonl", []),
    ],
)
def test_an_unfinished_check_keeps_its_rows_and_says_that_the_judge_is_new(
    cli, backends, output, flags
):
    (done,) = finished_rows(output)
    command = ("check", "--input", "few.tsv", *flags, "--output", output)
    assert "interrupted after 1 of 4 rows" in cli(*command).err
    resumed = cli(*command, "--resume")
    assert resumed.status == 0, resumed.err
    assert "1 of 4 rows are done" in resumed.err
    assert NEW_JUDGE in resumed.err
    results = lines_of(output)
    assert without_source(results)[0] == done
    assert [result["source"]["row"] for result in results] == [1, 2, 3, 4]
    assert len({str(result["source"] | {"row": 0}) for result in results}) == 1
    assert not Path(f"{output}.journal").exists()
    assert cli("filter", output, "--output", "kept.tsv").status == 0


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_an_unfinished_generate_goes_on(cli, backends, monkeypatch):
    def generate_many(_, requests, n=1):
        return ([Sentence("A cat.", request.label)] for request in requests)

    monkeypatch.setattr(PretrainedGenerator, "generate_many", generate_many)
    (done,) = finished_rows("written.jsonl")
    rows = ("--input", "few.tsv", "--use", "premise", "--label", "contradiction", "--limit", "2")
    for said in ("1 of 2 rows are done", "finished already"):
        resumed = cli("generate", *rows, "--output", "written.jsonl", "--resume")
        assert resumed.status == 0, resumed.err
        assert said in resumed.err
        assert lines_of("written.jsonl")[: len(done["pairs"])] == done["pairs"] != []


@pytest.mark.parametrize(
    ("release", "output"),
    [(FIRST, "results.jsonl"), *((SECOND, f"results.{e}") for e in ("jsonl", "csv", "parquet"))],
)
def test_a_finished_job_keeps_its_output_and_what_review_reads(cli, backends, output):
    written, rows = Path(output).read_bytes(), finished_rows(output)
    resumed = cli("check", "--input", "few.tsv", "--output", output, "--resume", "--json")
    assert resumed.status == 0, resumed.err
    assert [record["label"] for record in resumed.records] == [row["label"] for row in rows]
    assert Path(output).read_bytes() == written
    assert finished_rows(output) == rows


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_finished_job_whose_output_is_gone_writes_it_again(cli, backends):
    rows = finished_rows("results.jsonl")
    Path("results.jsonl").unlink()
    for _ in range(2):
        resumed = cli("check", "--input", "few.tsv", "--output", "results.jsonl", "--resume")
        assert resumed.status == 0, resumed.err
    assert without_source(lines_of("results.jsonl")) == rows


@pytest.mark.parametrize("release", [SECOND])
@pytest.mark.parametrize(
    ("data", "output", "left"),
    [
        ("held.parquet", "held.jsonl", ["Is it red?"]),
        ("held.parquet", "held-unfinished.jsonl", ["Is it red?", "It is blue."]),
        ("shards", "shards.jsonl", ["Is it red?", "Is it red?"]),
        ("shards", "shards-unfinished.jsonl", ["Is it red?", "Is it red?", "It is blue."]),
    ],
)
def test_only_failed_and_unfinished_rows_are_judged(cli, judged, data, output, left):
    done = finished_rows(output, "shard_rows" if data == "shards" else "rows")
    resumed = cli("check", "--input", data, *OWN_JUDGE, "--output", output, "--resume")
    assert resumed.status == 0, resumed.err
    assert judged == left
    assert NEW_JUDGE not in resumed.err
    results = lines_of(output)
    labels = ["entailment", "entailment", "contradiction"] * (2 if data == "shards" else 1)
    assert [result["label"] for result in results] == labels
    assert [result for result in without_source(results) if result in done] == done
    assert not Path(f"{output}.journal").exists()
    assert cli("filter", output, "--output", f"kept-{data}").status == 0


@pytest.mark.parametrize("release", [SECOND])
def test_a_migrated_journal_keeps_no_photo(cli):
    assert b"PNG" in Path("held.jsonl.journal").read_bytes()
    command = ("check", "--input", "held.parquet", *OWN_JUDGE, "--output", "held.jsonl")
    assert "it is a question" in cli(*command, "--resume").err
    assert query("held.jsonl", "PRAGMA user_version") == [FORMAT]
    assert b"PNG" not in Path("held.jsonl.journal").read_bytes()


@pytest.mark.parametrize("release", [SECOND])
def test_a_row_that_was_read_from_another_column_is_judged_again(cli, judged):
    query("held.jsonl", "UPDATE rows SET example = replace(example, 'It is red.', 'A reference.')")
    cli("check", "--input", "held.parquet", *OWN_JUDGE, "--output", "held.jsonl", "--resume")
    assert judged == ["It is red.", "Is it red?"]


@pytest.mark.parametrize("release", [FIRST, SECOND])
def test_a_refused_resume_leaves_the_old_journal_whole(cli, backends):
    version, done = (
        query("unfinished.jsonl", "PRAGMA user_version"),
        finished_rows("unfinished.jsonl"),
    )
    command = ("check", "--input", "few.tsv", "--output", "unfinished.jsonl", "--preset", "fast")
    assert "the judge has changed" in cli(*command, "--resume").err
    assert query("unfinished.jsonl", "PRAGMA user_version") == version
    assert finished_rows("unfinished.jsonl") == done
    assert cli(*command, "--force").status == 0
    assert not Path("unfinished.jsonl.journal").exists()
