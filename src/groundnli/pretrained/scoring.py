"""Runs the photo and text scorers over examples, loading each only when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from more_itertools import map_reduce

from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example, Photo, Source
from groundnli.core.hub import model_identity
from groundnli.pretrained.scores import (
    DEFAULT_TEXT_MODEL,
    DEFAULT_VISION_MODEL,
    SCORER_VERSIONS,
    Scorer,
    Scores,
)
from groundnli.vision.photos import photo_problem

if TYPE_CHECKING:
    from groundnli.pretrained.photo_scorer import PhotoScorer
    from groundnli.pretrained.text_scorer import TextScorer

Result = TypeVar("Result")


class Scoring:
    def __init__(
        self,
        vision_model: str | None = None,
        text_model: str | None = None,
        device: str | None = None,
    ) -> None:
        self.models: dict[Source, str] = {
            "image": vision_model or DEFAULT_VISION_MODEL,
            "premise": text_model or DEFAULT_TEXT_MODEL,
        }
        self.scorers = {
            source: Scorer(model=model_identity(name), version=SCORER_VERSIONS[source])
            for source, name in self.models.items()
        }
        self._device = device

    @cached_property
    def photo_scorer(self) -> PhotoScorer:
        from groundnli.core.hardware import choose_device
        from groundnli.pretrained.photo_scorer import PhotoScorer

        return PhotoScorer(self.models["image"], choose_device(self._device))

    @cached_property
    def text_scorer(self) -> TextScorer:
        from groundnli.core.hardware import choose_device
        from groundnli.pretrained.text_scorer import TextScorer

        return TextScorer(self.models["premise"], choose_device(self._device))

    def score(self, examples: Sequence[Example]) -> Iterator[Scores | GroundnliError]:
        """Each example's scores from all of its sources, or why it has none."""
        problems = _photo_problems(examples)
        sound = [example for example in examples if example.photo_key not in problems]
        pairs = [(example.premise, example.claim) for example in sound if example.premise]
        from_text = iter(self.text_scorer.score(pairs) if pairs else ())
        from_photos = photo_by_photo(
            [example for example in sound if example.image is not None],
            lambda photo, claims: self.photo_scorer.score(photo, claims),
        )
        for example in examples:
            if example.photo_key in problems:
                yield PhotoError(problems[example.photo_key])
                continue
            text = next(from_text) if example.premise else {}
            photo = next(from_photos) if example.image is not None else {}
            if isinstance(text, GroundnliError):
                yield text
            else:
                yield photo if isinstance(photo, GroundnliError) else text | photo


def photo_by_photo(
    examples: Sequence[Example], ask: Callable[[Photo, list[str]], Sequence[Result]]
) -> Iterator[Result | PhotoError]:
    """Ask once about each photo, with all of its claims, and yield in the examples' order."""
    claims = map_reduce(examples, lambda example: example.photo_key, lambda example: example.claim)
    answers: dict[object, Iterator[Result | PhotoError]] = {}
    for example in examples:
        key = example.photo_key
        if key not in answers:
            assert example.image is not None
            try:
                answers[key] = iter(ask(example.image, claims[key]))
            except PhotoError as error:
                answers[key] = iter([error] * len(claims[key]))
        yield next(answers[key])


def _photo_problems(examples: Sequence[Example]) -> dict[object, str]:
    """Found first, so that a mistyped path does not wait for a model to download and load."""
    photos = {example.photo_key: example.image for example in examples}
    problems = {key: photo_problem(photo) for key, photo in photos.items() if photo is not None}
    return {key: problem for key, problem in problems.items() if problem}
