"""In the tiny task the label is in the photo alone, so each table has a known right answer."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import write

import groundnli
from groundnli.evaluation.statistics.bootstrap import interval_over_seeds

CHANCE = pytest.approx(100 / 3, abs=0.01)


@pytest.fixture(scope="module")
def lab(tiny, tmp_path_factory):
    """The tables share their runs, as a user's do."""
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(tiny.folder, folder / "corpus", ignore=shutil.ignore_patterns("store"))
    write(folder / "corpus/hard_ids.txt", *range(1, 55))
    return folder


@pytest.fixture
def reproduce(cli, tiny, lab):
    def table(name, *options, recipe="mbimpm", epochs=8, corpus=lab / "corpus"):
        files = ["--corpus", corpus, "--out", lab, "--store", lab / "store", "--quick"]
        outcome = cli(
            "reproduce",
            name,
            *files,
            *tiny.set_flags(recipe, epochs=epochs, patience=0),
            *options,
            "--json",
        )
        assert outcome.json == json.loads((lab / f"{name}-quick.json").read_text())
        rows = [dict(zip(outcome.json["header"], row, strict=True)) for row in outcome.json["rows"]]
        return rows, " ".join(outcome.json["notes"])

    return table


def ours(cell):
    return float(cell.split()[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "seeing", "control", "published"),
    [
        ("fusion", "merge-add", "control-max", "72.90"),
        ("injection", "par", "control-last", "78.49"),
        ("pairwise", "mbimpm", "bimpm", "86.99"),
    ],
)
def test_the_photos_gain_is_over_a_control_that_cannot_see(
    reproduce, name, seeing, control, published
):
    rows, notes = reproduce(name)
    rows = {row["recipe"]: row for row in rows}
    assert (ours(rows[control]["ours"]), rows[seeing]["control"]) == (CHANCE, control)
    assert ours(rows[seeing]["gain"]) == pytest.approx(
        ours(rows[seeing]["ours"]) - 100 / 3, abs=0.06
    )
    assert ours(rows[seeing]["its interval"]) > 0
    assert rows[seeing]["published"] == published
    assert "162 training pairs, not 545,620" in notes


@pytest.mark.slow
def test_a_figure_is_the_mean_of_its_seeds_runs(reproduce, lab):
    rows, _ = reproduce("activation", "--seeds", 2)
    test = list(groundnli.read_examples(lab / "corpus/test.tsv"))
    for row in rows:
        runs = [lab / f"runs-quick/{row['recipe']}-{seed}" for seed in (0, 1)]
        said = [v for run in runs for v in groundnli.load_judge(run).check_many(test)]
        right = 100 * np.mean([verdict.label == verdict.example.label for verdict in said])
        assert ours(row["ours"]) == pytest.approx(right, abs=0.01)
    assert '"activation": "sigmoid"' in (runs[0] / "run.json").read_text()


def test_an_interval_widens_with_the_spread_of_the_seeds():
    right = np.tile([[0.0, 1.0]], (3, 200))
    alike = interval_over_seeds(right, np.arange(400), 0)
    apart = interval_over_seeds(right + np.array([[-0.1], [0], [0.1]]), np.arange(400), 0)
    assert alike == pytest.approx((0.451, 0.549), abs=0.005)
    assert apart[1] - 0.5 == pytest.approx(np.hypot(0.049, 4.303 * 0.1 / 3**0.5), abs=0.005)


@pytest.mark.slow
def test_the_hard_set_by_class_by_tag_and_with_a_foil(reproduce):
    hard = {row["recipe"]: ours(row["overall"]) for row in reproduce("hard")[0]}
    assert (hard["bilstm"], hard["bimpm"], hard["mbimpm"]) == (CHANCE, CHANCE, 100)
    foil = {row["photo"]: ours(row["overall"]) for row in reproduce("foil")[0][2:]}
    assert foil == {"own": 100, "foil": 0}
    write("tags.tsv", "id\ttags", *(f"{n}\tEntity" for n in range(1, 28)))
    ((row,), _) = reproduce("tags", "--tags", "tags.tsv")
    assert list(row.values())[:4] == ["Entity", "27", "33 (95)", "100 (78)"]


@pytest.mark.slow
def test_cross_validation_finds_the_model_that_sees(reproduce):
    (seeing, blind), notes = reproduce("significance")
    assert ours(seeing["ours"]) > ours(blind["ours"]) + 20
    assert float(re.search(r"Ours.*?t = (\S+?)\b[ ,(]", notes)[1]) > 0


@pytest.mark.slow
def test_generators_are_scored_beside_a_copy_of_the_premise(
    reproduce, word_judge, monkeypatch, lab
):
    monkeypatch.setenv("PATH", "")
    for split in ("train", "dev", "test"):
        rows = groundnli.read_examples(lab / f"corpus/{split}.tsv")
        lines = (
            f"{split}{e.id}\t{e.image}\tentailment\tLook there!\tIt is {e.label}." for e in rows
        )
        write(f"{split}.tsv", "id\timage\tlabel\tpremise\tclaim", *lines)
    rows, _ = reproduce("generation", corpus=Path(), recipe="gen-merge", epochs=30)
    scores = {row["recipe"]: ours(row["BLEU-1"]) for row in rows}
    assert (scores["gen-image"], scores["copy the premise"]) == (1, 0)
    assert 0.6 < scores["gen-text"] <= 1
