"""Every answer here is simulated or made up."""

import csv
from collections import Counter
from pathlib import Path

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from groundnli.research.studies import mixed_models
from groundnli.research.studies.agreement import agreement
from groundnli.research.studies.analysis import analyze
from groundnli.research.studies.design import latin_square, shared_out
from groundnli.research.studies.responses import Response, read_responses

LME4 = Path(__file__).with_name("lme4")
ANSWERS = LME4 / "simulated_answers.csv"
FITS = list(csv.DictReader((LME4 / "fits.csv").read_text().splitlines()))


@given(st.integers(1, 40), st.integers(1, 30), st.integers(2, 7))
def test_nobody_sees_an_item_twice_and_items_meet_conditions_evenly(items, people, count):
    conditions = [f"c{n}" for n in range(count)]
    groups = latin_square(items, conditions)
    assert all(sorted(trial.item for trial in group) == list(range(items)) for group in groups)
    met = Counter(trial for person in range(people) for trial in groups[person % count])
    for item in range(items):
        times = [met[item, condition] for condition in conditions]
        assert max(times) - min(times) <= 1


@given(st.integers(1, 60), st.integers(2, 12))
def test_every_pair_goes_to_two_different_people(items, people):
    groups = shared_out(items, people, ["tags"])
    assert all(len(set(group)) == len(group) for group in groups)
    assert Counter(t.item for group in groups for t in group) == dict.fromkeys(range(items), 2)


@pytest.mark.parametrize("lme4", FITS, ids=lambda fit: f"{fit['a']}-{fit['b']}-{fit['formula']}")
@pytest.mark.slow
def test_each_formula_agrees_with_lme4(lme4):
    pair = [lme4["b"], lme4["a"]]
    responses = [r for r in read_responses(ANSWERS)[1] if r.condition in pair]
    fitted = mixed_models.fit(responses, pair, lme4["formula"])
    assert fitted.beta[1] == pytest.approx(float(lme4["estimate"]), rel=0.05)
    assert fitted.beta[1] / fitted.se[1] == pytest.approx(float(lme4["z"]), rel=0.05)


@pytest.mark.slow
def test_analyze_gives_lme4s_contrasts_and_overall_effect(cli):
    figures = cli("study", "analyze", ANSWERS, "--json", "--out", "analysis").json
    expected = {(f["a"], f["b"], f["formula"]): float(f["z"]) for f in FITS[::3]}
    found = {(c["a"], c["b"], c["formula"]): c["z"] for c in figures["contrasts"]}
    assert found == pytest.approx(expected, rel=0.05)
    chi_square = float(FITS[0]["overall_chi_square"])
    assert figures["overall"]["chi_square"] == pytest.approx(chi_square, rel=0.05)
    assert figures["overall"]["dropped"] == []
    assert "The conditions differ" in Path("analysis/report.html").read_text()


@pytest.mark.slow
def test_a_slope_that_does_not_converge_is_dropped_with_a_warning(cli, monkeypatch):
    fit = mixed_models.fit
    monkeypatch.setattr(
        mixed_models, "fit", lambda *a: None if "condition | item" in a[2] else fit(*a)
    )
    figures = cli("study", "analyze", ANSWERS, "--json").json
    assert figures["contrasts"][0]["dropped"] == ["by-item slope (no convergence)"]
    assert "makes p too small" in " ".join(figures["notes"])


def test_too_few_or_uniform_answers_get_an_explanation_and_no_z(cli):
    header, *rows = ANSWERS.read_text().splitlines()
    few = cli("study", "analyze", write("few.csv", header, *rows[:40]), "--json").json
    assert (few["contrasts"], few["overall"], few["answers"]) == ([], None, 40)
    assert "too few answers" in few["notes"][0]
    alike = [row.rpartition(",")[0] + ",Totally" if ",photo," in row else row for row in rows]
    figures = cli("study", "analyze", write("alike.csv", header, *alike), "--json").json
    assert [(c["a"], c["b"]) for c in figures["contrasts"]] == [("both", "text")]
    assert 'every answer in photo is "totally"' in figures["notes"][0]
    assert figures["conditions"]["photo"]["partly"] == 0


def test_agreement_matches_its_definitions():
    first, second = "AAAAAAABBB", "AAAABBBBBA"
    by_item = {
        str(n): [frozenset(a), frozenset(b)]
        for n, (a, b) in enumerate(zip(first, second, strict=True))
    }
    observed, by_each, pooled = 0.6, 0.7 * 0.5 + 0.3 * 0.5, 0.6**2 + 0.4**2
    assert agreement(by_item) == pytest.approx(
        {
            "cohen_kappa": (observed - by_each) / (1 - by_each),
            "scott_pi": (observed - pooled) / (1 - pooled),
            "krippendorff_alpha": 1 - 0.4 / (2 * 12 * 8 / (20 * 19)),
        }
    )


def test_alpha_gives_partial_credit_for_overlapping_sets():
    a, ab, c = frozenset("a"), frozenset("ab"), frozenset("c")
    within_items, between_all = (0.5 + 0) / 2, 2 * (0.5 + 2 + 2) / (4 * 3)
    alpha = agreement({"1": [a, ab], "2": [c, c], "lone": [a]})["krippendorff_alpha"]
    assert alpha == pytest.approx(1 - within_items / between_all)


def test_mismatch_shares_by_class(cli):
    rows = ["1,a,text,no", "2,a,text,yes", "1,a,photo,yes", "2,a,photo,yes"]
    write("m.csv", "participant,item,condition,answer,label", *(f"{row},neutral" for row in rows))
    shares = cli("study", "analyze", "m.csv", "--json").json["per_class"]["neutral"]
    assert shares == {"items": 1, "photo_changed": 1, "mislabelled": 0.5, "raw_agreement": 0.5}


def test_pi_and_kappa_take_the_first_two_people_past_the_ninth():
    said = {"p2": "AB", "p3": "AB", "p10": "BA"}
    responses = [Response(p, str(n), "tags", own[n]) for p, own in said.items() for n in (0, 1)]
    figures = analyze("tagging", responses)["agreement"]
    assert (figures["scott_pi"], figures["cohen_kappa"]) == (1, 1)
