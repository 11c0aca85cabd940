"""Reading a photo's signals: of claims as wholes, phrase by phrase and word by word."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import sub
from statistics import fmean

from more_itertools import flatten

from groundnli.backends.protocols import Descriptions, Likelihoods, Margin, Query, Weighed
from groundnli.claims import wording
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Photo
from groundnli.judging import signals
from groundnli.judging.models import Models
from groundnli.judging.readers.prompts import CAPTION_REQUEST, brief_question_about, question_about
from groundnli.judging.signals import DETAILS, NEGATED, YES_MARGIN, Reading, Scores, Signals

Asked = Sequence[tuple[Photo, Sequence[str]]]
"""Photos, each with its claims."""
Readings = Iterator[Sequence[Reading | GroundnliError] | GroundnliError]
"""For each photo in turn, a reading of each claim."""
Reader = Callable[[Models, Asked], Readings]
Words = Sequence[str]

_SURE_MARGIN = 3
"""Two thirds of true dev captions are above it. Asking about their phrases did not raise AUROC."""
_USUAL_FALL = 3.5
"""From the margin of such a caption to that of its weakest phrase."""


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
            yield [
                m
                if isinstance(m := answers[whole], GroundnliError)
                else _by_phrases(whole, m, phrases, answers)
                for whole, *phrases in claims
            ]


def read_closely(models: Models, asked: Asked) -> Readings:
    """The model ignores polarity, so a negated claim is read in its positive form."""
    queries = []
    for photo, claims in asked:
        captions = [wording.words_of(wording.positive_form(claim) or claim) for claim in claims]
        texts = dict.fromkeys(flatten(map(_whole_and_phrases, captions)))
        queries.append(Query(photo, list(map(question_about, texts)), captions))
    for (_, claims), query, weighed in zip(asked, queries, _weigh(models, queries), strict=True):
        if isinstance(weighed, GroundnliError):
            yield weighed
            continue
        margins = dict(zip(query.questions, weighed.margins, strict=True))
        rows = zip(claims, query.captions, weighed.seeing, weighed.blind, strict=True)
        yield [_closely(*row, margins) for row in rows]


def read_in_stages(models: Models, asked: Asked) -> Readings:
    """A claim's phrases are asked about only where the claim as a whole leaves doubt."""
    captions = [list(map(wording.words_of, claims)) for _, claims in asked]
    queries = [
        Query(photo, [question_about(_tidied(words)) for words in own], own)
        for (photo, _), own in zip(asked, captions, strict=True)
    ]
    for query, weighed in zip(queries, _weigh(models, queries), strict=True):
        if isinstance(weighed, GroundnliError):
            yield weighed
            continue
        rows = list(zip(query.captions, *weighed, strict=True))
        doubtful = (words for words, margin, *_ in rows if margin < _SURE_MARGIN)
        phrases = list(dict.fromkeys(flatten(_whole_and_phrases(words)[1:] for words in doubtful)))
        (margins,) = models.vision.margins(
            [Query(query.photo, list(map(brief_question_about, phrases)))]
        )
        if isinstance(margins, GroundnliError):
            yield margins
        else:
            answers = dict(zip(phrases, margins, strict=True))
            yield [_staged(*row, answers) for row in rows]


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
    (signals.IN_STAGES, read_in_stages),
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


def _tidied(words: Words) -> str:
    return " ".join(words) + "."


def _whole_and_phrases(words: Words) -> list[str]:
    phrases = [wording.text_of(words, phrase) for phrase in wording.phrases_of(words)]
    return [_tidied(words), *phrases]


def _weigh(models: Models, queries: Sequence[Query]) -> Iterator[Weighed | GroundnliError]:
    model: Likelihoods = models.vision_with(Likelihoods)
    return model.weigh(queries, CAPTION_REQUEST)


def _by_phrases(
    whole: str, margin: float, phrases: Sequence[str], answers: Mapping[str, Margin]
) -> Reading:
    """A phrase that got no answer is passed over."""
    margins = {p: m for p in phrases if not isinstance(m := answers[p], GroundnliError)}
    weakest = min(margins or [whole], key=lambda text: margins.get(text, margin))
    return Reading({YES_MARGIN: margin, DETAILS[0]: margins.get(weakest, margin)}, weakest)


def _by_likelihood(words: Words, seeing: Sequence[float], blind: Sequence[float]) -> Scores:
    content = [n for n, word in enumerate(words) if wording.is_content(word)] or range(len(words))
    ratios = list(map(sub, seeing, blind))
    lost, gained = sum(min(0, ratio) for ratio in ratios), fmean(ratios[n] for n in content)
    return {DETAILS[1]: lost, DETAILS[2]: gained}


def _staged(
    words: Words,
    margin: float,
    seeing: Sequence[float],
    blind: Sequence[float],
    answers: Mapping[str, Margin],
) -> Reading:
    whole, *phrases = _whole_and_phrases(words)
    if margin < _SURE_MARGIN:
        scores, weakest, _ = _by_phrases(whole, margin, phrases, answers)
    else:
        scores = {YES_MARGIN: margin, DETAILS[0]: margin - _USUAL_FALL}
        # The likelihoods can still fail it, so they name the words.
        gains = [min(seeing[n] - blind[n] for n in own) for own in wording.phrases_of(words)]
        weakest = phrases[gains.index(min(gains))] if phrases else whole
    return Reading(scores | _by_likelihood(words, seeing, blind), weakest)


def _closely(
    claim: str,
    words: Words,
    seeing: Sequence[float],
    blind: Sequence[float],
    by_question: Mapping[str, float],
) -> Reading:
    whole, *phrases = texts = _whole_and_phrases(words)
    answers = {text: by_question[question_about(text)] for text in texts}
    scores, weakest, _ = _by_phrases(whole, answers[whole], phrases, answers)
    unseen, negated = wording.beyond_sight(claim), wording.positive_form(claim) is not None
    scores |= _by_likelihood(words, seeing, blind)
    scores |= {DETAILS[3]: fmean(seeing), DETAILS[4]: float(bool(unseen)), NEGATED: float(negated)}
    if negated:
        return Reading(scores, wording.denial(claim))
    return Reading(scores, unseen if unseen and scores[DETAILS[0]] > 0 else weakest)
