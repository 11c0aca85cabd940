"""Reading a list of signals for examples: each photo once, and the premises in batches."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from more_itertools import first, map_reduce

from groundnli.backends.protocols import VisionBackend
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example, Source
from groundnli.formats.photos import photo_problem
from groundnli.judging.models import Models
from groundnli.judging.readers import READERS, Asked, Readings
from groundnli.judging.signals import (
    BY_PREMISE,
    NUMBERED,
    Preset,
    Reading,
    Role,
    Signals,
    roles_of,
)
from groundnli.runtime.files import text_hash
from groundnli.runtime.hub import model_signature

Result = TypeVar("Result")


@dataclass(frozen=True)
class Scoring:
    preset: Preset
    signals: Mapping[Source, Signals]
    models: Models

    def roles(self, sources: Iterable[Source]) -> list[Role]:
        return [role for source in sources for role in roles_of(source, self.signals[source])]

    @property
    def signature(self) -> str:
        parts = [f"judge:default:{self.preset}"]
        for source, signals in self.signals.items():
            numbers = (n for n, listed in NUMBERED[source].items() if listed == signals)
            version = first(numbers, text_hash(repr(sorted(signals.items())))[:6])
            parts.append(f"{source}:{model_signature(self.models.names[source])}#{version}")
        identities = [self.models.identity(role) for role in self.roles(self.signals)]
        revisions = dict.fromkeys((i.revision or "unknown")[:7] for i in identities)
        arithmetic = dict.fromkeys(i.arithmetic or "unknown" for i in identities)
        return "|".join(
            [*parts, f"weights:{'+'.join(revisions)}", f"arithmetic:{'+'.join(arithmetic)}"]
        )

    def score(self, examples: Sequence[Example]) -> Iterator[Reading | GroundnliError]:
        """Each example's scores from all of its sources, or why it has none."""
        problems = _photo_problems(examples)
        sound = [example for example in examples if example.photo_key not in problems]
        from_premises = self._from_premises([e for e in sound if e.premise])
        from_photos = self._from_photos([e for e in sound if e.image is not None])
        for example in examples:
            if example.photo_key in problems:
                yield PhotoError(problems[example.photo_key])
            else:
                text = next(from_premises) if example.premise else Reading({})
                photo = next(from_photos) if example.image is not None else Reading({})
                yield _together([text, photo])

    def _from_premises(self, examples: Sequence[Example]) -> Iterator[Reading | GroundnliError]:
        for logs in self.models.text().infer([(e.premise or "", e.claim) for e in examples]):
            if isinstance(logs, GroundnliError):
                yield logs
            else:
                yield Reading(dict(zip(BY_PREMISE, logs.values(), strict=True)))

    def _from_photos(self, examples: Sequence[Example]) -> Iterator[Reading | GroundnliError]:
        wanted = self.signals["image"].items()
        readers = [reader for signals, reader in READERS if signals.items() & wanted]

        def read(asked: Asked) -> Readings:
            # The readers take turns on each photo, while it is still encoded.
            for answers in zip(*(reader(self.models, asked) for reader in readers), strict=True):
                sound = [a for a in answers if not isinstance(a, GroundnliError)]
                failed = (a for a in answers if isinstance(a, GroundnliError))
                yield next(failed, None) or list(map(_together, zip(*sound, strict=True)))

        yield from photo_by_photo(self.models.vision, examples, read)


def is_known(name: str, version: int) -> bool:
    lists = [*NUMBERED["premise"].values(), *(signals for signals, _ in READERS)]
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


def _photo_problems(examples: Sequence[Example]) -> dict[object, str]:
    """Found first, so that a mistyped path does not wait for a model to download and load."""
    photos = {example.photo_key: example.image for example in examples}
    problems = {key: photo_problem(photo) for key, photo in photos.items() if photo is not None}
    return {key: problem for key, problem in problems.items() if problem}
