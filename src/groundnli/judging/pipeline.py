"""The default judge: a claim's way from its text to its verdict."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from more_itertools import chunked

from groundnli.backends.protocols import GetsReady
from groundnli.claims.language import NOT_ENGLISH, is_foreign
from groundnli.claims.questions import polarity
from groundnli.claims.sentences import layout_of
from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.limits import MAX_PREMISE_CHARACTERS
from groundnli.core.parts import Part
from groundnli.core.verdicts import Verdict
from groundnli.formats.photos import photo_problem
from groundnli.judging.calibration.choosing import ChosenCalibration
from groundnli.judging.calibration.models import Calibration, ScoredFact
from groundnli.judging.config import JudgeConfig
from groundnli.judging.coverage import coverage_of, reversed_example
from groundnli.judging.failed_words import failed_spans
from groundnli.judging.features.reading import read
from groundnli.judging.features.records import Features
from groundnli.judging.splitting import Fact, split

log = logging.getLogger(__name__)

FactsWithFeatures = list[tuple[Fact, Features]]


def split_and_read(
    config: JudgeConfig, examples: Sequence[Example]
) -> Iterator[FactsWithFeatures | GroundnliError]:
    """Stages 1 and 2, for many examples at once so that the models can batch."""
    problems = _photo_problems(config, examples)
    claims = split(config, [e for e in examples if e.photo_key not in problems])  # 1. split
    results = zip(claims, read(config, claims), strict=True)  # 2. read
    for example in examples:
        if example.photo_key in problems:
            yield PhotoError(problems[example.photo_key])
            continue
        facts, found = next(results)
        yield found if isinstance(found, GroundnliError) else list(zip(facts, found, strict=True))


def decide(calibration: Calibration, example: Example, facts: FactsWithFeatures) -> Verdict:
    """Stages 3 to 5, for one claim."""
    parts = []
    for fact, features in facts:
        scored = calibration.score(features, example.sources)  # 3. the fact model
        if fact.piece.role == "refusal":
            parts.append(Part(fact.piece.start, fact.piece.end, "neutral", is_refusal=True))
        elif fact.is_comment:
            parts.append(_comment(fact, scored, calibration))
        else:
            parts.append(_part(fact, scored, calibration))  # 5. the cut-offs
    return calibration.claim.verdict(example, parts)  # 4. the claim model


class PretrainedJudge(Judge):
    longest_premise = MAX_PREMISE_CHARACTERS

    def __init__(self, config: JudgeConfig, chosen: ChosenCalibration) -> None:
        self._config, self._chosen = config, chosen
        self._warned: set[str] = set()
        self.gives_parts, self.claim_model = not config.whole, self._chosen.calibration.claim

    @property
    def signature(self) -> str:
        return f"{self._config.signature}|{self._chosen.signature}"

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        for window in chunked(examples, WINDOW):
            for example, facts in zip(window, split_and_read(self._config, window), strict=True):
                if isinstance(facts, GroundnliError):
                    yield Verdict(example, error=str(facts))
                    continue
                self._warn_once(example)
                verdict = decide(self._chosen.calibration, example, facts)
                if example.reference:
                    verdict = replace(verdict, coverage=self._coverage(example))
                yield verdict if self.gives_parts else replace(verdict, parts=())

    def _coverage(self, example: Example) -> float | None:
        if not (turned := reversed_example(example)).premise:
            return 0.0
        (facts,) = split_and_read(replace(self._config, whole=False), [turned])
        if isinstance(facts, GroundnliError):
            return None
        return coverage_of(decide(self._chosen.calibration, turned, facts))

    def _warn_once(self, example: Example) -> None:
        about_text = None
        if is_foreign(layout_of(example.claim).visible):
            about_text = NOT_ENGLISH
        elif self._config.whole and example.question and polarity(example.claim) is not None:
            about_text = "A claim that is judged whole is judged without its question."
        for warning in [*self._chosen.warnings(example.sources), about_text]:
            if warning and warning not in self._warned:
                self._warned.add(warning)
                log.warning("%s", example.locate(warning) if warning is about_text else warning)


def _part(fact: Fact, scored: ScoredFact, calibration: Calibration) -> Part:
    start, end, features = fact.piece.start, fact.piece.end, scored.features
    label = calibration.label(scored)
    return Part(
        start,
        end,
        label,
        scored.probabilities if features.has_probabilities else None,
        evidence=scored.evidence if features.has_probabilities else {},
        conflict=calibration.sources_conflict(scored),
        failed=() if label == "entailment" else failed_spans(fact, scored, calibration),
        passages=features.premise.passages if features.premise else (),
        rests_on=tuple(place for text in features.texts for place in text.places),
    )


def _comment(fact: Fact, scored: ScoredFact, calibration: Calibration) -> Part:
    """It is a fact if the photo lacks a thing that it names, or if the premise settles it."""
    if scored.features.photo and calibration.label(scored) != "entailment":
        return _part(fact, scored, calibration)
    by_premise = calibration.score(replace(scored.features, photo=()), fact.example.sources)
    if calibration.label(by_premise) != "neutral":
        return _part(fact, by_premise, calibration)
    return Part(fact.piece.start, fact.piece.end)


def _photo_problems(config: JudgeConfig, examples: Sequence[Example]) -> dict[object, str]:
    """Found first, so that a mistyped path does not wait for a model to download and load."""
    photos = {e.photo_key: e.image for e in examples if e.image is not None}
    problems = {key: problem for key in photos if (problem := photo_problem(photos[key]))}
    if len(problems) < len(photos) and isinstance(config.backends.vision, GetsReady):
        config.backends.vision.get_ready()
    return problems
