import math

import pytest
from mock_endpoint import token

from groundnli.backends.endpoint.answers import Reply, chosen

ODDS = {"Yes": 0.6, "No": 0.2}
THOUGHT = [token("<think>"), token("No", {"No": 0.9, "Yes": 0.1}), token("</think>")]


def margin(text, tokens, is_cut_off=False):
    logs = chosen(Reply(text=text, tokens=tokens, is_cut_off=is_cut_off), ("yes", "no"))
    return logs and logs["yes"] - logs["no"]


@pytest.mark.parametrize(
    ("text", "tokens", "odds"),
    [
        (
            "Yes",
            [token("Yes", {"Yes": 0.4, " yes": 0.2, "\u2581YES": 0.1, "No": 0.1, "Not": 0.1})],
            7,
        ),
        ("**Yes**", [token("**", {"**": 0.5, "No": 0.4}), token("Yes", ODDS), token("**")], 3),
        ("Answer: Yes", [token("Answer"), token(":"), token(" Yes", {" Yes": 0.6, " No": 0.2})], 3),
        ("<think>No</think>Yes", [*THOUGHT, token("Yes", ODDS), token("<|im_end|>")], 3),
        ("Yes", [*THOUGHT, token("Yes", ODDS)], 3),
        ("No, no dog", [token("No", ODDS), token(","), token(" no"), token(" dog")], 3),
        ("Yes \N{DOG}", [token("Yes", ODDS), token(" \ufffd"), token("\ufffd")], 3),
        # An unlisted answer has at most what is left, and no more than the last that is listed.
        ("Yes", [token("Yes", {"Yes": 0.8})], 4),
        ("Yes", [token("Yes", {"Yes": 0.8, "The": 0.01})], 80),
        ("Yes", [], math.inf),
        ("No.", [], 0),
        ("No", [*THOUGHT[:2], token(" dog")], 0),
    ],
)
def test_the_odds_of_yes_are_read_at_the_answers_token(text, tokens, odds):
    assert math.exp(margin(text, tokens)) == pytest.approx(odds)


@pytest.mark.parametrize(
    "text",
    ["", "I cannot help.", "<think>Yes, the", "Nothing is clear", "No one can tell", "Yes or no"],
)
def test_what_is_no_answer_has_no_margin(text):
    assert margin(text, [token("Yes", ODDS)]) is None
