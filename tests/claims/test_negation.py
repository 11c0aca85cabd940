import pytest

from groundnli.claims.negation import assertions_of


@pytest.mark.parametrize(
    ("statement", "shown", "denied"),
    [
        ("There is no elephant", [], ["elephant"]),
        ("The man isn't wearing a hat", ["The man"], ["The man is wearing a hat"]),
        ("Nobody is eating", [], ["a person is eating"]),
        ("A man without a hat", ["A man"], ["A man with a hat"]),
        ("There are no cats or dogs", [], ["cats", "dogs"]),
        ("There are no cats and dogs", [], ["cats", "dogs"]),
        ("A dog and no cats", ["A dog"], ["cats"]),
        ("I don't see any cars in the photo", [], ["cars"]),
        ("Clouds are absent", [], ["Clouds"]),
        ("There is no dog on the sofa", ["the sofa"], ["dog on the sofa"]),
        (
            "A wall with no door stands by a horse",
            ["A wall stands by a horse"],
            ["A wall with door"],
        ),
        ("A wall with no door behind a horse", ["A wall", "a horse"], ["A wall with door"]),
        ("The car is not red but blue", ["The car", "The car is blue"], ["The car is red"]),
        ("The car is not red and has wings", ["The car", "The car has wings"], ["The car is red"]),
    ],
)
def test_what_is_denied_is_asked_in_its_positive_form_and_the_rest_must_hold(
    statement, shown, denied
):
    assertions = assertions_of(statement)
    assert [a.text for a in assertions if a.holds] == shown
    assert [a.text for a in assertions if not a.holds] == denied


@pytest.mark.parametrize(
    "statement",
    [
        "A sign that says do not enter",
        "No parking sign on a pole",
        "A can of Coke Zero",
        "A house not far from a lake",
        "The car is probably red",
    ],
)
def test_what_denies_nothing_is_asked_as_written(statement):
    assert assertions_of(statement) == [(statement, True, False)]


def test_a_negation_of_unclear_scope_is_passed_on_with_the_things_before_it():
    statement = "A horse stands by a man who is not smiling"
    whole, *things = assertions_of(statement)
    assert whole == (statement, True, True)
    assert [thing.text for thing in things] == ["A horse", "a man"]
