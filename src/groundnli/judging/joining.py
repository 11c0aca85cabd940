"""Joining probabilities: of a claim's facts, and of the two sources."""

from collections.abc import Sequence

from groundnli.core.labels import LABELS, Probabilities, likeliest

NOTHING_TO_CHECK: Probabilities = {"entailment": 0.45, "neutral": 0.55, "contradiction": 0}
"""Of a claim that is all comment: neutral, yet above any that fails."""
SILENT: Probabilities = {"entailment": 0.02, "neutral": 0.96, "contradiction": 0.02}

_LENGTH_ALLOWANCE = 0.5
"""Each fact of a true answer adds some doubt by chance. So their odds against are divided by the
number of facts to this power."""
_SURELY_FALSE = 0.6
_LEAST = 1e-12


def all_of(facts: Sequence[Probabilities], allowance: float = _LENGTH_ALLOWANCE) -> Probabilities:
    """The facts' odds against add up, and the worst fact tells neutral from contradiction."""
    if len(facts) < 2:
        return facts[0] if facts else NOTHING_TO_CHECK
    odds = sum(1 / max(said["entailment"], _LEAST) - 1 for said in facts) / len(facts) ** allowance
    worst = max(facts, key=lambda said: (likeliest(said) == "contradiction", -said["entailment"]))
    against = worst["contradiction"] / max(worst["neutral"] + worst["contradiction"], _LEAST)
    # At these odds, entailment ties with the likelier of the other two.
    tie = 1 / max(against, 1 - against)
    if all(likeliest(said) == "entailment" for said in facts):
        odds = min(odds, 0.9 * tie)  # Facts that each pass do not fail together.
    elif worst["contradiction"] > _SURELY_FALSE:
        odds = max(odds, 1.1 * tie)  # No length makes up for a false one.
    rest = odds / (1 + odds)
    return dict(zip(LABELS, (1 - rest, rest * (1 - against), rest * against), strict=True))


def either(photo: Probabilities, premise: Probabilities) -> Probabilities:
    """Dempster's rule, with neutral as ignorance. A silent source never changes the label."""
    ignorance = photo["neutral"] * premise["neutral"]
    masses = {
        label: (photo[label] + photo["neutral"]) * (premise[label] + premise["neutral"]) - ignorance
        for label in LABELS
    } | {"neutral": ignorance}
    total = sum(masses.values()) or 1
    joined: Probabilities = {label: masses[label] / total for label in LABELS}
    for silent, other in ((premise, photo), (photo, premise)):
        if likeliest(silent) == "neutral":
            return joined if likeliest(joined) == likeliest(other) else other
    return joined


def disagree(photo: Probabilities, premise: Probabilities) -> bool:
    """One more likely than not supports the claim, and the other as surely contradicts it."""
    pairs = ((photo, premise), (premise, photo))
    return any(min(one["entailment"], other["contradiction"]) > 0.5 for one, other in pairs)


def mixed(said: Probabilities, other: Probabilities, share: float) -> Probabilities:
    return {label: (1 - share) * said[label] + share * other[label] for label in LABELS}
