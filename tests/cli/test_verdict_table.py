import pytest

from groundnli.cli.verdict_table import print_verdicts
from groundnli.core.aggregate import ClaimModel
from groundnli.core.examples import Example
from groundnli.core.parts import Part


def fact(start, label, support, contradiction):
    rest = 1 - support - contradiction
    said = {"entailment": support, "neutral": rest, "contradiction": contradiction}
    return Part(start, start + 4, label, said, evidence={"premise": said})


def rows_of(capsys, *parts):
    example = Example("Red. Old.", premise="A wall.")
    print_verdicts([ClaimModel(bias=-1).verdict(example, parts)])
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(("support", "contradiction"), [(0.52, 0.4), (0.35, 0.6)])
def test_a_fact_between_one_half_and_its_cut_off_is_shown_as_neutral(
    capsys, support, contradiction
):
    parts = fact(0, "neutral", support, contradiction), fact(5, "entailment", 0.9, 0.1)
    assert f"- Red. neutral (support {support:.0%})" in rows_of(capsys, *parts)
    assert f"Red. Old. neutral (support {support:.0%})" in rows_of(capsys, parts[0])


def test_a_claim_whose_facts_all_hold_is_shown_as_supported(capsys):
    parts = fact(0, "entailment", 0.6, 0.3), fact(5, "entailment", 0.6, 0.3)
    assert "Overall (2 parts) entailment 36%" in rows_of(capsys, *parts)
