"""What the models are asked, and the features that result. Each setting is tested at its edge."""

import math

import pytest
from fake_backends import kinds_by_cue

from groundnli import Example
from groundnli.judging.backends import SNLI_TEXT_MODEL
from groundnli.judging.features.records import PhotoFeatures, PremiseFeatures
from groundnli.judging.pipeline import split_and_read
from groundnli.loading import JudgeSpec

pytestmark = pytest.mark.usefixtures("backends")

SHELVES = " ".join(f"Shelf {n} holds a jar." for n in range(30))


def read(claim, settings=None, **sources):
    (facts,) = split_and_read(JudgeSpec(**settings or {}).config, [Example(claim, **sources)])
    return facts


def by_premise(claim, premise, **settings):
    return read(claim, settings, premise=premise)[-1][1].premise


@pytest.mark.parametrize(
    ("claim", "source", "is_comment"),
    [
        ("A cosy39 wall.", "image", False),
        ("A cosy41 wall.", "image", True),
        ("A cosy89 mood.", "premise", False),
        ("A cosy91 mood.", "premise", True),
        ("A mayor owns41 the wall.", "image", False),
        ("A mayor probably owns41 the wall.", "image", True),
    ],
)
def test_where_a_comment_begins(red, claim, source, is_comment):
    ((fact, _),) = read(claim, **{source: {"image": red, "premise": "A man waits."}[source]})
    assert fact.is_comment == is_comment


@pytest.mark.parametrize(("margin", "weakest"), [(2.9, -6), (3, 3)])
def test_phrases_are_asked_about_only_under_a_margin_of_three(red, margin, weakest):
    ((_, features),) = read(f"A wall m{margin} beside a dog.", image=red)
    assert features.photo[0].min_phrase_margin == weakest


def test_the_words_gains_are_over_a_blank_photo(red):
    ((_, features),) = read("A red dog.", image=red)  # The fake gives gains of 2, 2 and -6.
    assert features.photo[0].mean_word_gain == -2
    assert features.photo[0].total_word_loss == -6


def test_fast_reads_a_smaller_photo_and_no_words_or_phrases(backends, red):
    ((_, features),) = read("A dog by a wall.", {"preset": "fast"}, image=red)
    assert [query.side for query in backends.vision.asked] == [384, 384]
    assert features.photo[0].margin == -6
    assert features.photo[0].min_phrase_margin == features.photo[0].total_word_loss == 0


@pytest.mark.parametrize(
    ("preset", "claim", "is_asked"),
    [
        ("fast", "A wall m1.9.", True),
        ("fast", "A wall m2.1.", False),
        ("balanced", "A wall m4.7.", True),
        ("balanced", "A wall m4.9.", False),
        ("balanced", "A wall m4.9 chatty49.", False),
        ("balanced", "A wall m4.9 chatty51.", True),
        ("accurate", "A wall m20.", True),
    ],
)
def test_the_untouched_model_is_asked_only_about_a_doubtful_fact(red, preset, claim, is_asked):
    ((_, features),) = read(claim, {"preset": preset}, image=red)
    assert features.photo[0].adapter_alone != is_asked
    assert bool(features.photo[0].margin) == is_asked


def test_no_likelihoods_are_read_of_a_chat_models_answer(red):
    facts = read("A dog chatty. A cat.", image=red)
    assert [features.photo[0].total_word_loss for _, features in facts] == [0, -6]


@pytest.mark.parametrize(
    ("claim", "question", "styles"),
    [
        ("A dog chatty40. A cat chatty5. A wall chatty5.", None, [1, 1, 1]),
        ("A dog chatty60. A cat chatty1. A wall chatty1.", None, [1, 0.01, 0.01]),
        ("A dog chatty40. A cat chatty5.", None, [0.4, 0.05]),
        ("A dog sleeps by a wall chatty20.", None, [0.2]),
        ("A dog sleeps by a wall chatty20.", "What happens?", [1]),
    ],
)
def test_a_long_text_or_a_full_answer_has_one_style(red, claim, question, styles):
    facts = read(claim, image=red, question=question)
    assert [features.photo[0].chatty for _, features in facts] == pytest.approx(styles)


def test_with_no_adapter_the_weakest_phrase_is_marked(red, unfitted):
    verdict = JudgeSpec(calibration=unfitted).load().check("A red wall beside a dog.", red)
    assert verdict.failed_words == ("a dog",)


@pytest.mark.parametrize(
    ("words", "label"),
    [
        *((words, "neutral") for words in ("on the left", "at far right", "and 12 old bricks")),
        *((words, "neutral") for words in ("left of a door", "with seven people")),
        *((words, "entailment") for words in ("right by a door", "left open", "and five bricks")),
        ("on the left of a dog", "contradiction"),
    ],
)
def test_left_right_and_large_counts_are_at_best_cant_tell(judge, red, words, label):
    assert judge.check(f"A red wall {words}.", red).label == label


def test_a_denial_is_classified_by_what_it_denies(backends, monkeypatch, red):
    seen = []
    monkeypatch.setattr(
        "groundnli.judging.splitting.kinds_of", lambda _, s: seen.extend(s) or kinds_by_cue(_, s)
    )
    read("The photo lacks any horse.", image=red)
    assert seen == ["horse"]


def test_a_photo_counts_only_as_far_as_it_could_show_the_fact():
    assert PhotoFeatures(margin=-8, unseeable=0.75).inputs()["margin"] == pytest.approx(-0.8)


def test_a_bare_answer_is_a_large_finite_logit():
    assert PhotoFeatures(margin=-math.inf).inputs()["margin"] == -20
    assert PremiseFeatures(0, -math.inf, -math.inf).inputs()["entailment_logit"] == 20


@pytest.mark.parametrize(("settings", "count"), [({}, 5), ({"text_model": SNLI_TEXT_MODEL}, 3)])
def test_a_fact_is_checked_against_a_few_passages(settings, count):
    features = by_premise("A jar is full.", SHELVES, **settings)
    assert len(features.passages) == count
    assert features.excerpted


def test_a_long_sentence_is_split_into_passages_and_the_excerpt_is_bounded():
    premise = " ".join(["jar"] * 900) + "."
    lengths = [len(premise[a:b].split()) for a, b in by_premise("A jar is full.", premise).passages]
    assert max(lengths) <= 90
    assert 150 < sum(lengths) <= 240


@pytest.mark.parametrize(("words", "excerpted"), [(78, False), (80, True)])
def test_a_premise_of_up_to_240_tokens_is_read_whole(words, excerpted):
    premise = ("The" + " jar" * words + ". ") * 3
    assert by_premise("A jar is full.", premise).excerpted == excerpted


def test_a_passage_that_begins_with_a_pronoun_brings_the_one_before():
    premise = f"{SHELVES} Ada came. She bakes rye bread. {SHELVES}"
    passages = by_premise("Someone bakes rye bread.", premise).passages
    assert [premise[a:b] for a, b in passages[:2]] == ["She bakes rye bread.", "Ada came."]


def test_a_rare_word_finds_its_passage_before_a_common_one():
    premise = f"{SHELVES} Bees make honey by the gate today."
    start, end = by_premise("A jar of honey.", premise).passages[0]
    assert "honey" in premise[start:end]


@pytest.mark.parametrize(
    ("claim", "trust", "is_new"),
    [
        ("A zebra swims e1 c21.", "either", True),
        ("A zebra swims e1 c19.", "either", False),
        ("The man swims e1 c90.", "either", False),
        ("A zebra swims e1 c90.", "premise", False),
    ],
)
def test_a_suspected_contradiction_about_something_else_is_marked(claim, trust, is_new):
    assert by_premise(claim, "A man waits.", trust=trust).new_subject == is_new


@pytest.mark.parametrize(("percent", "is_new"), [(49, True), (51, False)])
def test_the_text_model_says_whether_the_subject_is_there(backends, percent, is_new):
    ask = backends.text._probabilities
    backends.text._probabilities = lambda premise, claim: ask(
        premise, f"e{percent} c1" if claim.startswith("There is") else claim
    )
    assert by_premise("A dog swims e1 c90.", "A beagle waits.").new_subject == is_new


@pytest.mark.parametrize(("percent", "asked"), [(49, 3), (51, 2)])
def test_a_failing_clause_is_tried_again_in_its_context(backends, percent, asked):
    read(f"A man waits, holding a cup e{percent} c1.", premise="A man waits with a cup.")
    assert len(backends.text.asked) == asked


def test_the_share_of_missing_words_counts_content_words():
    assert by_premise("The man holds a green cup.", "A man holds a cup.").missing_words == 1 / 4


def test_the_start_of_a_long_prompt_is_read(judge, red):
    question = "Is there a dog? " + "Answer briefly. " * 300
    assert judge.check("Yes", red, question=question).label == "contradiction"
