import pytest

from groundnli.claims import wording


@pytest.mark.parametrize(
    ("claim", "positive"),
    [
        ("There is no elephant.", "There is an elephant."),
        ("There are no cats.", "There are cats."),
        ("The man isn\N{RIGHT SINGLE QUOTATION MARK}t wearing a hat.", "The man is wearing a hat."),
        ("Nobody is outside.", "Somebody is outside."),
        ("No people are here.", "Some people are here."),
        ("The boy does not have any shoes.", "The boy does have shoes."),
        ("A man who is not tall sleeps.", None),
        ("A man with no shirt runs.", None),
        ("A notable nose.", None),
        ("No parking sign on a pole.", None),
        ("A sign that says do not enter.", None),
    ],
)
def test_only_a_claim_that_is_denied_as_a_whole_has_a_positive_form(claim, positive):
    assert wording.positive_form(claim) == positive


def test_phrases_break_at_links_verbs_and_commas():
    words = wording.words_of("a man in a hat, gloves and boots is painting the building.")
    phrases = [wording.text_of(words, phrase) for phrase in wording.phrases_of(words)]
    assert phrases == ["A man", "a hat", "gloves", "boots", "painting the building"]


def test_words_that_no_photo_shows_and_words_that_a_premise_lacks():
    assert wording.beyond_sight("Two sisters hug.") == "sisters"
    assert wording.beyond_sight("Two women hug.") is None
    assert wording.words_not_in("A black cat is running.", "A dog runs, running.") == ["black cat"]
