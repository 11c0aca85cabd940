import json
import random
from pathlib import Path

import pytest
from helpers import write

from groundnli import LABELS
from groundnli.core.aggregate import claim_inputs
from groundnli.core.labels import certain
from groundnli.judging.calibration.models import UNFITTED, CutOffs, joint_inputs
from groundnli.judging.calibration.regression import TrainingCase, fit_fact_model
from groundnli.judging.calibration.stored import shipped_calibrations
from groundnli.judging.features.records import PhotoFeatures, PremiseFeatures
from groundnli.loading import JudgeSpec

AS_SNLI = ("--whole", "--trust", "premise")
CALIBRATE = ("calibrate", "--data", "d.csv", "--images", "photos", "--out", "mine.json", *AS_SNLI)
SURE = {"entailment": "e98 c1", "neutral": "e1 c1", "contradiction": "e1 c98"}


@pytest.fixture(autouse=True)
def _made_up_scores(monkeypatch, cli, photos, backends):
    """The text model is sure and right on a pair's own premise, and silent on any other."""
    monkeypatch.setattr("groundnli.judging.backends.model_type", lambda _: "idefics3")
    ask = backends.text._probabilities
    backends.text._probabilities = lambda p, c: ask(p, c if p == "own." else SURE["neutral"])
    noise = random.Random(0).gauss
    # Yes means contradiction here, so only a fitted model can get these right.
    rows = [
        f"red.png,own,Wall m{noise(4 * n - 4):.2f} {SURE[label]},{label}"
        for n, label in enumerate(LABELS)
        for _ in range(30)
    ]
    write("d.csv", "image,premise,claim,label", *rows)


def check(cli, *arguments):
    return cli("check", "--image", "photos/red.png", "Wall m4", "--json", *AS_SNLI, *arguments)


def write_true_and_false(rows=200, gap=3, false=False, true=True):
    noise = random.Random(0).gauss
    lines = [
        f"red.png,Wall m{noise(gap if n % 2 else 0):.2f},{(false, true)[n % 2]}"
        for n in range(rows)
    ]
    write("d.csv", "image,claim,label", *lines)


def checked_rows(cli):
    rows = ("--input", "d.csv", "--images", "photos")
    return cli("check", *rows, "--calibration", "mine.json", "--json").records


def test_a_fitted_calibration_follows_the_users_labels(cli):
    assert cli(*CALIBRATE, "--json").json["pairs"] == {"image": 90, "premise": 90, "both": 90}
    assert check(cli).json["label"] == "entailment"
    assert check(cli, "--calibration", "mine.json").json["label"] == "contradiction"
    assert cli(*CALIBRATE).fails_with("already exists")


def test_other_captions_teach_the_model_for_both_sources_to_use_the_photo(cli):
    assert "ignore the photo" in cli(*CALIBRATE).err
    both = ("--calibration", "mine.json", "--premise", "other")
    before = check(cli, *both).json["probabilities"]["contradiction"]
    write("c.csv", "image,caption", "red.png,own", "red.png,other")
    assert cli(*CALIBRATE, "--force", "--captions", "c.csv", "--json").json["pairs"]["both"] == 180
    after = check(cli, *both).json["probabilities"]["contradiction"]
    assert after > before + 0.2


def test_a_model_without_a_calibration_says_so(cli, backends):
    other = ("--vision-model", "someone/other")
    assert check(cli).err == ""
    assert "no calibration for someone/other" in check(cli, *other).err
    backends.vision.identity = type(backends.vision.identity)("someone/other", "1", "float32")
    cli(*CALIBRATE, *other, "--use", "image")
    assert check(cli, *other, "--calibration", "mine.json").err == ""
    assert check(cli, "--calibration", "mine.json").fails_with("is a calibration for someone/other")


@pytest.mark.parametrize(("rows", "status"), [(9, 1), (10, 0)])
def test_calibrating_takes_five_true_rows_and_five_false(cli, rows, status):
    write_true_and_false(rows)
    outcome = cli(*CALIBRATE)
    assert outcome.status == status
    assert ("at least 5" in outcome.err) == bool(status)


@pytest.mark.parametrize(
    "change",
    [
        {"format": 4},
        {"facts": {"image": {"weights": {"entailment": {"luck": 1}}}}},
        {"claim": {"min_logit": -1}},
        {"heads": []},
    ],
)
def test_a_damaged_calibration_gets_one_line(cli, change):
    content = json.dumps(shipped_calibrations()["balanced"].model_dump() | change)
    for text in (content, content[:50]):
        Path("bad.json").write_text(text)
        assert check(cli, "--calibration", "bad.json").fails_with("bad.json is not a calibration")


@pytest.mark.parametrize("trust", ["either", "premise"])
@pytest.mark.parametrize("preset", ["fast", "balanced", "accurate"])
def test_every_setting_has_a_shipped_calibration_that_was_fitted_on_dev_data(preset, trust):
    chosen = JudgeSpec(preset=preset, trust=trust).chosen_calibration()
    assert chosen.warnings({"image", "premise"}) == [None, None]
    assert min(model.cases for model in chosen.calibration.facts.values()) > 200
    assert {own.fitted_on for own in shipped_calibrations().values()} == {"dev_features.parquet"}


def test_true_and_false_labels_give_a_threshold_that_does_what_is_promised(cli):
    write_true_and_false()
    proposed = cli(*CALIBRATE, "--json").json
    records = checked_rows(cli)
    flagged = [r for r in records if r["probabilities"]["entailment"] < proposed["threshold"]]
    caught = sum(record["extra"]["label"] == "False" for record in flagged)
    assert caught / len(flagged) == proposed["precision"] > 0.85
    assert caught / 100 == proposed["recall"] > 0.85


def test_the_cut_offs_keep_their_rates_of_errors_on_the_users_rows(cli):
    write_true_and_false(gap=0.5, false="contradiction", true="entailment")
    cli(*CALIBRATE)
    labels = [(record["extra"]["label"], record["label"]) for record in checked_rows(cli)]
    assert labels.count(("contradiction", "entailment")) in (23, 24, 25)
    assert labels.count(("entailment", "contradiction")) in (5, 6, 7)


def test_a_weight_on_false_rows_lowers_the_support(cli):
    write_true_and_false()
    supports = []
    for weight in (1, 5):
        cli(*CALIBRATE, "--force", "--false-weight", weight)
        supports.append(sum(r["probabilities"]["entailment"] for r in checked_rows(cli)))
    assert supports[1] < supports[0] - 5


@pytest.mark.parametrize(("unseeable", "cases"), [(49, 21), (51, 20)])
def test_a_true_fact_that_no_photo_shows_teaches_nothing(cli, unseeable, cases):
    write_true_and_false(20)
    with Path("d.csv").open("a") as file:
        file.write(f"red.png,A mayor owns{unseeable} it,True\n")
    assert cli(*CALIBRATE, "--json").json["pairs"] == {"image": cases}


def test_a_calibration_keeps_the_preset_that_it_was_made_for(cli):
    cli(*CALIBRATE, "--preset", "fast")
    evaluate = ["evaluate", "--data", "d.csv", "--images", "photos", "--calibration", "mine.json"]
    assert "default:fast" in cli(*evaluate, "--json").json["signature"]
    assert cli(*evaluate, "--preset", "balanced").fails_with("preset fast", "--preset")


def test_the_answer_no_has_the_probabilities_of_yes_reversed(cli):
    claims = ("--question", "Is there a dog?", "Yes", "No")
    positive, denial = cli("check", "--image", "photos/red.png", *claims, "--json").records
    assert list(denial["probabilities"].values()) == list(positive["probabilities"].values())[::-1]


def test_the_regression_finds_the_rates_of_its_cases():
    counts = {"entailment": 600, "neutral": 100, "contradiction": 300}
    cases = [TrainingCase({"margin": 0}, label, count) for label, count in counts.items()]
    said = fit_fact_model(UNFITTED.facts["image"], cases).probabilities({"margin": 0})
    assert said == pytest.approx({label: n / 1000 for label, n in counts.items()}, abs=0.005)


def test_unfitted_models_give_the_back_ends_own_beliefs():
    def odds(use, inputs, label):
        said = UNFITTED.facts[use].probabilities(inputs)
        return round(said[label] / said["neutral"], 2)

    assert odds("image", PhotoFeatures(2).inputs(), "entailment") == 2.72
    assert odds("image", PhotoFeatures(-2).inputs(), "contradiction") == 2.72
    assert odds("premise", PremiseFeatures(-1, -2, -3).inputs(), "entailment") == 2.72
    assert odds("premise", PremiseFeatures(-1, -2, -3).inputs(), "contradiction") == 0.37
    said = {"entailment": 0.6, "neutral": 0.2, "contradiction": 0.2}
    assert odds("both", joint_inputs({"image": said, "premise": said}), "entailment") == 9


@pytest.mark.parametrize(
    ("said", "label"),
    [
        ((0.51, 0.49, 0), "entailment"),
        ((0.49, 0.02, 0.49), "neutral"),
        ((0, 0.49, 0.51), "contradiction"),
    ],
)
def test_with_no_fit_a_label_must_be_more_likely_than_not(said, label):
    assert CutOffs().label(dict(zip(LABELS, said, strict=True))) == label


def test_a_certain_source_or_fact_gives_finite_inputs():
    inputs = joint_inputs({"image": certain("neutral")})
    assert inputs["image_log_entailment"] == pytest.approx(-9.21, abs=0.01)
    assert claim_inputs([0, 1]) == pytest.approx((-27.63, -27.63), abs=0.01)
