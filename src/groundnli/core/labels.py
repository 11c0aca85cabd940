"""The three labels, and gold labels as files spell them."""

from collections.abc import Sequence
from typing import Literal

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option

Label = Literal["entailment", "neutral", "contradiction"]
Probabilities = dict[Label, float]
Gold = Label | bool
"""Three-way, or whether the claim is true."""

LABELS: tuple[Label, ...] = ("entailment", "neutral", "contradiction")
"""From the most supported to the least. Arrays of probabilities follow this order."""

_WORDS: dict[str, str] = dict(zip(LABELS, ("Supported", "Can't tell", "Contradicted"), strict=True))

_SPELLINGS: dict[str, Gold | None] = {
    **{label: label for label in LABELS},
    "true": True,
    "false": False,
    "yes": True,
    "no": False,
    "": None,
    "-": None,
    "-1": None,
}


def parse_gold(text: str, numbered: Sequence[str] = ()) -> Gold | None:
    """The gold label that a cell holds, or None where the annotators gave none.

    `numbered` has the names of 0, 1 and so on.
    """
    text = text.removesuffix(".0")
    if text in [str(number) for number in range(len(numbered))]:
        text = numbered[int(text)]
    elif text.isdecimal():
        raise GroundnliError(
            f'label "{text}" is a number, and data sets differ in what those mean. Name them from '
            f"0 up, as in {option('labels', list(LABELS))} "
            f"or {option('labels', ['false', 'true'])}."
        )
    try:
        return _SPELLINGS[text.strip().lower()]
    except KeyError:
        raise GroundnliError(
            f'label "{text}" is not one of {", ".join(LABELS)} (or true, false, yes, no).'
        ) from None


def stance(probabilities: Probabilities) -> Label:
    """What a source says of a fact: neutral, unless another label is more likely than not."""
    label = likeliest(probabilities)
    return label if probabilities[label] > 0.5 else "neutral"


def figure_for(label: Label, probabilities: Probabilities) -> str:
    """Neutral also means torn between true and false, where its own probability is small."""
    if label == "neutral":
        return f"(support {probabilities['entailment']:.0%})"
    return f"{probabilities[label]:.0%}"


def likeliest(probabilities: Probabilities) -> Label:
    return max(LABELS, key=probabilities.__getitem__)


def as_floats(probabilities: Probabilities) -> Probabilities:
    return {label: float(probabilities[label]) for label in LABELS}


def reversed_labels(probabilities: Probabilities) -> Probabilities:
    """Those of the claim's denial."""
    return {label: probabilities[other] for label, other in zip(LABELS, LABELS[::-1], strict=True)}


def in_words(name: str) -> str:
    """A label as the pages and reports say it. Any other name stays as it is."""
    return _WORDS.get(name, name)


def gold_name(gold: Gold) -> str:
    return str(gold).lower()


def certain(label: Label) -> Probabilities:
    return {name: float(name == label) for name in LABELS}
