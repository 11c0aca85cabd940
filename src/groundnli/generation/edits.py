"""Small edits of a caption that tend to keep it true, make it false, or add to it."""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from groundnli.claims.wording import bare, is_content, words_of
from groundnli.core.labels import Label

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
_SINGULAR = frozenset({"a", "an", "one"})
_PLURAL = frozenset("two three four five six several some many".split())
_CUTS = frozenset("and as at behind beside by during in near next on outside while with".split())
_ADDITIONS = ("for the first time", "on a Sunday", "before lunch", "far from home", "after work")
_ELSEWHERE = ("asleep in bed", "swimming in a pool", "eating in a kitchen", "flying a plane")


def edits(caption: str, label: Label, draw: random.Random) -> Iterator[str]:
    """Candidates only, the most telling first. A judge must verify each."""
    words = words_of(caption)
    subject = _subject(words)
    cuts = [
        words[:n]
        for n in range(len(subject) + 1, len(words))
        if subject and words[n].lower() in _CUTS and is_content(words[n - 1])
    ]
    clauses = [cut for cut in cuts if any(map(_looks_like_a_verb, cut[len(subject) :]))]
    short = clauses[0] if clauses else words
    be = "is" if subject and subject[0].lower() in _SINGULAR else "are"
    candidates: Iterable[list[str]]
    if label == "entailment":
        general = [_KIND_OF.get(word.lower(), word) for word in short]
        exists = [["there", be, subject[0].lower(), *subject[1:]]] if subject else []
        candidates = [general, *clauses, *exists]
    elif label == "contradiction":
        elsewhere = [[*subject, be, doing] for doing in draw.sample(_ELSEWHERE, 2) if subject]
        candidates = chain(_swaps(short, draw), _swaps(words, draw), elsewhere)
    else:
        candidates = ([*short, addition] for addition in draw.sample(_ADDITIONS, len(_ADDITIONS)))
    return map(_sentence, candidates)


def _swaps(words: list[str], draw: random.Random) -> Iterator[list[str]]:
    for place in draw.sample(range(len(words)), len(words)):
        word = bare(words[place]).lower()
        for group in (group for group in _CONTRASTS if word in group):
            rival = draw.choice([other for other in group if other != word])
            yield [*words[:place], rival, *words[place + 1 :]]


def _subject(words: list[str]) -> list[str]:
    """The counted noun phrase that opens the caption, such as "two young boys", if one does."""
    if not words or words[0].lower() not in _SINGULAR | _PLURAL:
        return []
    is_singular = words[0].lower() in _SINGULAR
    for place, word in enumerate(words[2:], 2):
        after_plural = not is_singular and re.search(r"(s|men|people|children)$", words[place - 1])
        is_verb = _looks_like_a_verb(word) and (is_singular or word.endswith("ing"))
        if after_plural or is_verb or not is_content(word) or words[place - 1].endswith(","):
            return [] if word == "of" and is_singular else [bare(own) for own in words[:place]]
    return []


def _looks_like_a_verb(word: str) -> bool:
    return bool(re.fullmatch(r"is|are|has|have|\w{3,}ing|\w{2,}[^su]s", word))


def _sentence(words: list[str]) -> str:
    text = re.sub(
        r"\b([Aa])n? (?=([aeiouAEIOU])?)", lambda m: m[1] + ("n " if m[2] else " "), " ".join(words)
    )
    return text[:1].upper() + text[1:].rstrip(",;:") + "."
