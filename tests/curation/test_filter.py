import csv
import json
import shutil
from pathlib import Path

import pytest
from data_sets import FORMATS, checked, content, delimited, red, saved, table
from helpers import write
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import groundnli
from groundnli.curation.cleaning.filtering import filter_input
from groundnli.curation.cleaning.rule import Rule
from groundnli.curation.reviewing.review import Review

ODD = st.text(st.sampled_from("ab ,;\"'\t\n{}[]\\é\N{DOG}"), max_size=6)
ROWS = st.lists(st.tuples(st.sampled_from(["red", "blue"]), ODD), min_size=2, max_size=11).map(
    lambda rows: [(n, f"{colour} {odd}.") for n, (colour, odd) in enumerate(rows)]
)
SOME = [(n, f"{colour} {n}.") for n, colour in enumerate(["blue", "red", "red", "blue", "red"])]


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=4)
@given(ROWS.filter(lambda rows: len({caption[0] for _, caption in rows}) == 2))
@example(SOME)
@pytest.mark.slow
def test_all_rows_give_the_input_and_some_give_it_without_the_rest(tmp_path_factory, kind, rows):
    root = tmp_path_factory.mktemp("set")
    path, results = checked(root, kind, rows)
    before, (everything, kept, rest) = content(path), (root / x / path.name for x in "abc")
    filter_input(results, Rule(threshold=0), everything)
    filter_input(results, Rule(), kept, rejected=rest)
    assert content(everything) == content(path) == before
    true, false = ([row for row in rows if row[1].startswith(c)] for c in ("red", "blue"))
    assert content(kept) == content(FORMATS[kind](root / "true", true))
    if kind != "jsonl":  # Its broken line stays with the kept rows.
        assert content(rest) == content(FORMATS[kind](root / "false", false))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_reviewers_decisions_win_and_scores_can_be_added(tmp_path, kind):
    path, results = checked(tmp_path, kind, SOME)
    numbers = {row["claim"]: row["number"] for row in Review(results).decided_rows()}
    Review(results).decide(numbers["blue 0."], "edit", 'Now "red", é.')
    Review(results).decide(numbers["red 1."], "drop")
    Review(results).decide(numbers["blue 3."], "keep")
    plain, scored = (tmp_path / x / path.name for x in "ab")
    filter_input(results, Rule(), plain)
    filter_input(results, Rule(), scored, scores=True)
    expected = {'Now "red", é.', "red 2.", "blue 3.", "red 4."}
    for output in (plain, scored):
        assert {e.claim for e in groundnli.read_examples(output) if e.claim} == expected
    assert ("groundnli" in str(content(scored))) == (kind != "keyed")


@pytest.fixture
def project(cli, word_judge, photos):
    rows = ["red.png,red", 'red.png,"stray', "red.png,blue", "no.png,red", "blue.png,old"]
    write("in.csv", "image,caption", *rows)
    cli("check", "--input", "in.csv", "--images", "photos", "--output", "out/r.csv")
    return lambda *more, to="c.csv": cli("filter", "out/r.csv", "--output", to, "--force", *more)


def lines(path):
    return Path(path).read_text().splitlines()[1:]


def test_rows_that_were_not_judged_stay_and_are_counted(project):
    assert "3 of 5 rows: 1 by the judge, 2 that were not judged." in project("--strict").out
    assert lines("c.csv") == ["red.png,red", 'red.png,"stray', "no.png,red"]
    assert project("--keep", "0.67", "--json").json["kept"] == 4
    assert project("--keep", "1", "--threshold", "1").status == 2


def test_the_input_is_never_written_and_a_changed_one_is_refused(project):
    assert project(to="in.csv").fails_with("is the input")
    assert project("--rejected", "c.csv").fails_with("a place of their own")
    Path("in.csv").rename("moved.csv")
    assert project().fails_with("is gone", "--input")
    assert project("--input", "moved.csv").status == 0
    write("in.csv", "image,caption", "red.png,red")
    assert project().fails_with("has changed")


def test_without_the_input_an_export_rebuilds_the_rows_and_says_so(cli, project):
    Path("in.csv").unlink()
    assert "rebuilt from the results" in cli("review", "out/r.csv", "--export", "e.csv").err
    assert lines("e.csv")[0] == "red.png,red"


def test_a_folder_that_is_no_earlier_copy_is_not_replaced(cli, word_judge, tmp_path):
    checked(tmp_path, "folder", SOME)
    command = ("filter", "results.jsonl", "--output", "clean", "--force")
    assert cli(*command).status == cli(*command).status == 0
    saved(Path("clean/thesis.txt"), "mine")
    assert cli(*command).fails_with("thesis.txt")
    assert cli(*command[:3], "given/in/clean").fails_with("is the input, or in it")


def test_another_encoding_keeps_its_bytes(cli, word_judge, tmp_path):
    make = delimited("in.csv", "utf-16-be", "\ufeff")
    cli("check", "--input", make(tmp_path, SOME), "--encoding", "utf-16", "--output", "r.jsonl")
    cli("filter", "r.jsonl", "--output", "c.csv")
    true = [row for row in SOME if "red" in row[1]]
    assert content(Path("c.csv")) == content(make(tmp_path / "true", true))


def test_a_deleted_result_or_a_later_job_gives_no_caption_another_photo(cli, word_judge):
    table([(n, "blue") for n in range(4)], Path("in.parquet"))
    command = (
        "check",
        "--input",
        "in.parquet",
        "--column",
        "id=caption",
        "--column",
        "claim=caption",
    )
    cli(*command, "--output", "r.jsonl")
    Review(results := Path("r.jsonl")).decide(3, "keep")
    write(results, *results.read_text().splitlines()[1:])
    table([(9, "red")], Path("other.parquet"))
    word_judge.interrupt_after = len(word_judge.seen)
    cli("check", "--input", "other.parquet", "--output", "r.jsonl", "--force")
    assert [photo_of(results, number) for number in (1, 3)] == [red(1), red(3)]
    cli("filter", results, "--output", "c.parquet")
    assert parquet.read_table("c.parquet")["image"].to_pylist() == [red(0), red(2)]


def test_a_project_can_be_moved_at_every_step(cli, word_judge, photos, monkeypatch, tmp_path):
    def move(old, new):
        monkeypatch.chdir(tmp_path)
        Path(old).rename(new)
        monkeypatch.chdir(new)

    shutil.copytree(photos, "a/pictures")
    write("a/in.csv", "image,caption", "red.png,red", "blue.png,red", "green.png,green")
    command = ("check", "--input", "in.csv", "--images", "pictures", "--output", "out/r.jsonl")
    monkeypatch.chdir("a")
    word_judge.interrupt_after = 1
    cli(*command)
    move("a", "b")
    word_judge.interrupt_after = None
    assert cli(*command, "--resume").status == 0
    Review(Path("out/r.jsonl")).decide(3, "drop")
    move("b", "c")
    assert photo_of(Path("out/r.jsonl"), 1).exists()
    cli("filter", "out/r.jsonl", "--output", "c.csv")
    assert lines("c.csv") == ["red.png,red"]


def test_repair_keeps_what_is_sound(cli, backends, photos):
    claims = ["A red wall stands, while a dog sleeps.", "A dog sleeps.", "A red wall."]
    write("in.jsonl", *(json.dumps({"image": "photos/red.png", "text": c}) for c in claims))
    cli("check", "--input", "in.jsonl", "--output", "r.jsonl")
    assert "1 repaired" in cli("filter", "r.jsonl", "--output", "c.csv", "--repair").out
    with Path("c.csv").open() as file:
        assert [row["text"] for row in csv.DictReader(file)] == [
            "A red wall stands.",
            "A red wall.",
        ]


def test_captions_on_lines_of_their_own_are_checked_and_cut_as_such(cli, word_judge):
    saved(Path("in/a.jfif"), red())
    saved(Path("in/a.txt"), "red one\r\nblue two\r\n\r\nred three\r\n")
    assert "--caption-per-line" in cli("check", "--input", "in").err
    cli("check", "--input", "in", "--caption-per-line", "--output", "r.jsonl")
    cli("filter", "r.jsonl", "--output", "clean")
    assert Path("clean/a.txt").read_bytes() == b"red one\r\n\r\nred three\r\n"


def photo_of(results, number):
    review = Review(results)
    return review.photos.shown(review.row(number))
