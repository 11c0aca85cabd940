from pathlib import Path

import nltk
import numpy as np
import pytest
from helpers import write
from sklearn.metrics import f1_score

import groundnli
from groundnli.evaluation.linguistic_tags import Tagger
from groundnli.evaluation.statistics.significance import cross_validated_t, holm, paired_test
from groundnli.evaluation.tags import tagged_places
from groundnli.research.published.reproducing import PUBLISHED
from groundnli.research.training import loop


def test_the_published_folds_give_the_published_t():
    test = cross_validated_t(*PUBLISHED["significance"].values())
    assert test["t"] == pytest.approx(11.72, abs=0.005)
    assert test["corrected_t"] == pytest.approx(test["t"] * (0.1 / (0.1 + 1 / 8)) ** 0.5)


def test_holm_multiplies_by_the_tests_left_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_mcnemar_is_the_binomial_test_of_the_disagreements():
    a, b = np.array([1.0] + [0] * 9 + [1] * 5), np.array([0.0] + [1] * 9 + [1] * 5)
    assert paired_test(a, b, np.arange(15), 0)["mcnemar_p"] == pytest.approx(2 * 11 / 1024)


@pytest.mark.slow
def test_equal_systems_are_seldom_called_different_even_when_photos_suit_one_of_them():
    random, clusters = np.random.default_rng(0), np.arange(300) // 5
    significant = 0
    for seed in range(200):
        a, b = (1.0 * (random.random(300) < random.uniform(0.4, 1, 60)[clusters]) for _ in "ab")
        significant += paired_test(a, b, clusters, seed)["significant"]
    assert 0 < significant <= 16


def test_compare_pools_seeds_and_names_the_rows_that_one_side_gets_right(cli):
    write("data.csv", "id,premise,claim,label", *(f"{n},P{n},<i>,neutral" for n in range(40)))
    for name, right in {"a1": 10, "a2": 12, "b": 40}.items():
        write(f"{name}.txt", *["neutral"] * right, *["entailment"] * (40 - right))
    write("hard_ids.txt", *range(30, 40))
    write(
        "tags.tsv", "pairID\ttags", *(f"{n}\t{'late' if n > 19 else 'early'}" for n in range(5, 40))
    )
    compare = ["compare", "a*.txt", "b.txt", "--data", "data.csv", "--tags", "tags.tsv"]
    figures = cli(*compare, "--json", "--report", "report.html").json
    assert (figures["a"]["accuracy"], figures["significant"]) == (11 / 40, True)
    assert (figures["hard"]["change"], figures["tags"]["early"]["n"]) == (1, 15)
    assert figures["tags"]["late"]["holm_p"] == 2 * figures["tags"]["late"]["p"]
    assert figures["only_right"] == {"a": [], "b": [str(n) for n in range(12, 40)]}
    assert "<i>" not in Path("report.html").read_text()
    assert "| overall | 40 | 27.50 | 100.00 | +72.5 |" in cli(*compare, "--markdown").out


@pytest.mark.parametrize(
    ("claim", "tags"),
    [
        ("A dog is sleeping.", set()),
        ("Two dogs are sleeping.", {"QUANTIFIER", "DIFF_TENSE"}),
        ("It is not sleeping.", {"PRONOUN", "NEGATION"}),
        ("The biggest dog is sleeping.", {"SUPERLATIVE"}),
        ("A dog on a sofa.", {"DIFF_TENSE"}),
        ("A dog runs.", {"DIFF_TENSE"}),
    ],
)
def test_tags(claim, tags):
    assert Tagger().tags("A dog is sleeping.", claim) - {"SYNONYM", "ANTONYM"} == tags


@pytest.mark.parametrize(
    ("claim", "is_bare"),
    [
        ("A man dressed in red playing a guitar.", True),
        ("A dog that is wet", True),
        ("A dog runs.", False),
    ],
)
def test_a_pair_is_bare_if_neither_sentence_has_a_verb_of_its_own(claim, is_bare):
    assert ("BARE_NP" in Tagger().tags("Two men and a frisbee.", claim)) == is_bare


def write_wordnet(folder):
    """WordNet's own format, with the nouns couch = sofa, and man against woman."""
    folder.mkdir(parents=True)
    for name in nltk.corpus.reader.WordNetCorpusReader._FILES:
        (folder / name).touch()
    write(folder / "lexnames", "00\tnoun.all\t1")
    senses = [
        "02 couch 0 sofa 0 000",
        "01 man 0 001 ! 00000160 n 0101",
        "01 woman 0 001 ! 00000080 n 0101",
    ]
    write(
        folder / "data.noun",
        *(f"{80 * n:08} 00 n {own} | a".ljust(79) for n, own in enumerate(senses)),
    )
    places = {"couch": 0, "man": 80, "sofa": 0, "woman": 160}
    write(folder / "index.noun", *(f"{word} n 1 0 1 0 {at:08}" for word, at in places.items()))


@pytest.mark.parametrize(
    ("claim", "tags"),
    [
        ("A man on sofas.", {"SYNONYM"}),
        ("A woman on a couch.", {"ANTONYM"}),
        ("A man on couches.", set()),
    ],
)
def test_synonyms_and_antonyms_come_from_wordnet(tmp_path, monkeypatch, claim, tags):
    write_wordnet(tmp_path / "corpora/wordnet")
    monkeypatch.setenv("GROUNDNLI_CACHE", str(tmp_path))
    monkeypatch.setattr(nltk.data, "path", [])
    assert Tagger().tags("A man on a couch.", claim) & {"SYNONYM", "ANTONYM"} == tags


@pytest.mark.slow
def test_computed_tags_agree_with_the_authors(shared):
    examples = list(groundnli.read_examples(shared / "snli/test.tsv"))
    ours, theirs = (tagged_places(examples, [s]) for s in ("auto", shared / "vsnli/auto_tags.tsv"))
    floors = {"QUANTIFIER": 0.92, "PRONOUN": 0.94, "SUPERLATIVE": 0.95, "DIFF_TENSE": 0.84}
    for tag, floor in (floors | {"LONG": 0.77, "NEGATION": 0.65, "BARE_NP": 0.55}).items():
        marked = (np.isin(range(len(examples)), side[tag]) for side in (theirs, ours))
        assert f1_score(*marked) >= floor, tag


@pytest.mark.slow
def test_crossval_keeps_photos_in_one_fold_and_trains_no_fold_twice(cli, tiny, monkeypatch):
    command = ["crossval", "merge-add", "bilstm", "--train", tiny.train, "--folds", 3, "--json"]
    command += ["--out", "folds", *tiny.set_flags("bilstm", epochs=12)]
    figures = cli(*command).json
    assert [(fold["train_pairs"], fold["test_pairs"]) for fold in figures["folds"]] == [
        (54, 54)
    ] * 3
    assert figures["a"]["accuracy"] > figures["b"]["accuracy"]
    monkeypatch.delattr(loop.Trainer, "step")
    assert cli(*command).json == figures
