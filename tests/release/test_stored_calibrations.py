"""Calibrations of earlier releases keep their effect, through the migration."""

import json
from pathlib import Path
from statistics import fmean, median

import pytest

from groundnli.judging.calibration.stored import load_calibration

PAIRS = {"8888ce2": "few.tsv", "12bf18f": "pairs.tsv"}
SPECIMENS = [
    *(("8888ce2", name) for name in ("fast", "balanced", "accurate")),
    *(("12bf18f", name) for name in ("fast", "balanced", "accurate", "premise", "whole")),
]


@pytest.mark.parametrize(("release", "name"), SPECIMENS)
def test_a_calibration_opens_with_its_settings_and_each_of_its_heads(name, caplog):
    old, new = json.loads(Path(f"{name}.json").read_text()), load_calibration(Path(f"{name}.json"))
    assert {use: model.cases for use, model in new.facts.items()} == {
        use: head["pairs"] for use, head in old["heads"].items()
    }
    assert new.preset == old.get("preset", name)
    assert new.whole == old.get("whole", True)
    assert new.trust == old.get("trust", "premise")
    assert caplog.text.count("calibrate again") == 1


@pytest.mark.model
@pytest.mark.parametrize(("release", "name"), SPECIMENS)
def test_a_calibration_gives_nearly_the_probabilities_that_it_gave(cli, release, name):
    then = json.loads(Path("said.json").read_text())[f"{name}.json"]
    use = ["--use", *then[0]["evidence"]] if len(then[0]["evidence"]) == 1 else []
    now = cli("check", "--input", PAIRS[release], "--calibration", f"{name}.json", *use, "--json")
    pairs = list(zip(now.records, then, strict=True))
    gaps = [
        abs(a["probabilities"]["entailment"] - b["probabilities"]["entailment"]) for a, b in pairs
    ]
    assert median(gaps) < 0.1  # Not the mean: negation, and text with no fact, are judged anew.
    assert fmean(a["label"] == b["label"] for a, b in pairs) >= 0.75


@pytest.mark.parametrize("release", ["12bf18f"])
@pytest.mark.parametrize(("shift", "label"), [(12, "entailment"), (-12, "contradiction")])
def test_a_lenient_calibration_stays_lenient_and_a_strict_one_strict(cli, backends, shift, label):
    old = json.loads(Path("fast.json").read_text())
    old["heads"]["image"]["bias"]["entailment"] += shift
    old["heads"]["image"]["bias"]["contradiction"] -= shift
    Path("mine.json").write_text(json.dumps(old))
    check = ("check", "--image", "circle.png", "--calibration", "mine.json", "--json")
    assert {record["label"] for record in cli(*check, "A wall m-1.", "A wall m3.").records} == {
        label
    }


@pytest.mark.parametrize("release", ["12bf18f"])
def test_a_calibration_of_another_model_reads_only_that_models_margins():
    old = json.loads(Path("fast.json").read_text())
    old["preset"], old["models"]["image"] = "balanced", {"model": "endpoint:mine"}
    old["signals"]["image"]["image.weakest_phrase"] = 1
    for label, sign in {"entailment": 1, "neutral": 0, "contradiction": -1}.items():
        weights = {"image.yes_margin": 0.2 * sign, "image.weakest_phrase": 0.3 * sign}
        old["heads"]["image"]["weights"][label] = weights
    Path("mine.json").write_text(json.dumps(old))
    weights = load_calibration(Path("mine.json")).facts["image"].weights["entailment"]
    assert weights["margin"] == pytest.approx(0.2, abs=0.05)
    assert weights["min_phrase_margin"] == pytest.approx(0.3, abs=0.05)
    assert "mean_word_gain" not in weights


@pytest.mark.parametrize("release", ["12bf18f"])
def test_a_migrated_calibration_supports_no_value_that_the_premise_lacks():
    old = json.loads(Path("premise.json").read_text())
    old["heads"]["premise"]["bias"]["entailment"] -= 4  # Alone, this fits a cut-off of 0.42.
    Path("mine.json").write_text(json.dumps(old))
    calibration = load_calibration(Path("mine.json"))
    capped = {"entailment": 0.5, "neutral": 0.5, "contradiction": 0}
    assert calibration.facts["premise"].cut_offs.label(capped) == "neutral"
