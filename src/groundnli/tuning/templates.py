"""Pairs of a true and a false claim in one wording: from boxes, and from the colours in captions.

The wordings include those that short answers to questions are turned into.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations
from random import Random

from more_itertools import map_reduce
from num2words import num2words

from groundnli.claims.lexicon import pluralize
from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import noun_phrases, tagged
from groundnli.claims.wording import words_of
from groundnli.tuning.balance import Balance
from groundnli.tuning.photos import Claim, TrainingPhoto

MIN_AREA = 0.003
"""Of a thing that is said to be there."""
MIN_COUNTED_AREA = 0.008
MAX_COUNT = 5
"""One box may cover a crowd, so only a few large things are counted."""

_PRESENT = (
    "there is {}",
    "{} is visible",
    "{} can also be seen",
    "{}",
    "{} is located nearby",
    "other things in the scene include {}",
    "{caption} and {}",
    "{caption}, with {} nearby",
    "{caption} near {}",
    "{other} and {} are there",
    "there is likely {} nearby",
    "in addition to {other}, there is {} in the background",
    "{} is placed close to the edge of the scene",
    "someone has {} with them",
    "is there {} in the image?",
    "objects: {}",
    "what is in the picture? {}",
)
_ABSENT = (
    "there is no {}",
    "no {} is visible",
    "{caption}, with no {} in sight",
    "there isn't any {} in the image",
    "the image does not show any {}",
    "not a single {} is present",
    "the {} is missing",
    "a scene free of any {}",
    "I do not see the {}",
    "neither a zebra nor any {} appears",
)
_COUNTED = (
    "there {be} {} {things}",
    "{} {things} {be} visible",
    "{} {things}",
    "number of {things}: {}",
)
_COLOURED = (
    "the {thing} {be} {}",
    "the colour of the {thing} is {}",
    "the {} {thing}",
    "{thing}: {}",
    "what colour {be} the {thing}? {}",
)
_NOT_COLOURED = ("the {thing} {be} not {}", "the {thing} {be}n't {}", "there is no {} {thing}")
_COLOURS = "black blue brown gray green orange pink purple red white yellow".split()


class Templates:
    def __init__(self, photos: Sequence[TrainingPhoto], draw: Random) -> None:
        self._draw = draw
        self._balances = defaultdict[str, Balance](lambda: Balance(draw))
        self._seen_with: dict[str, Counter[str]] = defaultdict(Counter)
        self._photos_with = Counter[str]()
        for names in ({box.name for box in photo.boxes} for photo in photos if photo.boxes):
            self._photos_with.update([*names, ""])
            for name in names:
                self._seen_with[name].update(names - {name})

    def claims_about(self, photo: TrainingPhoto) -> list[Claim]:
        return [
            *self._presence(photo),
            *self._counts(photo),
            *self._above(photo),
            *self._colours(photo),
        ]

    def likely_but_absent(self, photo: TrainingPhoto) -> dict[str, float]:
        """The things that the photo lacks, by how often they come with those that it has."""
        names = {box.name for box in photo.boxes}
        likely = defaultdict[str, float](float)
        for name in sorted(names):
            for other, count in self._seen_with[name].items():
                if other not in names and photo.stems.isdisjoint(stems_in(other)):
                    likely[other] += count / self._photos_with[name]
        return likely

    def _presence(self, photo: TrainingPhoto) -> Iterator[Claim]:
        likely = self.likely_but_absent(photo)
        seen = sorted({box.name for box in photo.boxes if box.area > MIN_AREA})
        # A thing that is in most photos could seldom be the false one.
        telling = [name for name in seen if 2 * self._photos_with[name] < self._photos_with[""]]
        for present in self._draw.sample(telling, min(3, len(telling))):
            if not (absent := self._balances["presence"].choose(likely)):
                continue
            self._balances["presence"].count(present, absent)
            fields = {
                "caption": " ".join(self._draw.choice(photo.captions or [("a", "scene")])),
                "other": _indefinite(
                    self._draw.choice([n for n in seen if n != present] or ["thing"])
                ),
            }
            wording = self._draw.choice(_PRESENT)
            yield from _pair("presence", wording, _indefinite(present), _indefinite(absent), fields)
            if self._draw.random() < 1 / 2:
                yield from _pair("negation", self._draw.choice(_ABSENT), absent, present, fields)

    def _counts(self, photo: TrainingPhoto) -> Iterator[Claim]:
        countable = [
            (name, len(boxes))
            for name, boxes in map_reduce(photo.boxes, lambda box: box.name).items()
            if len(boxes) <= MAX_COUNT and min(box.area for box in boxes) > MIN_COUNTED_AREA
        ]
        for name, count in sorted(countable, key=lambda own: -own[1])[:2]:
            if self._balances[f"count of {name}"].is_too_often_true(str(count)):
                continue
            near = {str(n): 1 / abs(n - count) ** 2 for n in range(1, MAX_COUNT + 1) if n != count}
            if wrong := self._balances[f"count of {name}"].choose(near):
                self._balances[f"count of {name}"].count(str(count), wrong)
                wording = self._draw.choice(_COUNTED)
                for n in (count, int(wrong)):
                    fields = {"be": "are", "things": pluralize(name)}
                    fields = fields if n > 1 else {"be": "is", "things": name}
                    yield _claim("count", wording, num2words(n), n == count, fields)

    def _above(self, photo: TrainingPhoto) -> Iterator[Claim]:
        by_name = map_reduce(photo.boxes, lambda box: box.name).values()
        single = [own[0] for own in by_name if len(own) == 1 and own[0].area > MIN_AREA]
        if pairs := [(a, b) for a, b in permutations(single, 2) if a.bottom < b.top]:
            a, b = self._draw.sample(self._draw.choice(pairs), 2)
            words = ("above", "below") if a.top < b.top else ("below", "above")
            yield from _pair(
                "relation", "the {a} is {} the {b}", *words, {"a": a.name, "b": b.name}
            )

    def _colours(self, photo: TrainingPhoto) -> Iterator[Claim]:
        phrases = (p for words in photo.captions for p in noun_phrases(tagged(" ".join(words))))
        coloured = {
            (colour.word, thing.word): thing.is_plural
            for phrase in phrases
            for colour, thing in pairwise(phrase[-2:])
            if colour.word in _COLOURS
        }
        unmentioned = {
            colour: 1.0 for colour in _COLOURS if photo.stems.isdisjoint(stems_in(colour))
        }
        for colour, thing in self._draw.sample(sorted(coloured), min(2, len(coloured))):
            if wrong := self._balances["colour"].choose(unmentioned):
                self._balances["colour"].count(colour, wrong)
                fields = {"thing": thing, "be": "are" if coloured[colour, thing] else "is"}
                yield from _pair("colour", self._draw.choice(_COLOURED), colour, wrong, fields)
                if self._draw.random() < 1 / 2:
                    wording = self._draw.choice(_NOT_COLOURED)
                    yield from _pair("negation", wording, wrong, colour, fields)


def _indefinite(name: str) -> str:
    is_plural = tagged(name)[-1].is_plural
    return name if is_plural else f"{'an' if name[0] in 'aeiou' else 'a'} {name}"


def _pair(kind: str, wording: str, true: str, false: str, fields: dict[str, str]) -> list[Claim]:
    return [_claim(kind, wording, true, True, fields), _claim(kind, wording, false, False, fields)]


def _claim(kind: str, wording: str, filler: str, is_true: bool, fields: dict[str, str]) -> Claim:
    """If it is false, the filler's last word is what makes it so."""
    words = words_of(wording.format(filler, **fields))
    place = len((wording.partition("{}")[0].format(**fields) + filler).split()) - 1
    return Claim(tuple(words), is_true, kind, () if is_true else (place,))
