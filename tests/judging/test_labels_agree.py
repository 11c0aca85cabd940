"""What the three labels promise, for any scores that the models may give."""

import pytest
from helpers import leaning
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import groundnli
from groundnli.core.aggregate import ClaimModel
from groundnli.judging.calibration.stored import shipped_calibrations

MARGINS = st.integers(-80, 80).map(lambda n: n / 10)
FACTS = st.lists(MARGINS, min_size=1, max_size=6)
SUPPORTS = st.lists(st.floats(0, 1), min_size=1, max_size=8)
CLAIM_MODELS = st.builds(ClaimModel, st.floats(0, 5), st.floats(0, 5), st.floats(-5, 5))
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def claim_with(margins):
    """Each sentence sets its own margin, and has no phrase but itself."""
    return " ".join(f"A wall m{margin} stands." for margin in margins)


def support_of(model, supports):
    return model.probabilities([leaning("entailment", s) for s in supports])["entailment"]


@with_fixtures
@given(FACTS)
def test_a_claim_is_supported_only_if_every_fact_is_and_contradicted_only_if_one_is(
    judge, red, margins
):
    verdict = judge.check(claim_with(margins), red)
    labels = {part.label for part in verdict.parts}
    assert (verdict.label == "entailment") == (labels == {"entailment"})
    assert (verdict.label == "contradiction") == ("contradiction" in labels)
    assert verdict.support <= min(part.probabilities["entailment"] for part in verdict.parts)
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("preset", ["fast", "balanced"])
@with_fixtures
@given(margins=FACTS, added=st.lists(st.integers(4, 12), min_size=1, max_size=4))
def test_adding_true_facts_never_raises_a_claims_support(backends, red, preset, margins, added):
    claims = [claim_with(margins), claim_with(margins + added), claim_with(added + margins)]
    alone, *longer = groundnli.load_judge(preset=preset).score(claims, red)
    assert max(longer) <= alone


@pytest.mark.parametrize("preset", ["fast", "balanced"])
@with_fixtures
@given(margins=FACTS, fall=st.integers(1, 60))
def test_a_worse_fact_never_raises_a_claims_support(backends, red, preset, margins, fall):
    worse = [round(margins[0] - fall / 10, 1), *margins[1:]]
    before, after = groundnli.load_judge(preset=preset).score(
        map(claim_with, (margins, worse)), red
    )
    assert after <= before


@given(CLAIM_MODELS, SUPPORTS, st.floats(0, 1))
def test_no_claim_model_is_helped_by_one_more_fact_or_a_worse_one(model, supports, factor):
    before = support_of(model, supports) + 1e-9
    assert support_of(model, [*supports, factor]) <= before
    assert support_of(model, [supports[0] * factor, *supports[1:]]) <= before


def test_a_claim_model_follows_its_formula():
    # logit(0.5) = 0, and exp(2 * log(0.5 * 0.8)) = 0.16.
    assert support_of(ClaimModel(3, 2, 0), [0.5, 0.8]) == pytest.approx(0.16 / 1.16)
    assert support_of(ClaimModel(2, 0, 0), [0.25, 0.8]) == pytest.approx(0.1)
    assert support_of(ClaimModel(), [0.25, 0.8]) == pytest.approx(0.25)
    with pytest.raises(ValueError, match="negative"):
        ClaimModel(1, -0.1, 0)


def test_the_shipped_claim_model_doubts_a_long_answer_more():
    model = shipped_calibrations()["balanced"].claim
    assert support_of(model, [0.8] * 9) < support_of(model, [0.8] * 2)


@pytest.mark.parametrize("text", ["It feels cosy.", "Sure!", "It feels cosy. Why is that?"])
def test_text_with_no_fact_is_neutral_with_no_support(judge, red, text):
    verdict = judge.check(text, red)
    assert verdict.label == "neutral"
    assert verdict.support == 0


@with_fixtures
@given(MARGINS)
def test_a_silent_premise_neither_helps_nor_hurts(judge, red, margin):
    claim = f"A wall m{margin} stands e2 c3."
    alone, beside = (judge.check(claim, red, premise) for premise in (None, "A man waits."))
    assert beside.probabilities == alone.probabilities
    assert beside.label == alone.label


@with_fixtures
@given(st.sampled_from(["e97 c1", "e85 c5", "e1 c97", "e5 c85"]), MARGINS)
def test_a_photo_that_cannot_show_a_fact_neither_helps_nor_hurts(judge, red, said, margin):
    claim, premise = f"A mayor owns wall m{margin} {said}.", "A mayor owns a wall."
    alone, beside = (judge.check(claim, photo, premise) for photo in (None, red))
    assert beside.probabilities == alone.probabilities
    assert beside.label == alone.label


def test_two_sources_that_agree_are_surer_than_one(judge, red):
    verdict = judge.check("A wall m3 stands e70 c5.", red, "A wall stands.")
    assert verdict.support > max(said["entailment"] for said in verdict.evidence.values())


def test_the_gate_fires_on_any_contradicted_part(cli, backends, red):
    claim = "A red wall. " * 30 + "A bus."
    assert cli("check", "--image", red, claim, "--fail-on", "contradiction").status == 3


def test_a_source_that_barely_leans_is_silent(cli, backends, red, unfitted):
    check = ("check", "--premise", "A wall.", "A wall m-0.5 e90 c5.", "--calibration", unfitted)
    assert "contradiction" not in cli(*check, "--image", red).out
    alone, beside = (cli(*check, *photo, "--json").json for photo in ([], ["--image", red]))
    assert beside["probabilities"] == alone["probabilities"]
