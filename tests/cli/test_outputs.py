"""No output replaces an input or another output, and none is ever seen half written."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import write

from groundnli.core.errors import GroundnliError
from groundnli.runtime import files
from groundnli.runtime.files import locked, refuse_overlap, replacing_folder, write_text

PAIRS = ("id,premise,claim,label", "1,red,red,entailment", "2,red,blue,contradiction")


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --data in.csv --report in.csv",
        "evaluate --data other.csv --predictions in.csv --report link.csv",
        "evaluate --data other.csv --subset in.csv --report hard-link.csv",
        "evaluate --data i*.csv --report in.csv",
        "compare other.csv,in.csv other.csv --data other.csv --report in.csv",
        "calibrate --data in.csv --out link.csv",
        "tune --data in.csv --out in.csv",
        "audit --data in.csv --write-foils in.csv",
        "data stats in.csv --plot in.csv",
        "data split corpus --out corpus",
        "data complement --data other.csv --captions in.csv --out in.csv",
        "study analyze in.csv --report in.csv",
        "summarize results.jsonl --report results.jsonl",
        "summarize results.jsonl --report in.csv",
    ],
)
def test_no_command_writes_over_its_input(cli, word_judge, command):
    before = write("in.csv", *PAIRS).read_bytes()
    write("other.csv", *PAIRS)
    Path("link.csv").symlink_to("in.csv")
    os.link("in.csv", "hard-link.csv")
    Path("corpus").mkdir()
    Path("corpus/train.tsv").symlink_to("../in.csv")
    cli("check", "--input", "in.csv", "--output", "results.jsonl")
    assert cli(*command.split(), "--force").fails_with("is the input")
    assert Path("in.csv").read_bytes() == before


def test_an_output_may_lie_in_the_folder_of_photos(cli, word_judge):
    write("in.csv", *PAIRS)
    command = ("evaluate", "--data", "in.csv", "--images", ".", "--report", "r.html", "--force")
    write("r.html", "old")
    assert cli(*command).status == 0
    assert not list(Path().glob(".*"))


def test_a_folder_that_an_input_is_linked_through_is_no_output(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/a.csv").symlink_to(write(tmp_path / "real.csv", "x"))
    (tmp_path / "in.csv").symlink_to("store/a.csv")
    with pytest.raises(GroundnliError, match="store holds the input"):
        refuse_overlap([tmp_path / "store"], [tmp_path / "in.csv"])


def test_two_names_of_one_output_are_refused(tmp_path):
    (tmp_path / "here").symlink_to(".")
    with pytest.raises(GroundnliError, match="a place of their own"):
        refuse_overlap([tmp_path / "r.csv", tmp_path / "here/r.csv"], [])


def test_a_locked_output_turns_others_away_but_not_its_holder(tmp_path):
    def lock_again():
        with locked(tmp_path / "out.csv"):
            pass

    with locked(tmp_path / "out.csv"), ThreadPoolExecutor() as other:
        write_text(tmp_path / "out.csv", "mine")
        with pytest.raises(GroundnliError, match="Another process is writing"):
            other.submit(lock_again).result()
    assert [file.name for file in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize("can_exchange", [True, False])
def test_ctrl_c_while_the_old_folder_is_deleted_leaves_the_new_one(
    tmp_path, monkeypatch, can_exchange
):
    def interrupted(folder):
        raise KeyboardInterrupt

    (out := tmp_path / "out").mkdir()
    write(out / "old", "")
    if not can_exchange:
        monkeypatch.setattr(files, "_exchange", lambda *_: False)
    monkeypatch.setattr(files.shutil, "rmtree", interrupted)
    with pytest.raises(KeyboardInterrupt), replacing_folder(out) as draft:
        write(draft / "new", "")
    assert [file.name for file in out.iterdir()] == ["new"]
