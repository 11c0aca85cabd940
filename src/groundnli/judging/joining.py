"""Joining probabilities: of a claim's facts, and of the two sources."""

from collections.abc import Sequence

from groundnli.core.labels import LABELS, Probabilities, likeliest

NOTHING_TO_CHECK: Probabilities = {"entailment": 0.45, "neutral": 0.55, "contradiction": 0}
"""Of a claim that is all comment: neutral, yet above any that fails."""
SILENT: Probabilities = {"entailment": 0.02, "neutral": 0.96, "contradiction": 0.02}

_LENGTH_ALLOWANCE = 0.6
"""The more facts a true answer has, the lower its weakest scores by chance. So the odds of the
weakest are multiplied by the number of facts to this power."""


def all_of(facts: Sequence[Probabilities], allowance: float = _LENGTH_ALLOWANCE) -> Probabilities:
    """As supported as the weakest fact, and as contradicted as the most contradicted."""
    if len(facts) < 2:
        return facts[0] if facts else NOTHING_TO_CHECK
    weakest = min(facts, key=lambda said: said["entailment"])
    raised = weakest["entailment"] * len(facts) ** allowance
    support = raised / (raised + 1 - weakest["entailment"])
    contradicted = [said for said in facts if likeliest(said) == "contradiction"]
    worst = max(contradicted or [weakest], key=lambda said: said["contradiction"])
    against = worst["contradiction"] / max(worst["neutral"] + worst["contradiction"], 1e-12)
    rest = 1 - support
    joined = dict(zip(LABELS, (support, rest * (1 - against), rest * against), strict=True))
    # Facts that each pass, if narrowly, do not fail together.
    passes = all(likeliest(said) == "entailment" for said in facts)
    return weakest if passes and likeliest(joined) != "entailment" else joined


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
