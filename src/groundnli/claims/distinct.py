"""Which of an answer's supported facts tell something: no repeats, and no unasked absences."""

from collections.abc import Sequence

from groundnli.claims.negation import assertions_of
from groundnli.claims.overlap import stems_in, words_in
from groundnli.claims.questions import polarity
from groundnli.claims.tagging import AUXILIARIES
from groundnli.claims.wording import FRAME_WORDS
from groundnli.core.verdicts import Verdict

_EMPTY_STEMS = frozenset(
    stems_in(" ".join([*FRAME_WORDS, *AUXILIARIES, "also too indeed again one clearly exists"]))
)
_KIND_OF = {
    **dict.fromkeys(("girl", "boy", "toddler", "baby"), "child kid youngster person human"),
    **dict.fromkeys(("child", "kid", "youngster"), "child kid youngster person human"),
    **dict.fromkeys(("man", "guy", "gentleman"), "man guy gentleman male adult person human"),
    **dict.fromkeys(("woman", "lady"), "woman lady female adult person human"),
    **dict.fromkeys(("person", "human", "individual"), "person human individual someone somebody"),
    **dict.fromkeys(("dog", "puppy", "cat", "kitten"), "pet animal"),
    **dict.fromkeys(("horse", "cow", "sheep", "bird", "elephant", "zebra", "bear"), "animal"),
    **dict.fromkeys(("car", "bus", "truck", "train", "motorcycle"), "vehicle"),
}
"""The commonest things in photos, each with the words that then say nothing more."""


def telling_facts(verdict: Verdict) -> list[str]:
    """The supported facts, as written, less those whose words another one has too."""
    claim, asked = verdict.example.claim, set(stems_in(verdict.example.question or ""))
    if verdict.parts:
        texts = [claim[p.start : p.end] for p in verdict.facts if p.label == "entailment"]
    else:
        texts = [
            own.example.claim for own in verdict.sentences or [verdict] if own.label == "entailment"
        ]
    return _distinct([(text, _stems(text, asked)) for text in texts])


def _stems(text: str, asked: set[str]) -> set[str]:
    """Of what it affirms, and of what it denies if that was asked about."""
    if polarity(text) is not None or len(text) == 1:  # A yes, a no or an option's letter.
        return {text.lower()}
    stems = set[str]()
    for assertion in assertions_of(text):
        own = set(stems_in(assertion.text)) - _EMPTY_STEMS
        stems |= own if (assertion.holds and not assertion.is_negated) or own & asked else set()
    return stems


def _distinct(facts: Sequence[tuple[str, set[str]]]) -> list[str]:
    """The longest come first, so that their order in the answer makes no difference."""
    kept: dict[str, set[str]] = {}
    implied = [(text, own, _implied(text, own)) for text, own in facts if own]
    for text, own, more in sorted(implied, key=lambda fact: -len(fact[2])):
        if not any(own <= other for other in kept.values()):
            kept[text] = more
    return list(kept)


def _implied(text: str, stems: set[str]) -> set[str]:
    return stems.union(*(stems_in(_KIND_OF.get(word, "")) for word in words_in(text)))
