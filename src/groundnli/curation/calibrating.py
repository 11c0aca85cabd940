"""Fitting a calibration on labelled files."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Use, sources_of
from groundnli.core.screening import Demands
from groundnli.core.spelling import option
from groundnli.curation.labelled_parts import Lesson, Read, lessons_of
from groundnli.evaluation.foils import true_claims_on_wrong_photos
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Record
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.judging.calibration import fitting
from groundnli.judging.calibration.fitting import ScoredPair
from groundnli.judging.calibration.heads import Head, unfitted_head, with_evidence
from groundnli.judging.calibration.stored import Calibration, shipped_for
from groundnli.judging.reading import PartReading, read_claims
from groundnli.judging.scoring import Scoring
from groundnli.judging.signals import NEGATED, UNRELATED, YES_MARGIN
from groundnli.judging.weighing import Weighing

log = logging.getLogger(__name__)

# Their labels are inherited, and so noisier. On dev, more weight than this cost over a point
# with a pair's own premise.
_OTHER_CAPTION_WEIGHT = 0.25

_PARTS = TypeAdapter(list[PartReading])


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
        demands = replace(demands, longest_premise=self.scoring.longest_premise)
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
        read = self._read([*examples, *(replace(e, origin=None) for e in made_up)])
        heads = self._fit_heads(read, swapped)
        if not heads:
            datasets[0].refuse_if_empty(len(read), self.skipped)
            raise too_few
        fitted_on = " + ".join(f"{data.file.path.name}|{data.signature}" for data in datasets)
        calibration = Calibration.of(self.scoring, heads, fitted_on)
        return calibration, self._threshold(heads, [row for row in read if row.example.origin])

    def _fit_heads(self, read: Sequence[Read], swapped: Sequence[Example]) -> dict[Use, Head]:
        lessons = self._lessons(read)
        pairs = [
            ScoredPair(x.scores, x.label, self.false_weight if x.origin and x.label is False else 1)
            for x in lessons
        ]
        # A negated claim's photo scores are those of its positive form, whose label is not known.
        heads = self._fit("image", [pair for pair in pairs if not pair.scores.get(NEGATED)])
        heads |= self._fit("premise", list(map(_without_snli_convention, pairs)))
        if len(heads) < 2:
            return heads
        both = {
            (x.origin, x.start): with_evidence(x.scores, heads["image"].probabilities(x.scores))
            for x in lessons
            if x.origin and x.has_premise and YES_MARGIN in x.scores
        }
        own = [
            ScoredPair(both[key], x.label) for x in lessons if (key := (x.origin, x.start)) in both
        ]
        origins = {origin for origin, _ in both}
        other = [
            ScoredPair(both[key] | x.scores, x.label, _OTHER_CAPTION_WEIGHT)
            for x in self._lessons(self._read([e for e in swapped if e.origin in origins]))
            if (key := (x.origin, x.start)) in both
        ]
        return heads | self._fit("both", own + other)

    def _lessons(self, read: Sequence[Read]) -> list[Lesson]:
        before = Weighing(self.scoring, self._head_before)
        return [lesson for row in read for lesson in lessons_of(row, before)]

    def _head_before(self, use: Use) -> Head:
        shipped = shipped_for(self.scoring).get(use)
        return shipped.heads[use] if shipped else unfitted_head(use, self.scoring.signals)

    def _fit(self, use: Use, pairs: Sequence[ScoredPair]) -> dict[Use, Head]:
        start = unfitted_head(use, self.scoring.signals)
        pairs = [pair for pair in pairs if pair.scores.keys() >= start.weights["neutral"].keys()]
        labels = [pair.label for pair in pairs]
        # The file may have all three labels, and only facts that no photo shows for its neutrals.
        if not fitting.has_true_and_false(labels):
            return {}
        if not fitting.has_all_three(labels):
            start = self._head_before(use)
        return {use: fitting.fit_head(start, pairs)}

    def _with_other_captions(self, examples: Sequence[Example]) -> list[Example]:
        """A pair's own premise settles its label, so a fusion fitted on those ignores the photo."""
        with_both = [example for example in examples if example.sources == BOTH]
        captions = read_captions(self.captions) if self.captions else {}
        swapped = [
            replace(e, image=None) for e in with_other_captions(with_both, captions, self.seed)
        ]
        if with_both and not swapped and self.scoring.trust == "premise":
            log.warning(
                "No pair has another caption of its photo (see %s), so the verdict from "
                "both sources may learn to ignore the photo.",
                option("captions"),
            )
        return swapped

    def _read(self, examples: Sequence[Example]) -> list[Read]:
        records = self.passes.run(self._records, self.scoring.signature, examples, "Scoring")
        read = []
        for example, record in zip(examples, records, strict=True):
            if "error" in record:
                self.skipped.add("failed", example, record["error"])
            else:
                read.append(Read(example, _PARTS.validate_python(record["parts"])))
        return read

    def _records(self, examples: Sequence[Example]) -> Iterator[Record]:
        for parts in read_claims(self.scoring, examples):
            if isinstance(parts, GroundnliError):
                yield {"error": str(parts)}
            elif not all(part.is_measured for part in parts):
                yield {"error": "the model gave no log-probabilities, so there is nothing to fit"}
            else:
                yield {"parts": _PARTS.dump_python(parts)}

    def _threshold(self, heads: dict[Use, Head], read: Sequence[Read]) -> dict[str, float]:
        weighing = Weighing(
            self.scoring, lambda use: heads.get(use) or self._head_before(use), "both" in heads
        )
        rows = [row for row in read if row.example.sources <= heads.keys()]
        support, labels = (
            [weighing.verdict(*row).support for row in rows],
            [row.example.label for row in rows],
        )
        return (
            fitting.propose_threshold(support, labels) if fitting.has_true_and_false(labels) else {}
        )


def _without_snli_convention(pair: ScoredPair) -> ScoredPair:
    """SNLI calls an unrelated claim a contradiction. All that this teaches is that it is false."""
    is_convention = pair.label == "contradiction" and pair.scores.get(UNRELATED)
    return pair._replace(label=False) if is_convention else pair
