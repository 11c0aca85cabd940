"""Runs the photo and text scorers over examples, loading each only when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from more_itertools import map_reduce

from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example, Photo, Source
from groundnli.core.hub import model_identity
from groundnli.pretrained import scores
from groundnli.pretrained.photo_scorer import read_closely, read_quickly
from groundnli.pretrained.scores import Preset, Reading, Scorer
from groundnli.pretrained.wording import positive_form
from groundnli.vision.photos import photo_problem

if TYPE_CHECKING:
    import torch

    from groundnli.pretrained.text_scorer import TextScorer
    from groundnli.pretrained.vision_model import VisionModel

Result = TypeVar("Result")


class Scoring:
    def __init__(
        self,
        vision_model: str | None = None,
        text_model: str | None = None,
        device: str | None = None,
        preset: Preset = scores.DEFAULT_PRESET,
    ) -> None:
        self.preset, self._device = preset, device
        self.models: dict[Source, str] = {
            "image": vision_model or scores.DEFAULT_VISION_MODEL,
            "premise": text_model or scores.DEFAULT_TEXT_MODEL,
        }
        vision, text = map(model_identity, self.models.values())
        self.scorers: dict[Source, Scorer] = {
            "image": Scorer(
                model=f"{vision} with {text}" if preset == "accurate" else vision,
                version=scores.PHOTO_SCORER_VERSIONS[preset],
            ),
            "premise": Scorer(model=text, version=scores.TEXT_SCORER_VERSION),
        }

    @cached_property
    def device(self) -> torch.device:
        from groundnli.core.hardware import choose_device

        return choose_device(self._device)

    @cached_property
    def vision_model(self) -> VisionModel:
        from groundnli.pretrained.vision_model import VisionModel

        return VisionModel(self.models["image"], self.device)

    @cached_property
    def text_scorer(self) -> TextScorer:
        from groundnli.pretrained.text_scorer import TextScorer

        return TextScorer(self.models["premise"], self.device)

    def score(self, examples: Sequence[Example]) -> Iterator[Reading | GroundnliError]:
        """Each example's scores from all of its sources, or why it has none."""
        problems = _photo_problems(examples)
        sound = [example for example in examples if example.photo_key not in problems]
        pairs = [(example.premise, example.claim) for example in sound if example.premise]
        from_text = iter(self.text_scorer.score(pairs) if pairs else ())
        from_photos = self.photo_by_photo([e for e in sound if e.image is not None], self._read)
        for example in examples:
            if example.photo_key in problems:
                yield PhotoError(problems[example.photo_key])
                continue
            text = next(from_text) if example.premise else {}
            photo = next(from_photos) if example.image is not None else Reading({})
            if isinstance(text, GroundnliError):
                yield text
            elif isinstance(photo, GroundnliError):
                yield photo
            else:
                yield photo._replace(scores=text | photo.scores)

    def photo_by_photo(
        self, examples: Sequence[Example], ask: Callable[[Photo, list[str]], Sequence[Result]]
    ) -> Iterator[Result | GroundnliError]:
        """Ask once about each photo, with all of its claims, and yield in the examples' order."""
        claims = map_reduce(examples, lambda e: e.photo_key, lambda e: e.claim, dict.fromkeys)
        photos = list({e.photo_key: e.image for e in examples if e.image is not None}.values())
        answers: dict[object, dict[str, Result | GroundnliError]] = {}
        for example in examples:
            key = example.photo_key
            if key not in answers:
                assert example.image is not None
                done, at_once = len(answers), self.vision_model.photos_at_once
                if at_once > 1 and done % at_once == 0:
                    with suppress(PhotoError):  # It is reported when its own turn comes.
                        self.vision_model.encode(photos[done : done + at_once])
                answers[key] = self._answers(example.image, list(claims[key]), ask)
            yield answers[key][example.claim]

    def _answers(
        self, photo: Photo, claims: list[str], ask: Callable[[Photo, list[str]], Sequence[Result]]
    ) -> dict[str, Result | GroundnliError]:
        refused = {c: error for c in claims if (error := self.vision_model.length_problem(c))}
        fitting = [claim for claim in claims if claim not in refused]
        try:
            return {**refused, **dict(zip(fitting, ask(photo, fitting), strict=True))}
        except PhotoError as error:
            return dict.fromkeys(claims, error)

    def _read(self, photo: Photo, claims: list[str]) -> Sequence[Reading | GroundnliError]:
        if self.preset == "fast":
            return read_quickly(self.vision_model, photo, claims)
        readings = read_closely(self.vision_model, photo, claims)
        if self.preset == "balanced":
            return readings
        (description,) = self.vision_model.captions(photo)
        pairs = [(description, positive_form(claim) or claim) for claim in claims]
        return [
            by_text
            if isinstance(by_text, GroundnliError)
            else reading._replace(scores=reading.scores | by_text)
            for reading, by_text in zip(
                readings, self.text_scorer.score(pairs, scores.DESCRIPTION_SCORES), strict=True
            )
        ]


def _photo_problems(examples: Sequence[Example]) -> dict[object, str]:
    """Found first, so that a mistyped path does not wait for a model to download and load."""
    photos = {example.photo_key: example.image for example in examples}
    problems = {key: photo_problem(photo) for key, photo in photos.items() if photo is not None}
    return {key: problem for key, problem in problems.items() if problem}
