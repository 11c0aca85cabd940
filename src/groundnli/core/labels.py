"""The three labels, and gold labels as files spell them."""

from typing import Literal

from groundnli.core.errors import GroundnliError

Label = Literal["entailment", "neutral", "contradiction"]
Probabilities = dict[Label, float]
Gold = Label | bool
"""Three-way, or whether the claim is true."""

LABELS: tuple[Label, ...] = ("entailment", "neutral", "contradiction")
"""From the most supported to the least. Arrays of probabilities follow this order."""

_SPELLINGS: dict[str, Gold | None] = {
    **{label: label for label in LABELS},
    "true": True,
    "false": False,
    "": None,
    "-": None,
    "-1": None,
}


def parse_gold(text: str) -> Gold | None:
    """The gold label that a cell holds, or None where the annotators gave none."""
    try:
        return _SPELLINGS[text.strip().lower()]
    except KeyError:
        raise GroundnliError(
            f'label "{text}" is not one of {", ".join(LABELS)} (or true, false).'
        ) from None


def gold_name(gold: Gold) -> str:
    return str(gold).lower()
