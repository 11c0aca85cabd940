"""Coverage: the share of a reference's facts that an answer supports, as if it were a premise."""

from dataclasses import replace

from groundnli.core.examples import Example
from groundnli.core.verdicts import Verdict
from groundnli.judging.splitting import pieces_of


def reversed_example(example: Example) -> Example:
    """The reference as the claim, and what the answer says as its premise."""
    said = [p for p in pieces_of(example) if p.role in ("statement", "answer")]
    premise = [p.statement if p.holds else f"It is not true that {p.statement}" for p in said]
    return replace(
        example,
        claim=example.reference or "",
        premise="\n\n".join(premise),
        image=None,
        reference=None,
    )


def coverage_of(verdict: Verdict) -> float | None:
    """From the verdict on the reversed example. None if the reference has no fact."""
    facts = verdict.facts
    return sum(fact.label == "entailment" for fact in facts) / len(facts) if facts else None
