import json
import random
from pathlib import Path

import pytest
from helpers import write

from groundnli import LABELS
from groundnli.judging.calibration.stored import shipped_for
from groundnli.judging.scoring import Scoring
from groundnli.judging.signals import BY_PREMISE, DETAILS, NEGATED, PRESETS, YES_MARGIN, Reading
from groundnli.loading import JudgeSpec

AS_SNLI = ("--whole", "--trust", "premise")
CALIBRATE = ("calibrate", "--data", "d.csv", "--images", "photos", "--out", "mine.json", *AS_SNLI)


@pytest.fixture(autouse=True)
def _made_up_scores(monkeypatch, cli, photos):
    """The photo score is the claim's number. The text is sure and right, on its own premise."""

    def of_photo(example):
        label, margin = example.claim.split()
        found = dict.fromkeys([YES_MARGIN, *DETAILS[:3]], float(margin))
        return Reading(found | {DETAILS[3]: -2, DETAILS[4]: 0, NEGATED: label == "not"})

    def of_premise(asked):
        said = asked.claim.split()[0] if asked.premise == "own" else "neutral"
        return Reading({name: 0 if name.endswith(said) else -5 for name in BY_PREMISE})

    monkeypatch.setattr(Scoring, "from_photos", lambda _, examples: map(of_photo, examples))
    monkeypatch.setattr(Scoring, "from_premises", lambda _, asked: map(of_premise, asked))
    monkeypatch.setattr("groundnli.judging.models.model_type", lambda _: "idefics3")
    noise = random.Random(0).gauss
    # Yes means contradiction here, so only a fitted head can get these right.
    rows = [
        f"red.png,own,{x} {noise(4 * n - 4)},{x}" for n, x in enumerate(LABELS) for _ in range(30)
    ]
    write("d.csv", "image,premise,claim,label", *rows)


def check(cli, *arguments):
    return cli(
        "check", "--image", "photos/red.png", "contradiction 4", "--json", *AS_SNLI, *arguments
    )


def test_a_fitted_calibration_follows_the_users_labels(cli):
    assert cli(*CALIBRATE, "--json").json["pairs"] == {"image": 90, "premise": 90, "both": 90}
    assert check(cli).json["label"] == "entailment"
    assert check(cli, "--calibration", "mine.json").json["label"] == "contradiction"
    assert cli(*CALIBRATE).fails_with("already exists")


def test_other_captions_teach_the_fusion_to_use_the_photo(cli):
    assert "ignore the photo" in cli(*CALIBRATE).err
    fused = ("--calibration", "mine.json", "--premise", "other")
    before = check(cli, *fused).json["probabilities"]["contradiction"]
    write("c.csv", "image,caption", "red.png,own", "red.png,other")
    assert cli(*CALIBRATE, "--force", "--captions", "c.csv", "--json").json["pairs"]["both"] == 180
    assert check(cli, *fused).json["probabilities"]["contradiction"] > before + 0.2


def test_a_model_without_a_calibration_says_so(cli):
    other = ("--vision-model", "someone/other")
    assert check(cli).err == ""
    assert "no calibration for someone/other" in check(cli, *other).err
    cli(*CALIBRATE, *other, "--use", "image")
    assert "no calibration" not in check(cli, *other, "--calibration", "mine.json").err
    assert check(cli, "--calibration", "mine.json").fails_with("is a calibration for someone/other")


def test_too_few_rows_and_damaged_files_get_one_line(cli):
    assert cli(*CALIBRATE, "--limit", "40").fails_with("at least 5")
    shipped = shipped_for(JudgeSpec(preset="fast").scoring)["image"].model_dump()
    for content in [
        "{",
        json.dumps(shipped | {"format": 3}),
        json.dumps(shipped | {"signals": {}}),
        json.dumps(shipped | {"signals": {"image": {YES_MARGIN: 99}}}),
    ]:
        Path("bad.json").write_text(content)
        assert check(cli, "--calibration", "bad.json").fails_with("bad.json is not a calibration")


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("trust", ["either", "premise"])
@pytest.mark.parametrize("preset", PRESETS)
def test_the_shipped_calibrations_fit_every_setting_and_saw_no_test_data(preset, trust, whole):
    shipped = shipped_for(JudgeSpec(preset=preset, trust=trust, whole=whole).scoring)
    assert shipped.keys() == {"image", "premise", *(["both"] if trust == "premise" else [])}
    files = [file for own in shipped.values() for file in own.fitted_on.split(" + ")]
    assert all(file.startswith("dev.") for file in files)


def test_true_and_false_labels_give_a_threshold_that_does_what_is_promised(cli):
    noise = random.Random(0).gauss
    rows = [f"red.png,x {noise(3 if n % 4 else 0)},{bool(n % 4)}" for n in range(200)]
    write("d.csv", "image,claim,label", *rows)
    proposed = cli(*CALIBRATE, "--json").json
    records = cli(
        "check", "--input", "d.csv", *CALIBRATE[3:5], "--calibration", "mine.json", "--json"
    ).records
    flagged = [r for r in records if r["probabilities"]["entailment"] < proposed["threshold"]]
    caught = sum(record["extra"]["label"] == "False" for record in flagged)
    assert (caught / len(flagged), caught / 50) == (proposed["precision"], proposed["recall"])
    assert min(proposed["precision"], proposed["recall"]) > 0.75


def test_a_calibration_keeps_the_preset_that_it_was_made_for(cli):
    cli(*CALIBRATE, "--preset", "fast")
    evaluate = ["evaluate", "--data", "d.csv", "--images", "photos", "--calibration", "mine.json"]
    assert "default:fast" in cli(*evaluate, "--json").json["signature"]
    assert cli(*evaluate, "--preset", "balanced").fails_with("preset fast", "--preset")


def test_a_denial_has_the_probabilities_of_its_positive_form_reversed(cli):
    positive, denial = cli(
        "check", "--image", "photos/red.png", "x 4", "not 4", "--json", *AS_SNLI
    ).records
    assert list(denial["probabilities"].values()) == pytest.approx(
        list(positive["probabilities"].values())[::-1]
    )
