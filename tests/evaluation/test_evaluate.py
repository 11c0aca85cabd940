import numpy as np
import pytest
from helpers import leaning, write
from sklearn.metrics import roc_auc_score

from groundnli import Example, Verdict
from groundnli.evaluation.statistics.metrics import _weighted_auroc, measure

E, N, C = "entailment", "neutral", "contradiction"
EVALUATE = ("evaluate", "--data", "d.csv", "--images", "photos", "--json")


def verdict(gold, said, confidence=0.8, **fields):
    return Verdict.from_probabilities(Example("x", label=gold, **fields), leaning(said, confidence))


def test_three_way_figures_match_a_worked_example():
    figures = measure([verdict(E, E, 0.95), verdict(E, N, 0.95), verdict(N, N), verdict(C, C)])
    assert figures["accuracy"] == 0.75
    assert figures["macro_f1"] == pytest.approx((2 / 3 + 2 / 3 + 1) / 3)
    assert figures["per_class"][N] == pytest.approx(
        {"precision": 0.5, "recall": 1, "f1": 2 / 3, "n": 1}
    )
    assert figures["confusion"][E] == {E: 1, N: 1, C: 0}
    assert figures["ece"] == pytest.approx((0.45 + 0.2) / 2)


def test_the_auroc_of_a_resample_is_scikit_learns_even_with_ties():
    true, support, weights = np.random.default_rng(0).integers(0, [2, 9, 4], (200, 3)).T
    expected = roc_auc_score(true, support, sample_weight=weights)
    assert _weighted_auroc(true, support)(weights) == pytest.approx(expected)


def test_true_false_figures_match_a_worked_example():
    rows = [("a", True, 0.9), ("a", False, 0.6), ("b", False, 0.5), ("b", True, 0.4)]
    rows += [("c", True, 0.7), ("c", False, 0.7)]
    figures = measure([verdict(gold, E, p, group=group) for group, gold, p in rows])
    assert figures["pairwise"] == pytest.approx((1 + 0 + 0.5) / 3)
    assert figures["auroc"] == pytest.approx((3 + 0 + 2.5) / 9)
    assert figures["confusion"]["false"] == {"true": 3, "false": 0}


def test_the_interval_resamples_photos_not_pairs():
    def width(pairs_a_photo):
        rows = [verdict(E, [E, N][n // 40 % 2], image=f"{n // pairs_a_photo}") for n in range(1600)]
        low, high = measure(rows)["intervals"]["accuracy"]
        return high - low

    assert width(1) == pytest.approx(2 * 1.96 * 0.5 / 1600**0.5, rel=0.1)
    assert width(40) == pytest.approx(2 * 1.96 * 0.5 / 40**0.5, rel=0.1)


@pytest.mark.usefixtures("word_judge", "photos")
class TestCommand:
    @pytest.fixture(autouse=True)
    def _data(self, cli):
        write(
            "d.csv",
            "id,image,premise,claim,label",
            "1,red.png,red,red,-",
            "2,no.png,red,red,entailment",
            "3,red.png,blue,red,entailment",
            "4,blue.png,blue,red,neutral",
        )

    def test_unusable_rows_are_skipped_and_counted(self, cli):
        outcome = cli(*EVALUATE)
        assert outcome.status == 0
        assert [outcome.json[key] for key in ("n", "skipped", "accuracy")] == [2, 2, 0.5]
        assert "d.csv, row 3" in outcome.err
        assert cli(*EVALUATE, "--use", "premise").json["n"] == 3
        assert cli(*EVALUATE, "--use", "premise", "--require-image").json["n"] == 2
        assert cli(*EVALUATE, "--limit", "1").json["accuracy"] == 1
        assert "0.500" in cli(*EVALUATE[:-1]).out

    def test_a_subset_is_a_list_of_ids_or_a_table(self, cli):
        for subset in write("a.txt", "4", ""), write("b.jsonl", '{"pairID": "4"}'):
            assert cli(*EVALUATE, "--subset", subset).json["accuracy"] == 0
        assert cli(*EVALUATE, "--subset", write("c.txt", "9")).fails_with("none of its ids")

    def test_the_signature_names_judge_sources_and_data(self, cli):
        before = cli(*EVALUATE, "--use", "image").json["signature"]
        assert before.startswith("words|sources:image|data:")
        write("d.csv", "image,claim,label", "red.png,red,true")
        assert cli(*EVALUATE, "--use", "image").json["signature"] != before

    @pytest.mark.parametrize(
        ("rows", "words"),
        [
            (["red.png,red,entails"], 'd.csv, row 2: label "entails"'),
            (["red.png,red,true", "red.png,red,neutral"], "row 3: true/false labels are mixed"),
            (["no.png,red,true"], "no usable row"),
        ],
    )
    def test_bad_data_gets_one_line(self, cli, rows, words):
        write("d.csv", "image,claim,label", *rows)
        assert cli(*EVALUATE).fails_with(words)
