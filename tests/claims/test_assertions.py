import pytest

from groundnli.claims.assertions import assertions_of


@pytest.mark.parametrize(
    ("statement", "shown", "denied"),
    [
        ("There is no elephant", [], ["There is an elephant"]),
        ("The man isn't wearing a hat", ["The man"], ["The man is wearing a hat"]),
        ("Nobody is outside", [], ["a person is outside"]),
        ("A man without a hat", ["A man"], ["A man with a hat"]),
        ("There are no cats or dogs", [], ["There are cats", "dogs"]),
        ("A dog and no cats", ["A dog"], ["cats"]),
        ("I don't see any cars in the photo", [], ["cars"]),
        ("Clouds are absent", [], ["Clouds"]),
        ("A sign that says do not enter", ["A sign that says do not enter"], []),
        ("No parking sign on a pole", ["No parking sign on a pole"], []),
        ("The car is probably red", ["The car is red"], []),
    ],
)
def test_the_photo_is_asked_only_plain_positive_things(statement, shown, denied):
    assertions = assertions_of(statement)
    assert [a.text for a in assertions if a.holds] == shown
    assert [a.text for a in assertions if not a.holds] == denied
