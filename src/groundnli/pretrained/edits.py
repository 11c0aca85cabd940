"""Small edits of a caption that tend to keep it true, make it false, or add to it."""

import random
import re
from collections.abc import Iterator

from more_itertools import interleave_longest

from groundnli.core.labels import Label
from groundnli.pretrained.wording import bare, words_of

# Each word of a group rules out the others.
_CONTRASTS = [
    group.split()
    for group in (
        "man woman",
        "men women",
        "boy girl",
        "boys girls",
        "dog cat horse cow bear bird",
        "dogs cats horses cows bears birds",
        "red blue green yellow black white pink orange purple brown",
        "two six nine",
        "three seven ten",
        "sitting standing running swimming sleeping",
        "walking sleeping swimming",
        "sits stands runs swims sleeps",
        "smiling crying",
        "outside inside",
        "outdoors indoors",
        "car bicycle boat train bus",
        "street beach kitchen forest desert",
        "grass snow sand water",
        "young elderly",
        "large tiny",
    )
]
_KINDS = {
    "person": "man woman lady guy",
    "people": "men women ladies guys",
    "child": "boy girl toddler",
    "children": "boys girls",
    "animal": "dog cat horse cow bird",
    "animals": "dogs cats horses cows birds",
    "vehicle": "car truck bus van",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_CUTS = frozenset("and as at behind beside by during in near next on outside while with".split())
_ADDITIONS = ("for the first time", "on a Sunday", "before lunch", "far from home", "after work")
_ELSEWHERE = ("asleep in bed", "swimming in a pool", "eating in a kitchen", "flying a plane")


def edits(caption: str, label: Label, draw: random.Random) -> Iterator[str]:
    """Candidates only: a judge must verify each."""
    words = words_of(caption)
    cuts = [words[:n] for n in range(2, len(words)) if bare(words[n]).lower() in _CUTS]
    # A cut before the verb would leave no sentence.
    shortened = [cut if _has_verb(cut) else ["there", _be(cut), *_lowered(cut)] for cut in cuts]
    short = next((cut for cut in cuts if _has_verb(cut)), words)
    if label == "entailment":
        general = (
            [_KIND_OF.get(word.lower(), word) for word in cut] for cut in [short, *shortened]
        )
        candidates = interleave_longest(general, reversed(shortened))
    elif label == "contradiction":
        subject = (cuts or [words])[0]
        subject = subject[
            : next((n for n in range(2, len(subject)) if _has_verb(subject[: n + 1])), None)
        ]
        elsewhere = ([*subject, _be(subject), doing] for doing in draw.sample(_ELSEWHERE, 2))
        candidates = interleave_longest(_swaps(short, draw), elsewhere, _swaps(words, draw))
    else:
        candidates = ([*short, addition] for addition in draw.sample(_ADDITIONS, len(_ADDITIONS)))
    return map(_sentence, candidates)


def _swaps(words: list[str], draw: random.Random) -> Iterator[list[str]]:
    for place in draw.sample(range(len(words)), len(words)):
        word = bare(words[place]).lower()
        for group in (group for group in _CONTRASTS if word in group):
            rival = draw.choice([other for other in group if other != word])
            yield [*words[:place], rival, *words[place + 1 :]]


def _has_verb(words: list[str]) -> bool:
    """By its look: an auxiliary, or a word in -ing or -s after the first noun."""
    return any(re.fullmatch(r"is|are|has|have|\w{3,}ing|\w{3,}[^s]s", w) for w in words[2:])


def _be(subject: list[str]) -> str:
    return (
        "is"
        if subject[0].lower() in ("a", "an", "one", "this")
        or (subject[0].lower() == "the" and not re.search(r"(s|men|people|children)$", subject[-1]))
        else "are"
    )


def _lowered(words: list[str]) -> list[str]:
    return [words[0].lower(), *words[1:]]


def _sentence(words: list[str]) -> str:
    text = re.sub(
        r"\b([Aa])n? (?=([aeiou])?)", lambda m: m[1] + ("n " if m[2] else " "), " ".join(words)
    )
    return text[:1].upper() + text[1:].rstrip(",;:") + "."
