import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COLOURS, write
from PIL import Image

from groundnli.jobs.journal import Journal

pytestmark = pytest.mark.usefixtures("word_judge", "photos")

RED = ("--image", "photos/red.png")
JOB = ("check", "--input", "in.csv", "--images", "photos", "--output", "out.jsonl")


def table(rows=9):
    lines = (f"{n},{COLOURS[n % 3]}.png,It is red." for n in range(rows))
    return write("in.csv", "id,image,claim", *lines)


def results():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_the_table_shows_each_source_and_notes_a_disagreement(cli):
    out = cli("check", *RED, "--premise", "A blue wall.", "It is red.").out
    assert "photo says" in out
    assert "entailment 80%" in out
    assert "the photo supports it, and the premise contradicts it" in out
    assert "disagree" not in cli("check", *RED, "--premise", "A red wall.", "It is red.").out


def test_markup_and_escapes_in_a_claim_stay_text(cli):
    out = cli("check", *RED, "[bold]red[/x] \x1b[2J :dog:").out
    assert "[bold]red[/x] \\x1b[2J :dog:" in out


def test_a_paragraph_is_as_good_as_its_weakest_sentence(cli):
    paragraph = "Mr. Lee's wall is red. It is blue. It is old."
    (record,) = cli("check", *RED, "--sentences", "--json", paragraph).records
    assert (record["claim"], record["label"]) == (paragraph, "contradiction")
    assert [s["label"] for s in record["sentences"]] == ["entailment", "contradiction", "neutral"]
    assert "Overall (3 sentences)" in cli("check", *RED, "--sentences", paragraph).out


@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        (["--image", "none.jpg", "A dog.", "A cat."], "none.jpg: no such file", 1),
        ([*RED, " "], "claim is empty", 1),
        ([*RED, "x" * 10_001], "limit is 10,000", 1),
        (["A dog."], "neither a photo nor a premise", 1),
        (["--premise", "red", "--use", "image", "red"], "no photo", 1),
        ([*RED, "--use", "both", "red"], "no premise", 1),
        (["--input", "none.csv"], "none.csv: no such file", 1),
        ([], "Give a CLAIM", 2),
        ([*RED, "--threshold", "0.5", "red"], "--fail-on unsupported", 2),
        (["--input", "a.csv", "--column", "alt"], "--column", 2),
        (["--input", "a.csv", "--resume"], "--output", 2),
        (["--use", "sound"], "--use", 2),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, words, status):
    assert cli("check", *arguments).fails_with(words, status=status)


@pytest.mark.parametrize(
    ("claim", "gate", "status"),
    [
        ("blue", ["contradiction"], 3),
        ("old", ["contradiction"], 0),
        ("old", ["unsupported"], 3),
        ("red", ["unsupported"], 0),
        ("red", ["unsupported", "--threshold", "0.9"], 3),
        ("old", ["unsupported", "--threshold", "0.05"], 0),
    ],
)
def test_fail_on_is_a_gate(cli, claim, gate, status):
    assert cli("check", *RED, claim, "--fail-on", *gate).status == status


def test_a_bad_row_fails_alone_and_outranks_the_gate(cli):
    write("in.csv", "id,image,claim,label", "1,red.png,blue,dog", "2,no.png,red,", "3,red.png,,")
    outcome = cli(*JOB, "--fail-on", "contradiction")
    assert outcome.status == 1
    assert "in.csv, row 3: " in outcome.err
    judged, no_photo, no_claim = results()
    assert (judged["label"], judged["extra"]) == ("contradiction", {"label": "dog"})
    assert judged["image"] == "red.png"
    assert no_photo["error"].endswith("photos/no.png: no such file")
    assert no_claim["error"] == "the claim is empty"


def test_use_premise_never_looks_at_the_photo(cli, word_judge):
    write("in.csv", "image,premise,claim", "no.png,red,red")
    assert cli(*JOB, "--use", "premise").status == 0
    assert (word_judge.seen[0].image, results()[0]["image"]) == (None, "no.png")


def test_rows_are_judged_photo_by_photo_and_written_in_order(cli, word_judge):
    table()
    printed = cli(*JOB, "--json").records
    assert [example.id for example in word_judge.seen] == list("036147258")
    assert [record["id"] for record in printed] == list("012345678")
    assert printed == results()


def test_limit_counts_rows_that_have_their_photo(cli):
    table()
    Path("photos/red.png").unlink()
    cli(*JOB, "--require-image", "--limit", "3")
    assert [record["id"] for record in results()] == ["1", "2", "4"]


@pytest.mark.parametrize("done", [0, 1, 5, 8])
def test_resuming_loses_and_repeats_nothing(cli, word_judge, done):
    table()
    word_judge.interrupt_after = done
    assert cli(*JOB).status == 130
    word_judge.interrupt_after = None
    if done:
        assert cli(*JOB).fails_with(f"interrupted after {done} of 9", "--resume")
    assert cli(*JOB, "--resume").status == 0
    assert (
        sorted(e.id for e in word_judge.seen) == [r["id"] for r in results()] == list("012345678")
    )


def test_resuming_survives_a_kill(cli, word_judge):
    table()
    script = f"""
import os, sys
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from helpers import WordJudge
from groundnli.cli.main import run
from groundnli.loading import JudgeSpec
judge = WordJudge()
judge.seen = type("Fuse", (list,), {{"append": lambda seen, example:
    os.kill(os.getpid(), 9) if len(seen) == 4 else list.append(seen, example)}})()
JudgeSpec._unvalidated = lambda spec: judge
run({list(JOB)!r})
"""
    assert subprocess.call([sys.executable, "-c", script]) == -9
    assert cli(*JOB, "--resume").status == 0
    assert (len(word_judge.seen), [r["id"] for r in results()]) == (5, list("012345678"))


def test_resuming_tries_only_the_error_rows_again(cli, word_judge):
    table()
    Path("photos/red.png").unlink()
    assert cli(*JOB).status == 1
    Image.new("RGB", (8, 8), "red").save("photos/red.png")
    word_judge.seen.clear()
    assert cli(*JOB, "--resume").status == 0
    assert [example.id for example in word_judge.seen] == ["0", "3", "6"]
    assert results()[0]["label"] == "entailment"


def test_resuming_refuses_another_input_or_judge(cli, word_judge):
    table()
    cli(*JOB)
    assert cli(*JOB, "--resume", "--sentences").fails_with("the judge has changed")
    table(8)
    assert cli(*JOB, "--resume").fails_with("the input has changed")
    assert len(results()) == 9


def test_an_output_is_replaced_only_by_force(cli):
    table()
    write("out.jsonl", "mine")
    assert cli(*JOB).fails_with("out.jsonl already exists", "--force")
    assert cli(*JOB, "--resume").fails_with("out.jsonl already exists")
    assert cli("check", *RED, "red", "--output", "out.jsonl").fails_with("already exists")
    assert cli(*JOB[:-1], "in.csv", "--force").fails_with("is the input")
    assert Path("out.jsonl").read_text() == "mine\n"
    assert (cli(*JOB, "--force").status, len(results())) == (0, 9)


def test_two_processes_cannot_run_one_job(cli):
    table()
    with Journal.open(Path("out.jsonl.journal")):
        assert cli(*JOB).fails_with("another process")


def test_a_csv_output_holds_no_formula(cli):
    write("in.csv", "image,claim,=note", "no.png,x,-1", "red.png,=red(),@x")
    cli(*JOB[:-1], "out.csv")
    with Path("out.csv").open() as file:
        failed, judged = csv.DictReader(file)
    assert (judged["claim"], judged["extra.=note"], failed["extra.=note"]) == (
        "'=red()",
        "'@x",
        "-1",
    )
    assert judged["probabilities.entailment"] == "0.8"


@pytest.mark.slow
def test_importing_and_help_need_no_torch():
    script = (
        "import sys, groundnli.cli.main as m; m.run(['--help']); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", script], stdout=subprocess.DEVNULL) == 0
