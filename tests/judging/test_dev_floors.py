"""The shipped calibrations on the dev sets' real features. No model runs.

These sets are what the calibrations were fitted on, so the floors only guard against a regression.
"""

from statistics import fmean

import fit_calibrations
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from groundnli.core.aggregate import worst_label
from groundnli.judging.calibration.fitting import is_true
from groundnli.judging.calibration.stored import (
    ADAPTER,
    SHIPPED,
    shipped_adapter,
    shipped_calibrations,
)

BALANCED = shipped_calibrations()["balanced"]


@pytest.fixture(scope="module")
def sets():
    return fit_calibrations.dev_claims("balanced")


def scored(claim):
    return [BALANCED.score(fact.features, claim.sources) for fact in claim.facts]


def share(label, claims):
    return fmean(worst_label(map(BALANCED.label, scored(claim))) == label for claim in claims)


def facts_of(claims):
    """Whether each labelled fact is true, and its support."""
    pairs = [
        (is_true(fact.label), own.probabilities["entailment"])
        for claim in claims
        for fact, own in zip(claim.facts, scored(claim), strict=True)
        if fact.label is not None
    ]
    return np.array(pairs).T


def test_a_refit_gives_the_shipped_calibrations():
    for name, refitted in fit_calibrations.fit_all().items():
        shipped = shipped_calibrations()[name]
        assert refitted.facts.keys() == shipped.facts.keys()
        assert vars(refitted.claim) == pytest.approx(vars(shipped.claim), abs=0.01)
        for use, model in refitted.facts.items():
            stored = shipped.facts[use]
            assert dict(model.cut_offs) == pytest.approx(dict(stored.cut_offs), abs=0.002)
            for label, weights in model.weights.items():
                assert weights == pytest.approx(stored.weights[label], abs=0.01)


@pytest.mark.parametrize(("name", "floor"), [("captions", 0.835), ("documents", 0.72)])
def test_true_claims_outrank_false_ones(sets, name, floor):
    supports = [
        BALANCED.claim.probabilities([own.probabilities for own in scored(claim)])["entailment"]
        for claim in sets[name]
    ]
    assert roc_auc_score([claim.label for claim in sets[name]], supports) > floor


@pytest.mark.parametrize(
    ("name", "floor"), [("answers", 0.72), ("documents", 0.84), ("records", 0.82)]
)
def test_true_facts_outrank_false_ones(sets, name, floor):
    assert roc_auc_score(*facts_of(sets[name])) > floor


def test_the_cut_offs_keep_their_rates_of_errors_on_captions(sets):
    true, false = ([c for c in sets["captions"] if c.label is own] for own in (True, False))
    assert share("contradiction", true) == pytest.approx(0.07, abs=0.01)
    assert share("entailment", false) == pytest.approx(0.25, abs=0.02)
    assert share("contradiction", false) > 0.35


def test_wrong_photos_are_contradicted_and_true_titles_are_not(sets):
    assert share("contradiction", sets["wrong photos"]) > 0.95
    assert share("contradiction", sets["titles"]) < 0.15


def test_a_long_text_about_something_else_supports_nothing(sets):
    assert share("entailment", sets["wrong premises"]) < 0.06


def test_copied_sentences_are_supported(sets):
    assert share("entailment", [claim for claim in sets["copies"] if claim.facts]) > 0.97


def test_peoples_detailed_descriptions_are_seldom_contradicted(sets):
    assert share("contradiction", sets["descriptions"]) < 0.12
    assert share("entailment", sets["descriptions"]) > 0.35
    assert share("entailment", sets["description twins"]) < 0.25


def test_a_changed_number_or_a_denial_of_a_long_premise_is_contradicted(sets):
    assert share("contradiction", sets["changed copies"]) > 0.7


def test_the_shipped_calibrations_belong_to_the_shipped_adapter():
    adapters = {name: own.adapter for name, own in shipped_calibrations().items()}
    assert adapters == dict.fromkeys(["fast", "balanced", "accurate"], shipped_adapter().digest) | {
        "snli": None,
        "untouched": None,
    }
    assert (SHIPPED / ADAPTER).stat().st_size < 5_000_000
