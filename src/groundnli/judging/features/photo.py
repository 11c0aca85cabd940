"""Photo features: asking the vision model about a statement, its phrases and its words."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import sub
from statistics import fmean
from typing import Literal, NamedTuple, TypeVar

from more_itertools import flatten, map_reduce

from groundnli.backends.adapter import Adapter
from groundnli.backends.protocols import (
    AdapterLogits,
    Adapters,
    Likelihoods,
    Margin,
    Query,
    VisionBackend,
)
from groundnli.claims import wording
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.judging.config import JudgeConfig, Preset
from groundnli.judging.features.prompts import CAPTION_REQUEST, brief_question_about, question_about
from groundnli.judging.features.records import PhotoFeatures

Result = TypeVar("Result")
PhotoBatch = Sequence[tuple[Photo, Sequence[str]]]
"""Photos, each with the statements to ask about."""
Replies = Iterator[Sequence[Result | GroundnliError] | GroundnliError]
"""For each photo in turn, a result for each statement, or an error for the photo."""

Style = Literal["plain", "chatty", "negated"]
"""A chatty statement is worded as a chat model's answer. The adapter is sure of many errors in
those, and the likelihoods say little, so only the untouched model's margins are read. Of a negated
one, only the adapter is asked."""

DOUBTFUL_BELOW: dict[Preset, float] = {"fast": 1, "balanced": 2.4, "accurate": math.inf}
"""A logit of the adapter. Below it, the untouched model is asked too."""
SKIP_PHRASES_FROM = 3
"""A margin. Two thirds of true dev captions reach it, and their phrases added nothing to AUROC."""


class _Statement(NamedTuple):
    words: list[str]
    style: Style

    @property
    def is_chatty(self) -> bool:
        return self.style == "chatty"

    @property
    def text(self) -> str:
        return " ".join(self.words) + "."

    @property
    def phrases(self) -> dict[str, range]:
        """Each phrase's text, with the indices of its words."""
        return {wording.text_of(self.words, own): own for own in wording.phrases_of(self.words)}


def read_photos(
    config: JudgeConfig, examples: Sequence[Example], styles: Mapping[str, Style]
) -> Iterator[PhotoFeatures | GroundnliError]:
    """The features of each example's claim, which is a single assertion."""
    vision = config.backends.vision

    def ask(batch: PhotoBatch) -> Replies[PhotoFeatures]:
        photos = [photo for photo, _ in batch]
        statements = [
            [_Statement(wording.words_of(text), styles[text]) for text in own] for _, own in batch
        ]
        if config.adapter:
            return _with_adapter(config, config.adapter, photos, statements)
        return _untouched(config, photos, statements)

    yield from photo_by_photo(vision, examples, ask)


def photo_by_photo(
    model: VisionBackend, examples: Sequence[Example], ask: Callable[[PhotoBatch], Replies[Result]]
) -> Iterator[Result | GroundnliError]:
    """Ask once about each photo, with all of its claims, and yield in the examples' order."""
    too_long = {e.claim: error for e in examples if (error := model.length_problem(e.claim))}
    fitting = [example for example in examples if example.claim not in too_long]
    claims = map_reduce(fitting, lambda e: e.photo_key, lambda e: e.claim, dict.fromkeys)
    photos = {e.photo_key: e.image for e in fitting if e.image is not None}
    replies = ask([(photos[key], list(claims[key])) for key in claims])
    answers: dict[Hashable, dict[str, Result | GroundnliError]] = {}
    for example in examples:
        key = example.photo_key
        if example.claim in too_long:
            yield too_long[example.claim]
            continue
        if key not in answers:
            reply = next(replies)
            own = [reply] * len(claims[key]) if isinstance(reply, GroundnliError) else reply
            answers[key] = dict(zip(claims[key], own, strict=True))
        yield answers[key][example.claim]


def _untouched(
    config: JudgeConfig, photos: Sequence[Photo], statements: Sequence[Sequence[_Statement]]
) -> Replies[PhotoFeatures]:
    reads_words = config.preset != "fast" and config.backends.has_likelihoods
    return (_with_likelihoods if reads_words else _with_margins)(config, photos, statements)


def _with_margins(
    config: JudgeConfig, photos: Sequence[Photo], statements: Sequence[Sequence[_Statement]]
) -> Replies[PhotoFeatures]:
    """One round of yes-or-no questions, which any back end can answer."""
    vision, phrases = config.backends.vision, config.preset != "fast"
    texts = [
        list(dict.fromkeys(flatten([s.text, *(s.phrases if phrases else ())] for s in own)))
        for own in statements
    ]
    queries = [
        Query(photo, list(map(question_about, own)), side=config.side)
        for photo, own in zip(photos, texts, strict=True)
    ]

    def features(
        statement: _Statement, margins: Mapping[str, Margin]
    ) -> PhotoFeatures | GroundnliError:
        if isinstance(margin := margins[statement.text], GroundnliError):
            return margin
        found = PhotoFeatures(margin)
        return _with_phrases(found, statement, margins) if phrases else found

    for own, asked, reply in zip(statements, texts, vision.margins(queries), strict=True):
        if isinstance(reply, GroundnliError):
            yield reply
        else:
            margins = dict(zip(asked, reply, strict=True))
            yield [features(statement, margins) for statement in own]


def _with_adapter(
    config: JudgeConfig,
    adapter: Adapter,
    photos: Sequence[Photo],
    statements: Sequence[Sequence[_Statement]],
) -> Replies[PhotoFeatures]:
    """The adapter first, and then the untouched model, for what the adapter leaves in doubt."""
    model: Adapters = config.backends.vision_with(Adapters)
    queries = [
        Query(photo, (), [s.words for s in own if not s.is_chatty], config.side)
        for photo, own in zip(photos, statements, strict=True)
    ]
    replies = model.adapter_logits(queries, adapter)
    for photo, own, reply in zip(photos, statements, replies, strict=True):
        if isinstance(reply, GroundnliError):
            yield reply
            continue
        logits = dict(zip((n for n, s in enumerate(own) if not s.is_chatty), reply, strict=True))
        doubtful = [
            n
            for n, s in enumerate(own)
            if s.is_chatty
            or (s.style == "plain" and logits[n].claim < DOUBTFUL_BELOW[config.preset])
        ]
        (more,) = _untouched(config, [photo], [[own[n] for n in doubtful]])
        if isinstance(more, GroundnliError):
            yield more
            continue
        untouched = dict(zip(doubtful, more, strict=True))
        yield [
            _with_logits(untouched.get(n), s, logits[n]) if n in logits else _chatty(untouched[n])
            for n, s in enumerate(own)
        ]


def _chatty(untouched: PhotoFeatures | GroundnliError) -> PhotoFeatures | GroundnliError:
    return untouched if isinstance(untouched, GroundnliError) else replace(untouched, chatty=1)


def _with_logits(
    untouched: PhotoFeatures | GroundnliError | None, statement: _Statement, logits: AdapterLogits
) -> PhotoFeatures | GroundnliError:
    if isinstance(untouched, GroundnliError):
        return untouched
    weakest = min(range(len(logits.words)), key=logits.words.__getitem__)
    return replace(
        untouched or PhotoFeatures(adapter_alone=True),
        adapter_logit=logits.claim,
        min_word_logit=logits.words[weakest],
        weakest_words=wording.bare(statement.words[weakest]),
    )


def _with_likelihoods(
    config: JudgeConfig, photos: Sequence[Photo], statements: Sequence[Sequence[_Statement]]
) -> Replies[PhotoFeatures]:
    """Margins and word likelihoods first, and then the phrases of the doubtful statements."""
    model: Likelihoods = config.backends.vision_with(Likelihoods)
    queries = [
        Query(
            photo, [question_about(s.text) for s in own], [s.words for s in own if not s.is_chatty]
        )
        for photo, own in zip(photos, statements, strict=True)
    ]
    replies = model.weigh(queries, CAPTION_REQUEST)
    for photo, own, reply in zip(photos, statements, replies, strict=True):
        if isinstance(reply, GroundnliError):
            yield reply
            continue
        found = [PhotoFeatures(m, min_phrase_margin=m, phrases_skipped=True) for m in reply.margins]
        weighed = [n for n, statement in enumerate(own) if not statement.is_chatty]
        for n, *logprobs in zip(weighed, reply.logprobs, reply.blank_logprobs, strict=True):
            found[n] = _with_word_gains(found[n], own[n], *logprobs)
        doubtful = [n for n, features in enumerate(found) if features.margin < SKIP_PHRASES_FROM]
        phrases = list(dict.fromkeys(flatten(own[n].phrases for n in doubtful)))
        query = Query(photo, list(map(brief_question_about, phrases)))
        (answers,) = config.backends.vision.margins([query])
        if isinstance(answers, GroundnliError):
            yield answers
            continue
        margins = dict(zip(phrases, answers, strict=True))
        for n in doubtful:
            found[n] = _with_phrases(found[n], own[n], margins)
        yield found


def _with_word_gains(
    features: PhotoFeatures,
    statement: _Statement,
    logprobs: Sequence[float],
    blank_logprobs: Sequence[float],
) -> PhotoFeatures:
    gains: list[float] = list(map(sub, logprobs, blank_logprobs))
    content = [
        g for g, word in zip(gains, statement.words, strict=True) if wording.is_content(word)
    ]
    lowest = {text: min(gains[n] for n in own) for text, own in statement.phrases.items()}
    return replace(
        features,
        mean_word_gain=fmean(content or gains),
        total_word_loss=sum(min(0, gain) for gain in gains),
        weakest_words=min(lowest, key=lowest.__getitem__, default=None),
    )


def _with_phrases(
    features: PhotoFeatures, statement: _Statement, margins: Mapping[str, Margin]
) -> PhotoFeatures:
    """A phrase that got no answer is passed over. With none, the statement is its own phrase."""
    own = {p: m for p in statement.phrases if not isinstance(m := margins[p], GroundnliError)}
    own = own or {statement.text: features.margin}
    weakest = min(own, key=own.__getitem__)
    return replace(
        features, min_phrase_margin=own[weakest], phrases_skipped=False, weakest_words=weakest
    )
