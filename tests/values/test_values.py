import pytest

from groundnli.values.comparing import Entry, comparison_holds
from groundnli.values.finding import values_in
from groundnli.values.matching import Source
from groundnli.values.unseeable import is_unseeable, printed_values, quotations_in


@pytest.mark.parametrize(
    ("said", "source", "is_held"),
    [
        ("$4,200,000", "$4.2 million", True),
        ("4.2M dollars", "USD 4,200,000", True),
        ("\u20ac4.2 million", "$4.2 million", False),
        ("$4 million", "$4.15 million", True),
        ("$4 million", "$4.4 million", False),
        ("26.10", "20.10", False),
        ("$20", "$20.10", False),
        ("20.10 euros", "20,10 \u20ac", True),
        ("2,500 grams", "2.5 kg", True),
        ("5.5 pounds", "2.5 kg", True),
        ("2.5 pounds", "2.5 kg", False),
        ("89 pounds", "\u00a389", True),
        ("212 \u00b0F", "100 degrees Celsius", True),
        ("two weeks", "14 days", True),
        ("30 days", "34 days", False),
        ("about 30 days", "32 days", True),
        ("40 minutes", "30-40 minutes", True),
        ("30 minutes", "30 to 40 minutes", True),
        ("twenty-nine", "29", True),
        ("more than 300", "340", True),
        ("more than 400", "340 in 2025", False),
        ("fewer than a million", "910,000", True),
        ("-12%", "up 12%", False),
        ("-12%", "down 12 percent", True),
        ("2011-03-04", "4 March 2011", True),
        ("March 4th", "on 4 March 2011", True),
        ("14 March 2011", "4 March 2011", False),
        ("in 2011", "2011-03-04", True),
        ("18:45", "6:45 pm", True),
        ("6:45 am", "18:45", False),
        ("9 am", "at nine", True),
        ("A-1024", "A-1042", False),
        ("A1042", "order A-1042", True),
        ("A-104", "A-1042", False),
        ("12345678901234567", "12345678901234568", False),
        ("in Halvorsvik", "Halvorvik", False),
        ("in the UK", "the United Kingdom", True),
        ("in California", "Goleta, CA", True),
        ("an Iranian", "from Iran", True),
        ("in Austria", "Australia", False),
    ],
)
def test_a_value_is_held_in_any_spelling_and_no_other_value_is(said, source, is_held):
    (value,) = values_in(said)
    assert Source(source).holds(value) == is_held


def test_a_bare_number_is_not_in_a_currency_that_its_source_lacks():
    (dollars,) = values_in("$3.50")
    assert Source("3.50").holds(dollars)
    assert not Source("3.50", frozenset({"EUR"})).holds(dollars)


PLANS = [
    Entry("Basic", "Basic price: $9."),
    Entry("Basic", "Basic storage: 500 GB."),
    Entry("Team", "Team price: $29."),
    Entry("Team", "Team storage: 2 TB."),
]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Basic is the cheapest.", True),
        ("Team is the cheapest.", False),
        ("Team has more storage than Basic.", True),
        ("Team is less expensive than Basic.", False),
        ("Team has more seats than Basic.", None),
        ("Team is not the cheapest.", None),
    ],
)
def test_a_comparison_is_worked_out_only_from_one_number_a_name(claim, holds):
    assert comparison_holds(claim, PLANS) == holds


@pytest.mark.parametrize(
    ("statement", "needed"),
    [
        ("Two dogs and 3 cats watch TV.", []),
        ("Emma rides a horse in 2019.", ["Emma", "2019"]),
        ("Bus number 41 costs $2.", ["41", "$2"]),
        ("A Skateboarder On A Ramp.", []),
        ('A sign says "no entry".', ["no entry"]),
    ],
)
def test_only_print_can_confirm_names_dates_sizes_and_quotations(statement, needed):
    assert [*(v.text for v in printed_values(statement)), *quotations_in(statement)] == needed


@pytest.mark.parametrize(
    "tag", ["Ohwx.", "Sks.", "4k.", "1920x1080.", "Photo by Ann Lee.", "Emma."]
)
def test_a_tag_that_no_photo_shows_is_unseeable(tag):
    assert is_unseeable(tag)
    assert not is_unseeable(f"A smartphone, {tag}")
