"""Comments, refusals and thinking, with fake back ends."""

import json

import pytest
from helpers import write
from wrappers import WRAPPERS, wrapped

from groundnli import Example, GroundnliError


@pytest.mark.parametrize("false", ["a dog sleeps", "a cosy dog sleeps"])
def test_a_falsehood_is_never_supported_in_any_wrapper_even_as_a_comment(judge, red, false):
    verdicts = judge.check_many(Example(c, image=red) for c in wrapped("A red wall.", false))
    assert len(WRAPPERS) == 50
    assert [v.example.claim for v in verdicts if v.label == "entailment"] == []


@pytest.mark.parametrize(
    ("comment", "mark"),
    [
        ("The wall is so cosy.", "comment"),
        ("The dog is so cosy.", "contradiction"),
        ("A dog would be cosy.", "neutral"),
        ("The dog's mood is cosy.", "contradiction"),
        ("It is as cosy as Paris.", "neutral"),
    ],
)
def test_a_comment_counts_only_if_the_photo_lacks_what_it_names(judge, red, comment, mark):
    assert judge.check(f"A red wall. {comment}", red).parts[1].mark == mark


@pytest.mark.parametrize(
    ("advice", "mark"),
    [("Be cosy.", "comment"), ("Be cosy in blue.", "contradiction"), ("A cosy dog.", "neutral")],
)
def test_advice_that_the_premise_contradicts_is_contradicted(judge, advice, mark):
    assert judge.check(advice, premise="The wall is red.").parts[0].mark == mark


def test_a_denial_in_a_comment_is_a_fact_and_a_double_one_is_at_best_cant_tell(judge, red):
    assert judge.check("It is cosy with no wall.", red).parts[0].kind == "fact"
    assert judge.check("There is no dog.", red).label == "entailment"
    assert judge.check("A wall is not without a dog.", red).label == "neutral"


def test_a_refusal_is_cant_tell_with_no_fact_and_asks_no_model(judge, backends, red):
    verdict = judge.check("I'm sorry, but I can't help with that.", red)
    assert (verdict.label, verdict.facts, verdict.failed_words) == ("neutral", [], ())
    assert verdict.to_dict()["parts"][-1] == {
        "start": 15,
        "end": 37,
        "kind": "refusal",
        "label": "neutral",
    }
    assert backends.vision.asked == []
    beside_a_fact = judge.check("A red wall. I cannot identify it.", red)
    assert (beside_a_fact.label, beside_a_fact.support) == ("neutral", 0)


def test_thinking_does_not_count_towards_the_limit(judge, red):
    thinking = "A dog, or a cat? " * 1000
    assert judge.check(f"{thinking}</think>A red wall.", red).label == "entailment"
    assert judge.check(f"<think>{thinking}", red).label == "neutral"
    with pytest.raises(GroundnliError, match="the limit is 10,000"):
        judge.check(thinking, red)


def test_a_follow_up_question_gets_the_turns_before_it(cli, backends, photos):
    texts = ["<image>What is it?", "A wall.", "Is it blue?", "Yes", "Is there a dog?", "No"]
    turns = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    write("chat.jsonl", json.dumps({"image": "red.png", "messages": turns}))
    _, second, third = cli("check", "--input", "chat.jsonl", "--images", photos, "--json").records
    assert second["question"] == "User: What is it?\nAssistant: A wall.\nUser: Is it blue?"
    assert third["question"] == "Is there a dog?"
    assert ["The", "wall", "is", "blue"] in [c for q in backends.vision.asked for c in q.captions]


def test_a_letter_is_judged_by_the_options_in_its_row(cli, backends, photos):
    rows = [f"red.png,What colour is the wall?,blue,red,{letter}" for letter in "AB"]
    write("in.csv", "image,question,A,B,prediction", *rows)
    records = cli("check", "--input", "in.csv", "--images", photos, "--json").records
    assert [record["label"] for record in records] == ["contradiction", "entailment"]
