"""Scoring a generator, or another system's sentences, on a labelled file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from groundnli.claims.overlap import dice, words_in
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.labels import LABELS, Label
from groundnli.core.validation import ANY_PAIR, Requirements
from groundnli.evaluation import foils
from groundnli.evaluation.auditing import Audit
from groundnli.evaluation.generated.figures import (
    ReferencesBy,
    dice_analysis,
    references_of,
    sentence_figures,
)
from groundnli.evaluation.generated.overlap_metrics import OverlapMetrics, References
from groundnli.evaluation.predictions import predicted_sentences
from groundnli.generation.verifying import VerifiedGenerator
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all
from groundnli.jobs.selection import Skipped
from groundnli.runtime.files import file_hash
from groundnli.runtime.progress import track


@dataclass(frozen=True)
class GenerationEvaluation:
    figures: dict[str, Any]
    examples: list[Example]
    texts: list[str]
    skipped: Skipped


def evaluate_generation(
    system: VerifiedGenerator | Path,
    data: Dataset,
    judge: Judge,
    *,
    label: Label | None = None,
    references_by: ReferencesBy = "photo",
    audit: Audit,
) -> GenerationEvaluation:
    """One sentence for each pair with `label`, or with any label that the generator writes for."""
    metrics = OverlapMetrics()
    if isinstance(system, Path):
        examples, skipped = data.usable(ANY_PAIR, labels=[label or "entailment"])
        texts = predicted_sentences(system, list(data.file.read()), examples)
        signature = f"predictions:{file_hash(system)}"
    else:
        requirements = Requirements(system.sources, system.needs)
        examples, skipped = data.usable(requirements, labels=[label] if label else system.labels)
        texts, signature = write_one_each(system, examples), system.signature
    references = references_of(examples, references_by)
    figures = {
        "n": len(examples),
        **skipped.figures(),
        **sentence_figures(metrics, texts, examples, references),
        "unanswered": texts.count(""),
        "perplexity": None if isinstance(system, Path) else system.generator.perplexity(examples),
        "label_agreement": label_agreement(judge, examples, texts),
        "dice": dice_analysis(examples, metrics.ciders(texts, references)),
        "controls": dict(_controls(system, examples, texts, references, metrics, audit)),
        "signature": f"{signature}|references:{references_by}|{data.signature}",
    }
    return GenerationEvaluation(figures, examples, texts, skipped)


def write_one_each(generator: VerifiedGenerator, examples: Sequence[Example]) -> list[str]:
    """An empty text stands for no output."""
    outcomes = track(generator.generate_many(examples), "Writing", len(examples))
    texts = []
    for example, outcome in zip(examples, outcomes, strict=True):
        if isinstance(outcome, GroundnliError):
            raise GroundnliError(example.locate(f"{outcome}."))
        texts.append(outcome[0].text if outcome else "")
    return texts


def label_agreement(
    judge: Judge, examples: Sequence[Example], texts: Sequence[str]
) -> float | None:
    """By the premise where there is one, since the references were written from it."""
    written = [
        replace(e, claim=text, image=None if e.premise and not judge.needs else e.image)
        for e, text in zip(examples, texts, strict=True)
    ]
    verdicts = [verdict for verdict in judge_all(judge, written) if verdict.label in LABELS]
    return fmean(v.label == v.example.label for v in verdicts) if verdicts else None


def _controls(
    system: VerifiedGenerator | Path,
    examples: Sequence[Example],
    texts: Sequence[str],
    references: References,
    metrics: OverlapMetrics,
    audit: Audit,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """What copying scores, and what the generator scores with the wrong source."""
    if all(example.premise for example in examples):
        copies = [example.premise or "" for example in examples]
        yield "copy_premise", {"multi_reference": metrics.scores(copies, references)}
    if isinstance(system, Path):
        return
    trials = {}
    if "premise" in system.sources and (
        swapped := foils.with_swapped_premises(examples, audit.seed)
    ):
        trials["shuffled_premises"] = swapped
    sees_photos = "image" in system.sources and all(example.image for example in examples)
    if sees_photos and (donors := audit.donors(examples)):
        trials["foil_photo"] = foils.with_photos(examples, donors["least_similar"])
    for name, shown in trials.items():
        written = write_one_each(system, shown)
        pairs = [(set(words_in(a)), set(words_in(b))) for a, b in zip(texts, written, strict=True)]
        yield (
            name,
            {
                "multi_reference": metrics.scores(written, references),
                "perplexity": system.generator.perplexity(shown),
                "changed": fmean(a != b for a, b in zip(texts, written, strict=True)),
                "word_overlap": fmean(dice(a, b) for a, b in pairs),
            },
        )
