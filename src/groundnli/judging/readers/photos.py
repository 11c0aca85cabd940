"""Reading a photo's signals: of claims as wholes, phrase by phrase and word by word."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean

from more_itertools import flatten

from groundnli.backends.protocols import Descriptions, Likelihoods, Margin, Query
from groundnli.claims import wording
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Photo
from groundnli.judging import signals
from groundnli.judging.models import Models
from groundnli.judging.readers.prompts import CAPTION_REQUEST, question_about
from groundnli.judging.signals import DETAILS, NEGATED, YES_MARGIN, Reading, Signals

Asked = Sequence[tuple[Photo, Sequence[str]]]
"""Photos, each with its claims."""
Readings = Iterator[Sequence[Reading | GroundnliError] | GroundnliError]
"""For each photo in turn, a reading of each claim."""
Reader = Callable[[Models, Asked], Readings]


def read_as_written(models: Models, asked: Asked) -> Readings:
    queries = [Query(photo, list(map(question_about, claims))) for photo, claims in asked]
    for margins in models.vision.margins(queries):
        if isinstance(margins, GroundnliError):
            yield margins
        else:
            yield [
                m if isinstance(m, GroundnliError) else Reading({YES_MARGIN: m}) for m in margins
            ]


def read_asserted(models: Models, asked: Asked) -> Readings:
    tidied = [(photo, [_tidied(wording.words_of(c)) for c in claims]) for photo, claims in asked]
    return read_as_written(models, tidied)


def read_by_phrases(models: Models, asked: Asked) -> Readings:
    texts = [[_whole_and_phrases(wording.words_of(c)) for c in claims] for _, claims in asked]
    distinct = [list(dict.fromkeys(flatten(own))) for own in texts]
    queries = [
        Query(photo, list(map(question_about, own)))
        for (photo, _), own in zip(asked, distinct, strict=True)
    ]
    for claims, own, margins in zip(texts, distinct, models.vision.margins(queries), strict=True):
        if isinstance(margins, GroundnliError):
            yield margins
        else:
            answers = dict(zip(own, margins, strict=True))
            yield [_by_phrases(whole, phrases, answers) for whole, *phrases in claims]


def read_closely(models: Models, asked: Asked) -> Readings:
    """The model ignores polarity, so a negated claim is read in its positive form."""
    positive = [(photo, [wording.positive_form(c) or c for c in claims]) for photo, claims in asked]
    for (_, claims), readings in zip(asked, read_in_detail(models, positive), strict=True):
        if isinstance(readings, GroundnliError):
            yield readings
        else:
            yield list(map(_with_wording, claims, readings))


def read_in_detail(models: Models, asked: Asked) -> Iterator[list[Reading] | GroundnliError]:
    queries = []
    for photo, claims in asked:
        captions = [wording.words_of(claim) for claim in claims]
        texts = dict.fromkeys(text for words in captions for text in _whole_and_phrases(words))
        queries.append(Query(photo, list(map(question_about, texts)), captions))
    model: Likelihoods = models.vision_with(Likelihoods)
    answers = model.weigh(queries, CAPTION_REQUEST)
    for query, weighed in zip(queries, answers, strict=True):
        if isinstance(weighed, GroundnliError):
            yield weighed
            continue
        margins = dict(zip(query.questions, weighed.margins, strict=True))
        rows = zip(query.captions, weighed.seeing, weighed.blind, strict=True)
        yield [_detailed(*row, margins) for row in rows]


def read_by_description(models: Models, asked: Asked) -> Readings:
    model: Descriptions = models.vision_with(Descriptions)
    for photo, claims in asked:
        try:
            (description,) = model.describe(photo, CAPTION_REQUEST)
        except PhotoError as error:
            yield error
            continue
        pairs = [(description, wording.positive_form(claim) or claim) for claim in claims]
        yield [
            logs
            if isinstance(logs, GroundnliError)
            else Reading(dict(zip(signals.BY_DESCRIPTION, logs.values(), strict=True)))
            for logs in models.text("description").infer(pairs)
        ]


READERS: list[tuple[Signals, Reader]] = [
    (signals.CLOSELY, read_closely),
    (signals.IN_DETAIL, read_in_detail),
    (signals.BY_PHRASES, read_by_phrases),
    (signals.AS_WRITTEN, read_as_written),
    (signals.ASSERTED, read_asserted),
    (signals.DESCRIBED, read_by_description),
]


def readers_of(wanted: Signals) -> Iterator[Reader]:
    left = set(wanted.items())
    for own, reader in READERS:
        if own.items() <= left:
            left -= own.items()
            yield reader


def _tidied(words: Sequence[str]) -> str:
    return " ".join(words) + "."


def _whole_and_phrases(words: Sequence[str]) -> list[str]:
    phrases = [wording.text_of(words, phrase) for phrase in wording.phrases_of(words)]
    return [_tidied(words), *phrases]


def _by_phrases(
    whole: str, phrases: Sequence[str], answers: Mapping[str, Margin]
) -> Reading | GroundnliError:
    """A phrase that got no answer is passed over."""
    if isinstance(margin := answers[whole], GroundnliError):
        return margin
    margins = {p: m for p in phrases if not isinstance(m := answers[p], GroundnliError)}
    weakest = min(margins or [whole], key=lambda text: margins.get(text, margin))
    return Reading({YES_MARGIN: margin, DETAILS[0]: margins.get(weakest, margin)}, weakest)


def _detailed(
    words: Sequence[str],
    seeing: Sequence[float],
    blind: Sequence[float],
    answers: Mapping[str, float],
) -> Reading:
    whole, *phrases = _whole_and_phrases(words)
    margins = {text: answers[question_about(text)] for text in (whole, *phrases)}
    weakest = min(phrases or [whole], key=margins.__getitem__)
    content = [n for n, word in enumerate(words) if wording.is_content(word)] or range(len(words))
    ratios = [with_photo - without for with_photo, without in zip(seeing, blind, strict=True)]
    lost, gained = sum(min(0, ratio) for ratio in ratios), fmean(ratios[n] for n in content)
    details = zip(DETAILS, (margins[weakest], lost, gained, fmean(seeing)), strict=False)
    return Reading({YES_MARGIN: margins[whole], **dict(details)}, weakest)


def _with_wording(claim: str, reading: Reading) -> Reading:
    unseen = wording.beyond_sight(claim)
    negated = wording.positive_form(claim) is not None
    scores = reading.scores | {DETAILS[-1]: float(bool(unseen)), NEGATED: float(negated)}
    if negated:
        return Reading(scores, wording.denial(claim))
    return Reading(scores, unseen if unseen and scores[DETAILS[0]] > 0 else reading.weakest_words)
