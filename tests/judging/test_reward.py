import pickle

import pytest
from PIL import Image

import groundnli
from groundnli import Example, GroundnliError


@pytest.fixture
def reward(judge, red):
    function = groundnli.make_reward(judge)
    return lambda *texts, prompt="Describe it.": function(
        prompts=[prompt] * len(texts), completions=texts, images=[red] * len(texts)
    )


def test_distinct_supported_facts_earn_and_unsupported_ones_cost(reward):
    true = "A wall is red. A girl waves."
    assert reward(true, f"{true} A dog sleeps.", f"{true} A mayor owns it.") == [2, 1, 1.75]


@pytest.mark.parametrize(
    "padding",
    ["There is a child. There is a kid.", "I see a girl.", "There is no dog. No bus is visible."],
)
def test_repeats_and_absences_that_nobody_asked_about_earn_nothing(reward, padding):
    assert reward(f"There is a girl. {padding}", f"{padding} There is a girl.") == [1, 1]


def test_an_absence_that_was_asked_about_earns(reward):
    assert reward("No.", "There is no dog.", "Yes.", prompt="Is there a dog?") == [1, 1, -1]


def test_a_refusal_earns_nothing_and_what_cannot_be_judged_earns_least(reward):
    assert reward("I can't help.", "A dog. A bus.", "", "wall " * 3000) == [0, -2, -3, -3]


@pytest.mark.parametrize("column", ["image", "images"])
def test_it_takes_what_trl_passes(judge, column):
    photo, function = Image.new("RGB", (8, 8), "red"), groundnli.make_reward(judge)
    prompt = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "Red?"}]}]
    rewards = function(
        prompts=[prompt] * 2,
        completions=[[{"role": "assistant", "content": f"It is {c}."}] for c in ("red", "blue")],
        completion_ids=[[1], [2]],
        trainer_state=object(),
        log_metric=print,
        **{column: [photo if column == "image" else [photo]] * 2},
    )
    assert rewards == [1, -1]


def test_the_default_reward_can_be_sent_to_another_process_and_needs_a_source(backends):
    function = pickle.loads(pickle.dumps(groundnli.make_reward()))
    assert function(prompts=["?"], completions=["A wall."], premise=[["A wall."]]) == [1]
    with pytest.raises(GroundnliError, match="Give `images`"):
        function(prompts=["?"], completions=["A wall."])


@pytest.mark.parametrize(
    ("answer", "coverage"),
    [("A man waits. A wall stands.", 1), ("A wall stands.", 0.5), ("I don't know.", 0)],
)
def test_coverage_is_the_share_of_the_references_facts_that_are_stated(
    judge, red, answer, coverage
):
    reference = "A wall stands. A man waits. It feels cosy."
    (verdict,) = judge.check_many([Example(answer, image=red, reference=reference)])
    assert verdict.to_dict()["coverage"] == coverage
    assert judge.check(answer, red).coverage is None
