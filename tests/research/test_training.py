import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from helpers import write
from safetensors.torch import load_file
from torch.testing import assert_close

from groundnli.research.training import loop


def weights(run):
    return load_file(Path(run) / "model.safetensors")


def same(a, b):
    return all(torch.equal(a[name], b[name]) for name in a)


@pytest.mark.slow
def test_a_run_is_one_folder_that_a_new_process_loads(cli, tiny):
    assert cli(*tiny.training("mbimpm")).status == 0
    assert {path.name for path in Path("run").glob("[!.]*")} == {
        *("run.json", "vocabulary.json", "model.safetensors"),
        *("metrics.jsonl", "learning-curve.png"),
    }
    assert len({path.stat().st_mode for path in Path("run").glob("[!.]*")}) == 1
    assert json.loads(Path("run/run.json").read_text())["format"] == 1
    Path("run").rename("moved")
    check = ["check", "--judge", "moved", "--json", "--premise", "Look!", "New words."]
    check += ["--image", str(tiny.folder / "test1.png")]
    printed = subprocess.check_output([sys.executable, "-m", "groundnli", *check])
    assert json.loads(printed)["probabilities"] == pytest.approx(cli(*check).json["probabilities"])


@pytest.mark.slow
def test_a_seed_reproduces_a_run(cli, tiny):
    for out, seed in [("a", 1), ("b", 1), ("c", 2)]:
        cli(*tiny.training("mbimpm", out), "--seed", seed)
    assert same(weights("a"), weights("b"))
    assert not same(weights("a"), weights("c"))


@pytest.mark.parametrize("fatal_step", [1, 4, 7, 11])
@pytest.mark.slow
def test_a_resumed_run_ends_as_an_unbroken_one(cli, tiny, monkeypatch, fatal_step):
    cli(*tiny.training("merge-mul", "unbroken"))
    step, steps = loop.Trainer.step, []

    def mortal_step(trainer, items):
        steps.append(items)
        if len(steps) == fatal_step:
            raise KeyboardInterrupt
        return step(trainer, items)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop.Trainer, "step", mortal_step)
    assert cli(*tiny.training("merge-mul")).status == 130
    assert cli(*tiny.training("merge-mul")).fails_with("--resume")
    assert cli(*tiny.training("merge-mul"), "--resume").status == 0
    assert len(steps) == 12 + 1
    assert same(weights("run"), weights("unbroken"))


def test_a_run_is_not_resumed_with_other_settings(cli, tiny):
    cli(*tiny.training("bilstm"))
    outcome = cli(*tiny.training("bilstm", hidden=5), "--resume")
    assert outcome.status == 1
    assert "hidden = 12, not 5" in outcome.err


@pytest.mark.slow
def test_two_processes_train_the_model_that_one_does(cli, tiny):
    steady = {"dropout": 0, "epochs": 1, "learning_rate": 0.001}
    cli(*tiny.training("merge-add", "one", **steady))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*tiny.training("merge-add", "two", **steady), "--device", "cpu", "--json"]
    printed = subprocess.check_output([*torchrun, "-m", "groundnli", *command], timeout=300)
    assert json.loads(printed)["train_pairs"] == 162
    assert_close(weights("two"), weights("one"), atol=2e-4, rtol=0)


def test_pairs_with_no_photo_are_counted_and_require_image_gives_a_text_model_the_same(cli, tiny):
    rows = tiny.train.read_text().splitlines()
    write("train.tsv", *rows, "x\tabsent.png\tneutral\tA b.\tC d.")
    more = ["--images", tiny.folder, "--json", "--force"]
    with_photo = cli(*tiny.training("par", train="train.tsv", epochs=1), *more)
    assert (with_photo.json["train_pairs"], with_photo.json["skipped"]) == (162, 1)
    assert "Skipped 1 row" in with_photo.err
    assert (
        cli(*tiny.training("bilstm", train="train.tsv", epochs=1), *more).json["train_pairs"] == 163
    )
    fair = cli(*tiny.training("bilstm", train="train.tsv", epochs=1), *more, "--require-image")
    assert fair.json["train_pairs"] == 162


def test_a_run_that_needs_a_photo_says_so(cli, tiny):
    cli(*tiny.training("par", epochs=1))
    assert cli("check", "--judge", "run", "--premise", "Look!", "Yes").fails_with("no photo")
    write("claims.csv", "premise,claim", "Look!,Yes")
    assert cli("check", "--judge", "run", "--input", "claims.csv").fails_with("--column image")


def test_frozen_glove_vectors_stay_as_the_file_has_them(cli, tiny):
    write("glove.txt", "the 9 9", ". . . 5 5", "Thing 1 2", "is 3 4")
    cli(*tiny.training("bilstm", word_vectors="glove.txt", freeze_word_vectors=True))
    words = json.loads(Path("run/vocabulary.json").read_text())
    vectors = dict(zip(words, weights("run")["words.weight"].tolist(), strict=True))
    assert (vectors["thing"], vectors["is"]) == ([1, 2], [3, 4])


@pytest.mark.model
def test_a_probe_learns_a_users_labels_from_the_vision_model(cli, tiny):
    rows = tiny.train.read_text().splitlines()
    # Three photos a label. With one, a new photo's label turns on the processor's rounding.
    write("few.tsv", rows[0], *rows[1:82:9])
    small = ["--set", "vision_model=HuggingFaceTB/SmolVLM-256M-Instruct", "--set", "l2=0"]
    data = ["--train", "few.tsv", "--dev", "few.tsv", "--images", tiny.folder]
    assert cli("train", "probe", *data, *small, "--out", "run", "--json").json["dev_accuracy"] == 1
    checked = cli(
        "check", "--judge", "run", "--image", tiny.folder / "test2.png", "--json", "It is so."
    )
    assert checked.json["label"] == "contradiction"
