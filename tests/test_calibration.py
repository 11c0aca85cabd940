import json
import random
from pathlib import Path

import pytest
from helpers import write

from groundnli import LABELS
from groundnli.pretrained.calibration import SHIPPED, Calibration
from groundnli.pretrained.scores import PREMISE_SCORES, YES_MARGIN
from groundnli.pretrained.scoring import Scoring

CALIBRATE = ("calibrate", "--data", "d.csv", "--images", "photos", "--out", "mine.json")


@pytest.fixture(autouse=True)
def _made_up_scores(monkeypatch, cli, photos):
    """The photo score is the claim's number. The text is sure and right, on its own premise."""

    def scores(example):
        label, margin = example.claim.split()
        found = {YES_MARGIN: float(margin)} if example.image else {}
        if example.premise:
            said = label if example.premise == "own" else "neutral"
            found |= {name: 0 if name.endswith(said) else -5 for name in PREMISE_SCORES}
        return found

    monkeypatch.setattr(Scoring, "score", lambda self, examples: map(scores, examples))
    noise = random.Random(0).gauss
    # Yes means contradiction here, so only a fitted head can get these right.
    rows = [
        f"red.png,own,{x} {noise(4 * n - 4)},{x}" for n, x in enumerate(LABELS) for _ in range(30)
    ]
    write("d.csv", "image,premise,claim,label", *rows)


def check(cli, *arguments):
    return cli("check", "--image", "photos/red.png", "contradiction 4", "--json", *arguments)


def test_a_fitted_calibration_follows_the_users_labels(cli):
    assert cli(*CALIBRATE, "--json").json["pairs"] == {"image": 90, "premise": 90, "both": 90}
    assert check(cli).json["label"] == "entailment"
    assert check(cli, "--calibration", "mine.json").json["label"] == "contradiction"
    assert cli(*CALIBRATE).fails_with("already exists")


def test_other_captions_teach_the_fusion_to_use_the_photo(cli):
    assert "ignore the photo" in cli(*CALIBRATE).err
    fused = ("--calibration", "mine.json", "--premise", "other")
    assert check(cli, *fused).json["label"] == "neutral"
    write("c.csv", "image,caption", "red.png,own", "red.png,other")
    assert cli(*CALIBRATE, "--force", "--captions", "c.csv", "--json").json["pairs"]["both"] == 180
    assert check(cli, *fused).json["label"] == "contradiction"


def test_a_model_without_a_calibration_says_so(cli):
    other = ("--vision-model", "someone/other")
    assert check(cli).err == ""
    assert "no calibration for someone/other" in check(cli, *other).err
    cli(*CALIBRATE, *other, "--use", "image")
    assert check(cli, *other, "--calibration", "mine.json").err == ""
    assert check(cli, "--calibration", "mine.json").fails_with("is a calibration for someone/other")


def test_too_few_rows_and_damaged_files_get_one_line(cli):
    assert cli(*CALIBRATE, "--limit", "40").fails_with("at least 5")
    shipped = json.loads(SHIPPED.read_text())
    for content in [
        "{",
        json.dumps(shipped | {"format": 2}),
        json.dumps(shipped | {"scorers": {}}),
    ]:
        Path("bad.json").write_text(content)
        assert check(cli, "--calibration", "bad.json").fails_with("bad.json is not a calibration")


def test_the_shipped_calibration_fits_the_default_models_and_saw_no_test_data():
    shipped = Calibration.load(SHIPPED)
    assert shipped.heads_for(Scoring().scorers).keys() == {"image", "premise", "both"}
    assert shipped.fitted_on.startswith("dev.tsv")
