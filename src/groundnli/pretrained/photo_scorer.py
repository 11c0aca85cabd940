"""Scores claims against a photo: as wholes, phrase by phrase and word by word."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from groundnli.core.examples import Photo
from groundnli.pretrained import wording
from groundnli.pretrained.scores import DETAIL_SCORES, NEGATED, YES_MARGIN, Reading

if TYPE_CHECKING:
    from groundnli.pretrained.vision_model import VisionModel


def read_quickly(model: "VisionModel", photo: Photo, claims: Sequence[str]) -> list[Reading]:
    return [Reading({YES_MARGIN: margin}) for margin in model.yes_margins(photo, claims)]


def read_closely(model: "VisionModel", photo: Photo, claims: Sequence[str]) -> list[Reading]:
    """The model ignores polarity, so a negated claim is read in its positive form."""
    captions = [wording.words_of(wording.positive_form(claim) or claim) for claim in claims]
    questions = list({text: 0 for words in captions for text in _questions(words)})
    answers, seeing, blind = model.margins_and_likelihoods(photo, questions, captions)
    margins = dict(zip(questions, answers, strict=True))
    return [_reading(*row, margins) for row in zip(claims, captions, seeing, blind, strict=True)]


def _questions(words: Sequence[str]) -> list[str]:
    """The whole claim, then its phrases."""
    phrases = [wording.text_of(words, phrase) for phrase in wording.phrases_of(words)]
    return [" ".join(words) + ".", *phrases]


def _reading(
    claim: str,
    words: Sequence[str],
    seeing: Sequence[float],
    blind: Sequence[float],
    margins: Mapping[str, float],
) -> Reading:
    whole, *phrases = _questions(words)
    weakest = min(phrases or [whole], key=margins.__getitem__)
    content = [n for n, word in enumerate(words) if wording.is_content(word)] or range(len(words))
    ratios = [with_photo - without for with_photo, without in zip(seeing, blind, strict=True)]
    lost, gained = sum(min(0, ratio) for ratio in ratios), fmean(ratios[n] for n in content)
    unseen = wording.beyond_sight(claim)
    negated = wording.positive_form(claim) is not None
    details = (margins[weakest], lost, gained, fmean(seeing), float(bool(unseen)))
    scores = {YES_MARGIN: margins[whole], NEGATED: float(negated)}
    scores.update(zip(DETAIL_SCORES, details, strict=True))
    if negated:
        return Reading(scores, wording.denial(claim))
    return Reading(scores, unseen if unseen and margins[weakest] > 0 else weakest)
