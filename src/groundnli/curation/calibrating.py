"""Fitting a calibration on labelled files."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Use, sources_of
from groundnli.core.labels import Gold
from groundnli.core.limits import MAX_PREMISE_CHARACTERS
from groundnli.core.messages import option
from groundnli.core.validation import Requirements
from groundnli.evaluation.foils import true_claims_on_wrong_photos
from groundnli.evaluation.spans import is_false, is_subjective
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Record
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.judging.calibration import fitting
from groundnli.judging.calibration.choosing import ChosenCalibration
from groundnli.judging.calibration.fitting import LabelledClaim, LabelledFact, is_true
from groundnli.judging.calibration.models import Calibration
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.records import Features
from groundnli.judging.pipeline import FactsWithFeatures, decide, split_and_read
from groundnli.judging.splitting import Fact, split

log = logging.getLogger(__name__)

OTHER_CAPTION_WEIGHT = 0.25
"""A pair with another caption as its premise only inherits its label, which is then less sure."""

_FEATURES = TypeAdapter(list[Features])

Row = tuple[Example, FactsWithFeatures]


class TooFewLabelsError(GroundnliError):
    def __init__(self, usable_rows: int) -> None:
        self.usable_rows = usable_rows
        super().__init__(
            f"calibrating takes at least {fitting.MIN_CASES_A_LABEL} usable rows that are true "
            "(or entailment), and as many that are not."
        )


@dataclass
class Calibrator:
    config: JudgeConfig
    passes: Passes
    use: Use | None = None
    captions: Path | None = None
    wrong_photos: bool = False
    seed: int = 0
    false_weight: float = 1
    """What a case labelled false counts for. Above 1, fewer claims are supported."""
    skipped: Skipped = field(default_factory=Skipped)

    def fit(self, datasets: Sequence[Dataset]) -> tuple[Calibration, dict[str, float]]:
        """A calibration for the sources that the data has, and a threshold to go with it."""
        requirements = (
            Requirements(sources_of(self.use), sources_of(self.use)) if self.use else Requirements()
        )
        requirements = replace(requirements, longest_premise=MAX_PREMISE_CHARACTERS)
        examples, wrong = [], []
        for data in datasets:
            usable = list(
                map(requirements.shown, data.usable(requirements, skipped=self.skipped)[0])
            )
            examples += usable
            wrong += true_claims_on_wrong_photos(usable, self.seed) if self.wrong_photos else []
        fitted_on = " + ".join(f"{data.file.path.name}|{data.signature}" for data in datasets)
        try:
            return self.fit_examples(examples, fitted_on, wrong)
        except TooFewLabelsError as error:
            datasets[0].refuse_if_empty(error.usable_rows, self.skipped)
            raise GroundnliError(f"{datasets[0].file.path}: {error}") from None

    def fit_examples(
        self, examples: Sequence[Example], fitted_on: str, wrong: Sequence[Example] = ()
    ) -> tuple[Calibration, dict[str, float]]:
        """`wrong` has true claims that were put with wrong photos."""
        if not fitting.has_true_and_false(example.label for example in examples):
            raise TooFewLabelsError(len(examples))
        rows, wrong_rows, swapped_rows = self._read(
            examples, wrong, self._with_other_captions(examples)
        )
        only_facts: dict[str, Any] = {"fits_claim_model": False, "sets_cut_offs": False}
        claims = [
            *(labelled_claim(*row, false_weight=self.false_weight) for row in rows),
            *(labelled_claim(e, facts, **only_facts) for e, facts in wrong_rows),
            *(
                labelled_claim(
                    e, facts, **only_facts, weight=OTHER_CAPTION_WEIGHT, teaches={"both"}
                )
                for e, facts in swapped_rows
            ),
        ]
        calibration, uses = fitting.fit(ChosenCalibration(self.config).calibration, claims)
        if not uses:
            raise TooFewLabelsError(len(rows))
        threshold = best_threshold(
            [decide(calibration, *row).support for row in rows], [e.label for e, _ in rows]
        )
        return as_stored(calibration, uses, self.config, fitted_on), threshold

    def _with_other_captions(self, examples: Sequence[Example]) -> list[Example]:
        """A pair's own premise settles its label, so from those alone the photo seems useless."""
        with_both = [example for example in examples if example.sources == BOTH]
        captions = read_captions(self.captions) if self.captions else {}
        swapped = list(with_other_captions(with_both, captions, self.seed))
        if with_both and not swapped and self.config.trust == "premise":
            log.warning(
                "No pair has another caption of its photo (see %s), so the verdict from "
                "both sources may learn to ignore the photo.",
                option("captions"),
            )
        return swapped

    def _read(self, *groups: Sequence[Example]) -> Iterator[list[Row]]:
        """Each group's features, all from one pass, so that each photo is read once."""
        # Features that other code saved cannot be resumed, so its hash must not count as drift.
        signature = self.config.signature.replace("|pipeline:", "|features:")
        examples = [example for group in groups for example in group]
        records = iter(self.passes.run(self._records, signature, examples, "Scoring"))
        for group in groups:
            rows = []
            for example, facts in zip(group, split(self.config, group), strict=True):
                if "error" in (record := next(records)):
                    self.skipped.add("failed", example, record["error"])
                else:
                    features = _FEATURES.validate_python(record["features"])
                    rows.append((example, list(zip(facts, features, strict=True))))
            yield rows

    def _records(self, examples: Sequence[Example]) -> Iterator[Record]:
        for facts in split_and_read(self.config, examples):
            if isinstance(facts, GroundnliError):
                yield {"error": str(facts)}
            elif not all(features.has_probabilities for _, features in facts):
                yield {"error": "the model gave no log-probabilities, so there is nothing to fit"}
            else:
                yield {"features": _FEATURES.dump_python([features for _, features in facts])}


def labelled_claim(example: Example, facts: FactsWithFeatures, **settings: Any) -> LabelledClaim:
    """Its facts have labels of their own where the example's spans give them."""
    assert example.label is not None
    labelled = [
        LabelledFact(features, fact_label(fact)) for fact, features in facts if not fact.is_comment
    ]
    return LabelledClaim(labelled, example.sources, example.label, **settings)


def fact_label(fact: Fact) -> Gold | None:
    example, span = fact.example, (fact.piece.start, fact.piece.end)
    has_marked_fault = is_false(example, (0, len(example.claim)))
    if example.spans is None or not (has_marked_fault or is_true(example.label)):
        return None
    if is_false(example, span):
        return False
    return None if is_subjective(example, span) else True


def as_stored(
    calibration: Calibration, uses: Sequence[Use], config: JudgeConfig, fitted_on: str
) -> Calibration:
    """The fitted models alone, with the settings and the back ends that they belong to."""
    return Calibration(
        fitted_on=fitted_on,
        preset=config.preset if "image" in uses else None,
        adapter=config.adapter.digest if config.adapter and "image" in uses else None,
        whole=config.whole,
        trust=config.trust,
        models={source: config.backends.identity(source) for source in uses if source != "both"},
        facts={use: calibration.facts[use] for use in uses},
        claim=calibration.claim,
    )


def best_threshold(supports: Sequence[float], labels: Sequence[Gold | None]) -> dict[str, float]:
    """The threshold on support that has the best F1 at finding the false claims."""
    if not fitting.has_true_and_false(labels):
        return {}
    support, false = np.array(supports), np.array([not is_true(label) for label in labels])
    # A claim is flagged when it is under the threshold, so each lies between two supports.
    steps = np.unique([*support, 1])
    thresholds = ((steps[:-1] + steps[1:]) / 2).round(4)
    flagged = np.searchsorted(np.sort(support), thresholds)
    caught = np.searchsorted(np.sort(support[false]), thresholds)
    best = np.argmax(caught / (flagged + false.sum()))
    return {
        "threshold": float(thresholds[best]),
        "precision": float(caught[best] / max(1, flagged[best])),
        "recall": float(caught[best] / false.sum()),
    }
