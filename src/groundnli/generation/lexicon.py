"""The words that edits of a caption draw on."""

from typing import Literal

Sort = Literal["adult", "child", "animal", "thing"]


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


CONTRASTS = [
    group.split()
    for group in _listed(
        """man woman, men women, boy girl, boys girls, guy lady, dog cat, dogs cats, horse cow,
        horses cows, red blue green yellow black white pink purple brown, two four five,
        three five six, sitting standing, sits stands, sit stand, walking running, smiling crying,
        outside inside, outdoors indoors, car bus truck, bicycle motorcycle, grass sand snow,
        street beach, ocean pool, guitar violin piano, soccer tennis basketball, shirt coat,
        hat helmet, day night, empty crowded"""
    )
]
"""Each word of a group rules out the others, and could stand in their place."""

DETAILS = frozenset(
    """red blue green yellow black white pink purple brown orange grey gray color colored
    dark light bright brightly two three four five six""".split()
)
"""Colours and counts."""
THE_PHOTO = frozenset({"image", "photo", "photograph", "picture"})

_KINDS = {
    "person": "man woman lady guy",
    "people": "men women ladies guys",
    "child": "boy girl toddler baby kid",
    "children": "boys girls kids",
    "animal": "dog cat horse cow bird puppy kitten sheep goat bull deer fox lizard crocodile",
    "animals": "dogs cats horses cows birds puppies kittens goats bulls",
    "vehicle": "car truck bus van",
}
KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_SORTS: dict[str, Sort] = {
    **dict.fromkeys(("person", "people"), "adult"),
    **dict.fromkeys(("child", "children"), "child"),
    **dict.fromkeys(("animal", "animals"), "animal"),
}
NEEDS_NO_OBJECT = frozenset(
    "running walking sitting standing sleeping dancing swimming jumping smiling playing".split()
)


def sort_of(noun: str) -> Sort:
    return _SORTS.get(KIND_OF.get(noun, noun), "thing")


ELSEWHERE: dict[Sort, list[str]] = {
    "adult": _listed(
        """watching television at home, cooking in a kitchen, waiting at an airport,
        reading in a library, shopping for groceries, working in an office"""
    ),
    "child": _listed("sleeping in bed, sitting in a classroom, eating at a table"),
    "animal": _listed("sleeping indoors, drinking from a bowl"),
    "thing": [],
}

_WHEN = _listed("during the holidays, on a weekday, before a storm")
_WHERE = _listed("in Canada, far from home, near the border, in a small town in Spain")
ENDINGS: dict[Sort, list[list[str]]] = {
    "adult": [
        _listed("to impress a friend, to raise money for charity, because of a bet, to save money"),
        _listed("while waiting for a call, after a long shift, before going home to cook"),
        _WHERE,
    ],
    "child": [
        _listed("for the first time, to impress a friend, as a reward for good marks"),
        _listed("before a birthday party, after school, during a visit to an aunt"),
    ],
    "animal": [_listed("while its owner is away, for the first time, before being fed"), _WHEN],
    "thing": [_WHEN, _WHERE],
}
_HISTORIES: dict[Sort, str] = {
    "adult": "grew up in this town, has/have lived here for years, will move abroad next year",
    "child": "will start a new school soon, has/have an older sister, moved here last year",
    "animal": "belongs/belong to a neighbour, was/were adopted last year, won a prize last spring",
    "thing": "was/were here last year too, will be gone next week",
}
HISTORIES = {
    sort: [
        [f"{verb} {rest}" for verb in (verbs.split("/") * 2)[:2]]
        for verbs, rest in (phrase.split(" ", 1) for phrase in _listed(phrases))
    ]
    for sort, phrases in _HISTORIES.items()
}
"""Each in the singular and the plural."""
ROLES = {
    "man": _listed("father of three, retired teacher, tourist"),
    "woman": _listed("mother of two, law student, tourist"),
    "men": _listed("brothers, old friends, colleagues"),
    "women": _listed("sisters, old friends, colleagues"),
    "people": _listed("cousins, tourists, neighbours"),
    "boys": _listed("brothers, classmates"),
    "girls": _listed("sisters, classmates"),
    "children": _listed("siblings, classmates"),
}
