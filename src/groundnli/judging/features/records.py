"""The features of a fact, and the inputs that they give to the fact models."""

import math
from dataclasses import dataclass

from groundnli.core.parts import Place, Span

Inputs = dict[str, float]
"""A regression's inputs, by the names that a calibration's weights go by."""

EVIDENCE_FOR = frozenset(
    {
        *("adapter_logit", "min_word_logit", "sure_adapter_logit", "detailed_word_logit"),
        *("margin", "min_phrase_margin", "chatty_margin", "chatty_phrase_margin"),
        *("mean_word_gain", "total_word_loss", "entailment_logit"),
    }
)
EVIDENCE_AGAINST = frozenset(
    {"missing_nearby", "new_pairs", "unheld_value", "doubtful_value", "null_key", "flipped_key"}
)
"""Inputs whose signs are fixed in a fit, so that a worse reading never raises a fact's support."""

_CERTAIN_LOGIT = 20
"""Stands in for the infinite logit of a model that gives its answer with no probability."""


@dataclass(frozen=True)
class PhotoFeatures:
    """What the vision model says of one assertion. A signal that is not read stays zero."""

    margin: float = 0
    """The untouched model's logit(Yes) - logit(No), on being asked whether the photo shows it."""
    min_phrase_margin: float = 0
    """The lowest such margin among its phrases."""
    phrases_skipped: bool = False
    """The margin left no doubt, so it stands in for those of the phrases."""
    mean_word_gain: float = 0
    """A word's gain is its log-likelihood with the photo, less that with a blank photo. This is
    the mean over the content words."""
    total_word_loss: float = 0
    """The sum of the negative gains."""
    adapter_logit: float = 0
    """The adapter's log-odds that the assertion is true."""
    min_word_logit: float = 0
    """Its log-odds for the word that it doubts most."""
    adapter_alone: bool = False
    """The adapter left no doubt, so the untouched model was not asked."""
    beyond_skill: bool = False
    """The assertion is of a kind that the model cannot confirm, such as left and right."""
    detailed: float = 0
    chatty: float = 0
    """The probabilities of two styles of text, as in `Kinds`."""
    unseeable: float = 0
    """The probability that no photo could show the fact."""
    comment: float = 0
    """The probability that the fact is really a comment."""
    denied: bool = False
    """The fact says that this is not so. The model was asked about the positive form."""
    supposed: bool = False
    """It is a thing that a comment only supposes, so its absence makes it only Can't tell."""
    weakest_words: str | None = None
    """The least supported word or phrase. It is for the user, and no input."""

    def inputs(self) -> Inputs:
        """The model's answers count only as far as a photo could show the fact, and by its style.

        The untouched model takes most of a painstaking description for false, so there the adapter
        decides. In a chat model's answers, the untouched model's margins find the errors best.
        """
        margin, phrases = _finite(self.margin), _finite(self.min_phrase_margin)
        plain, caption = 1 - self.detailed, (1 - self.detailed) * (1 - self.chatty)
        answers = {
            "adapter_logit": self.adapter_logit * (1 - self.chatty),
            "min_word_logit": self.min_word_logit * (1 - self.chatty),
            "sure_adapter_logit": self.adapter_logit * self.adapter_alone,
            "detailed_word_logit": self.min_word_logit * self.detailed,
            "margin": margin * plain,
            "min_phrase_margin": phrases * plain,
            "phrases_skipped": self.phrases_skipped * plain,
            "chatty_margin": margin * self.chatty,
            "chatty_phrase_margin": phrases * self.chatty,
            "mean_word_gain": self.mean_word_gain * caption,
            "total_word_loss": self.total_word_loss * caption,
        }
        # The odds are squared, since a slight doubt of the classifier's means little.
        unseeable = self.unseeable**2 / (self.unseeable**2 + (1 - self.unseeable) ** 2)
        return {name: value * (1 - unseeable) for name, value in answers.items()} | {
            "unseeable": unseeable,
            "comment": self.comment,
            "detailed": self.detailed,
            "chatty_unseeable": self.chatty * self.unseeable,
            "chatty_comment": self.chatty * self.comment,
        }


@dataclass(frozen=True)
class PremiseFeatures:
    """What the text model says of a fact, and how the fact's words match the premise."""

    log_entailment: float = 0
    log_neutral: float = 0
    log_contradiction: float = 0
    missing_words: float = 0
    """The share of the fact's content words that the premise lacks."""
    missing_nearby: int = 0
    """How many of them the passages that were read lack."""
    new_pairs: int = 0
    """How many pairs of its neighbouring content words no passage has together."""
    unheld: tuple[str, ...] = ()
    """The fact's values that the premise neither holds nor implies."""
    doubtful_values: int = 0
    """Small counts that the premise lacks, and values that it seems to give of something else."""
    null_key: bool = False
    """The fact speaks of a field that is null."""
    flipped_key: bool = False
    """It affirms a field that is a no, or denies one that is a yes."""
    excerpted: bool = False
    """The text model saw only some passages of the premise."""
    copied: bool = False
    """The premise has the sentence word for word, so no model was asked."""
    new_subject: bool = False
    """The text model suspects a contradiction, but the premise is about something else."""
    passages: tuple[Span, ...] = ()
    places: tuple[Place, ...] = ()
    """What the fact was checked against. These two are for the user, and no inputs."""

    def inputs(self) -> Inputs:
        neutral = _finite(self.log_neutral)
        contradiction = 0 if self.new_subject else _finite(self.log_contradiction) - neutral
        entailment = _finite(self.log_entailment) - neutral
        return {
            "entailment_logit": entailment,
            # Of an excerpt, the model's doubt says less, since the passage may have been missed.
            "excerpt_entailment_logit": entailment * self.excerpted,
            "contradiction_logit": contradiction,
            "missing_words": self.missing_words,
            "missing_nearby": math.log1p(self.missing_nearby) * self.excerpted,
            "new_pairs": math.log1p(self.new_pairs) * self.excerpted,
            "unheld_value": float(bool(self.unheld)),
            "doubtful_value": float(bool(self.doubtful_values)),
            "null_key": float(self.null_key),
            "flipped_key": float(self.flipped_key),
            "excerpted": float(self.excerpted),
            "copied": float(self.copied),
            "new_subject": float(self.new_subject),
        }


@dataclass(frozen=True)
class PrintFeatures:
    """How a fact compares with the print in its picture."""

    unread: tuple[str, ...] = ()
    """Its quotations and values that the print lacks, or has too small to read."""
    is_about_print: bool = False
    """It quotes text or gives a number, so the vision model cannot contradict it by itself."""
    print_decides: bool = False
    """It is about what a page says, which the vision model would only guess at."""
    text: PremiseFeatures | None = None
    """With the print as the premise. None if the two have no word in common."""
    carrier: PhotoFeatures | None = None
    """What the vision model says of the thing that the print is on, such as "the red sign"."""


@dataclass(frozen=True)
class Features:
    photo: tuple[PhotoFeatures, ...] = ()
    """One for each of the fact's assertions. All of them must hold."""
    premise: PremiseFeatures | None = None
    denied: bool = False
    """The fact is the answer "No", and the models were asked about the question's statement."""
    printed: PrintFeatures | None = None

    @property
    def texts(self) -> list[PremiseFeatures]:
        """How it reads against the premise, and against the print."""
        return [own for own in (self.premise, self.printed.text if self.printed else None) if own]

    @property
    def has_probabilities(self) -> bool:
        """False where a model gave only its answer."""
        scores = [own.margin for own in self.photo]
        if premise := self.premise:
            scores += [premise.log_entailment, premise.log_neutral, premise.log_contradiction]
        return all(map(math.isfinite, scores))


def _finite(logit: float) -> float:
    return float(logit) if math.isfinite(logit) else math.copysign(_CERTAIN_LOGIT, logit)
