"""Reading a list of signals for examples: each photo once, and the premises in batches."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from more_itertools import constrained_batches, first, map_reduce

from groundnli.backends.protocols import VisionBackend
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Source
from groundnli.core.limits import MAX_PREMISE_CHARACTERS, MAX_TEXT_CHARACTERS
from groundnli.judging.models import Models
from groundnli.judging.readers import premises
from groundnli.judging.readers.photos import READERS, Asked, Readings, readers_of
from groundnli.judging.readers.premises import PassageReader
from groundnli.judging.signals import (
    CLAIMS_MARK,
    NUMBERED,
    PREMISE_SIGNALS,
    WHOLE_PREMISE,
    Preset,
    Reading,
    Role,
    Signals,
    Trust,
    roles_of,
)
from groundnli.runtime.files import text_hash
from groundnli.runtime.hub import model_signature

Result = TypeVar("Result")

_CUTTING_VERSION = 1
_CHARACTERS_A_BATCH = 16_000
"""Of premises as the model sees them: a few seconds' work, between one saved row and the next."""


@dataclass(frozen=True)
class Scoring:
    preset: Preset
    signals: Mapping[Source, Signals]
    models: Models
    whole: bool
    trust: Trust

    def roles(self, sources: Iterable[Source]) -> list[Role]:
        return [role for source in sources for role in roles_of(source, self.signals[source])]

    @property
    def signature(self) -> str:
        parts = [f"judge:default:{self.preset}"]
        for source, signals in self.signals.items():
            numbers = (n for n, listed in NUMBERED[source].items() if listed == signals)
            version = first(numbers, text_hash(repr(sorted(signals.items())))[:6])
            parts.append(f"{source}:{model_signature(self.models.names[source])}#{version}")
        if not self.whole or self.trust != "premise":
            cutting = "whole" if self.whole else f"parts#{_CUTTING_VERSION}"
            parts[-1] += f"{CLAIMS_MARK}{cutting}|trust:{self.trust}"
        identities = [self.models.identity(role) for role in self.roles(self.signals)]
        revisions = dict.fromkeys((i.revision or "unknown")[:7] for i in identities)
        arithmetic = dict.fromkeys(i.arithmetic or "unknown" for i in identities)
        return "|".join(
            [*parts, f"weights:{'+'.join(revisions)}", f"arithmetic:{'+'.join(arithmetic)}"]
        )

    @property
    def reads_passages(self) -> bool:
        """Otherwise the text model gets the premise as it is."""
        is_released = self.whole and self.signals["premise"] == WHOLE_PREMISE
        return not (is_released or self.models.is_served("premise"))

    @property
    def longest_premise(self) -> int:
        takes_long = self.reads_passages or self.models.is_served("premise")
        return MAX_PREMISE_CHARACTERS if takes_long else MAX_TEXT_CHARACTERS

    @cached_property
    def passages(self) -> PassageReader:
        return PassageReader(self.models, strict=self.signals["premise"] != WHOLE_PREMISE)

    def from_premises(self, asked: Sequence[premises.Asked]) -> Iterator[Reading | GroundnliError]:
        if not self.reads_passages:
            yield from premises.read_whole(self.models, asked)
            return
        for batch in constrained_batches(
            asked, _CHARACTERS_A_BATCH, get_len=lambda one: min(len(one.premise), 1000)
        ):
            yield from self.passages.read(batch)

    def from_photos(self, examples: Sequence[Example]) -> Iterator[Reading | GroundnliError]:
        readers = list(readers_of(self.signals["image"]))

        def read(asked: Asked) -> Readings:
            # The readers take turns on each photo, while it is still encoded.
            for answers in zip(*(reader(self.models, asked) for reader in readers), strict=True):
                sound = [a for a in answers if not isinstance(a, GroundnliError)]
                failed = (a for a in answers if isinstance(a, GroundnliError))
                yield next(failed, None) or list(map(_together, zip(*sound, strict=True)))

        yield from photo_by_photo(self.models.vision, examples, read)


def is_known(name: str, version: int) -> bool:
    lists = [*PREMISE_SIGNALS.values(), *(signals for signals, _ in READERS)]
    return any(signals.get(name) == version for signals in lists)


def photo_by_photo(
    model: VisionBackend,
    examples: Sequence[Example],
    ask: Callable[[Asked], Iterator[Sequence[Result | GroundnliError] | GroundnliError]],
) -> Iterator[Result | GroundnliError]:
    """Ask once about each photo, with all of its claims, and yield in the examples' order."""
    refused = {e.claim: error for e in examples if (error := model.length_problem(e.claim))}
    fitting = [example for example in examples if example.claim not in refused]
    claims = map_reduce(fitting, lambda e: e.photo_key, lambda e: e.claim, dict.fromkeys)
    photos = {e.photo_key: e.image for e in fitting if e.image is not None}
    replies = ask([(photos[key], list(claims[key])) for key in claims])
    answers: dict[Hashable, dict[str, Result | GroundnliError]] = {}
    for example in examples:
        key = example.photo_key
        if example.claim in refused:
            yield refused[example.claim]
            continue
        if key not in answers:
            reply = next(replies)
            own = [reply] * len(claims[key]) if isinstance(reply, GroundnliError) else reply
            answers[key] = dict(zip(claims[key], own, strict=True))
        yield answers[key][example.claim]


def _together(readings: Sequence[Reading | GroundnliError]) -> Reading | GroundnliError:
    joined = Reading({})
    for reading in readings:
        if isinstance(reading, GroundnliError):
            return reading
        joined = Reading(
            joined.scores | reading.scores, joined.weakest_words or reading.weakest_words
        )
    return joined
