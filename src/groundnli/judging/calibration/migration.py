"""Migrating a calibration of format 1 or 2, whose weights are over signals that are gone.

`old_signals.parquet` has a few hundred dev facts, each with those signals and today's features.
The old weights give each fact its old probabilities, and today's model is fitted to give the same.
`benchmarks/build_features.py` renews the features, and never the old signals.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pyarrow import parquet
from pydantic import BaseModel, FiniteFloat, TypeAdapter
from scipy.special import softmax

from groundnli.backends.protocols import Identity
from groundnli.core.examples import BOTH, Source, Use
from groundnli.core.labels import LABELS, Label, Probabilities, certain, likeliest
from groundnli.judging.calibration.models import (
    FITTED_LABELS,
    UNFITTED,
    Calibration,
    CutOffs,
    FactModel,
    joint_inputs,
)
from groundnli.judging.calibration.regression import TrainingCase, fit_fact_model
from groundnli.judging.calibration.stored import shipped_calibrations
from groundnli.judging.config import Preset, Trust
from groundnli.judging.features.records import Features, Inputs

log = logging.getLogger(__name__)

OLD_SIGNALS = Path(__file__).with_name("old_signals.parquet")

_PRESETS_OF_FORMAT_1: dict[int, Preset] = {1: "fast", 2: "balanced", 3: "accurate"}
_FEATURES = TypeAdapter(Features)
_CASE_WEIGHT = 10
"""The old probabilities are exact, unlike labels, so they should outweigh the prior."""


class _Head(BaseModel):
    weights: dict[Label, dict[str, FiniteFloat]]
    bias: dict[Label, FiniteFloat]
    pairs: int = 0


class _Scorer(BaseModel):
    model: str
    version: Literal[1, 2, 3]


class _Model(BaseModel):
    model: str
    revision: str | None = None
    arithmetic: str | None = None


class _OldCalibration(BaseModel):
    format: Literal[1, 2] = 1
    fitted_on: str
    heads: dict[Use, _Head]
    scorers: dict[Source, _Scorer] = {}
    """Of format 1, which had a number for each list of signals."""
    preset: Preset | None = None
    whole: bool = True
    trust: Trust = "premise"
    signals: dict[Source, dict[str, int]] = {}
    models: dict[str, _Model] = {}

    def model_post_init(self, _: Any) -> None:
        for source, scorer in self.scorers.items():
            self.models[source] = _Model(model=scorer.model.partition(" with ")[0])
            if source == "image":
                self.preset = _PRESETS_OF_FORMAT_1[scorer.version]
                self.signals[source] = {"image.yes_margin": min(scorer.version, 2)}

    def probabilities(self, use: Use, signals: Mapping[str, float]) -> Probabilities:
        """The table names a signal as `NAME#VERSION`."""
        head, versions = (
            self.heads[use],
            {n: v for s in self.signals.values() for n, v in s.items()},
        )
        try:
            logits = [
                head.bias[label]
                + sum(
                    w * signals[f"{n}#{versions.get(n, 1)}"] for n, w in head.weights[label].items()
                )
                for label in LABELS
            ]
        except KeyError as error:
            raise ValueError(f'the head "{use}" needs the unknown {error}') from None
        return dict(zip(LABELS, softmax(logits).tolist(), strict=True))


class _Row(NamedTuple):
    signals: dict[str, float]
    """Empty for a fact that a rule decided, and no calibration."""
    features: Features


def migrated(stored: Any, path: Path) -> Calibration:
    old = _OldCalibration.model_validate(stored)
    rows = list(_rows(old))
    new = UNFITTED.model_copy(deep=True, update={"trust": old.trust})
    for use in (use for use in new.facts if use in old.heads):
        pairs = [pair for row in rows if (pair := _inputs_and_target(old, new, use, row))]
        new.facts[use] = _imitating(new.facts[use], pairs, old.heads[use].pairs)
    log.warning(
        "%s is from an earlier release, so its probabilities are close to what they were, but not "
        "the same. It is better to calibrate again.",
        path,
    )
    return Calibration(
        fitted_on=old.fitted_on,
        preset=old.preset,
        whole=old.whole,
        trust=old.trust,
        models={
            source: Identity(*old.models[source].model_dump().values())
            for source in sorted(BOTH)
            if source in old.models
        },
        facts={use: model for use, model in new.facts.items() if use in old.heads},
        claim=shipped_calibrations()[old.preset or "balanced"].claim,
    )


def _rows(old: _OldCalibration) -> Iterator[_Row]:
    """The table's facts, with those of today's features that `old`'s settings and models read."""
    versions = old.signals.get("premise", {})
    column = "by_passages" if versions.get("premise.log_neutral") == 2 else "by_snli_model"
    read = old.heads["image"].weights.get("neutral", {}) if "image" in old.heads else {}
    for row in parquet.read_table(OLD_SIGNALS, columns=["signals", column]).drop_null().to_pylist():
        signals, features = dict(row["signals"]), _FEATURES.validate_python(row[column])
        if features.photo and "image.mean_ratio" not in read:  # `fast`, or another vision model.
            phrases = signals.get("image.weakest_phrase#1", 0) * ("image.weakest_phrase" in read)
            unread: dict[str, Any] = {
                "phrases_skipped": False,
                "mean_word_gain": 0,
                "total_word_loss": 0,
            }
            photo = replace(features.photo[0], min_phrase_margin=phrases, **unread)
            features = replace(features, photo=(photo,))
        yield _Row(signals, features)


def _inputs_and_target(
    old: _OldCalibration, new: Calibration, use: Use, row: _Row
) -> tuple[Inputs, Probabilities] | None:
    signals, features = row
    if use == "image" and features.photo:
        target = old.probabilities(use, signals) if signals else certain("neutral")
        return features.photo[0].inputs(), target
    if use == "premise" and features.premise:
        target = old.probabilities(use, signals) if signals else certain("entailment")
        return features.premise.inputs(), target
    if use == "both" and features.photo and features.premise and "image" in old.heads:
        said = old.probabilities("image", signals)
        logs = {f"image.log_{label}#1": np.log(max(said[label], 1e-12)) for label in LABELS}
        scored = new.score(features, BOTH)
        if scored.basis == "both":
            return joint_inputs(scored.evidence), old.probabilities(use, signals | logs)
    return None


def _imitating(
    prior: FactModel, pairs: Sequence[tuple[Inputs, Probabilities]], cases: int
) -> FactModel:
    """A model with the targets' probabilities, whose cut-offs give each label as often."""
    if not pairs:
        return prior
    soft = [TrainingCase(x, y, _CASE_WEIGHT * target[y]) for x, target in pairs for y in LABELS]
    model, cut_offs = fit_fact_model(prior, soft), {}
    said = [model.probabilities(inputs) for inputs, _ in pairs]
    for label in FITTED_LABELS:
        share = np.mean([likeliest(target) == label for _, target in pairs])
        cut_offs[str(label)] = np.quantile([own[label] for own in said], 1 - share).round(3)
    # The rules that forbid Supported cap the support at one half, so less would let those pass.
    cut_offs["entailment"] = max(0.5, cut_offs["entailment"])
    return FactModel(weights=model.weights, cut_offs=CutOffs(**cut_offs), cases=cases)
