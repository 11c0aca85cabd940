"""Fitting a calibration on labelled files."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Use, sources_of
from groundnli.core.screening import Demands
from groundnli.core.spelling import option
from groundnli.evaluation.foils import true_claims_on_wrong_photos
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Record
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.judging import fitting
from groundnli.judging.calibration import Calibration
from groundnli.judging.fitting import ScoredPair
from groundnli.judging.heads import Head, unfitted_head, with_evidence
from groundnli.judging.scoring import Scoring
from groundnli.judging.signals import NEGATED, YES_MARGIN, Scores

log = logging.getLogger(__name__)

# Their labels are inherited, and so noisier. On dev, more weight than this cost over a point
# with a pair's own premise.
_OTHER_CAPTION_WEIGHT = 0.25

Scored = list[tuple[Example, Scores]]


@dataclass
class Calibrator:
    scoring: Scoring
    passes: Passes
    use: Use | None = None
    captions: Path | None = None
    wrong_photos: bool = False
    seed: int = 0
    false_weight: float = 1
    """What a row labelled false counts for. Above 1, entailment is said more warily."""
    skipped: Skipped = field(default_factory=Skipped)

    def fit(self, datasets: Sequence[Dataset]) -> tuple[Calibration, dict[str, float]]:
        """A head for each source that the data has and one for both, and a threshold for them."""
        demands = Demands(sources_of(self.use), sources_of(self.use)) if self.use else Demands()
        examples, made_up = [], []
        for data in datasets:
            usable = [
                demands.shown(example) for example in data.usable(demands, skipped=self.skipped)[0]
            ]
            examples += usable
            made_up += true_claims_on_wrong_photos(usable, self.seed) if self.wrong_photos else []
        too_few = GroundnliError(
            f"{datasets[0].file.path}: calibrating takes at least {fitting.MIN_PAIRS_A_LABEL} "
            "usable rows for each of entailment, neutral and contradiction, or of true and false."
        )
        if not fitting.has_enough([example.label for example in examples]):
            raise too_few
        swapped = self._with_other_captions(examples)
        # Made-up rows have no origin, and take no part in the threshold.
        scored = self._score([*examples, *(replace(e, origin=None) for e in made_up)])
        heads = self._fit_heads(scored, swapped)
        if not heads:
            raise too_few
        fitted_on = " + ".join(f"{data.file.path.name}|{data.signature}" for data in datasets)
        calibration = Calibration.of(self.scoring, heads, fitted_on)
        return calibration, _threshold(heads, [pair for pair in scored if pair[0].origin])

    def _fit_heads(self, scored: Scored, swapped: Sequence[Example]) -> dict[Use, Head]:
        pairs = [
            ScoredPair(s, e.label, self.false_weight if e.origin and e.label is False else 1)
            for e, s in scored
        ]
        # A negated claim's photo scores are those of its positive form, whose label is not known.
        heads = self._fit("image", [pair for pair in pairs if not pair.scores.get(NEGATED)])
        heads |= self._fit("premise", pairs)
        if len(heads) < 2:
            return heads
        both = {
            example.origin: with_evidence(scores, heads["image"].probabilities(scores))
            for example, scores in scored
            if example.sources == BOTH
        }
        own = [ScoredPair(both[e.origin], e.label) for e, _ in scored if e.origin in both]
        other = [
            ScoredPair(both[example.origin] | scores, example.label, _OTHER_CAPTION_WEIGHT)
            for example, scores in self._score([e for e in swapped if e.origin in both])
        ]
        return heads | self._fit("both", own + other)

    def _fit(self, use: Use, pairs: Sequence[ScoredPair]) -> dict[Use, Head]:
        start = unfitted_head(use, self.scoring.signals)
        pairs = [pair for pair in pairs if pair.scores.keys() >= start.weights["neutral"].keys()]
        labels = [pair.label for pair in pairs]
        if not fitting.has_enough(labels):
            return {}
        if not fitting.has_all_three(labels):
            shipped = Calibration.shipped(self.scoring.preset).heads_for(self.scoring)
            start = shipped.get(use, start)
        return {use: fitting.fit_head(start, pairs)}

    def _with_other_captions(self, examples: Sequence[Example]) -> list[Example]:
        """A pair's own premise settles its label, so a fusion fitted on those ignores the photo."""
        with_both = [example for example in examples if example.sources == BOTH]
        captions = read_captions(self.captions) if self.captions else {}
        swapped = [
            replace(e, image=None) for e in with_other_captions(with_both, captions, self.seed)
        ]
        if with_both and not swapped:
            log.warning(
                "No pair has another caption of its photo (see %s), so the verdict from "
                "both sources may learn to ignore the photo.",
                option("captions"),
            )
        return swapped

    def _score(self, examples: Sequence[Example]) -> Scored:
        records = self.passes.run(self._records, self.scoring.signature, examples, "Scoring")
        scored = []
        for example, record in zip(examples, records, strict=True):
            if "error" in record:
                self.skipped.add("failed", example, record["error"])
            else:
                scored.append((example, record["scores"]))
        return scored

    def _records(self, examples: Sequence[Example]) -> Iterator[Record]:
        for reading in self.scoring.score(examples):
            if isinstance(reading, GroundnliError):
                yield {"error": str(reading)}
            else:
                yield {"scores": reading.scores}


def _threshold(heads: dict[Use, Head], scored: Scored) -> dict[str, float]:
    support, labels = [], []
    for example, scores in scored:
        use: Use = "both" if example.sources == BOTH else min(example.sources)
        if use in heads:
            if YES_MARGIN in scores:
                scores = with_evidence(scores, heads["image"].probabilities(scores))
            support.append(heads[use].probabilities(scores)["entailment"])
            labels.append(example.label)
    return fitting.propose_threshold(support, labels) if fitting.has_enough(labels) else {}
