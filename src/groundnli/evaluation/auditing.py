"""Showing a judge the wrong photo and the wrong premise."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from more_itertools import flatten, sliced

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example
from groundnli.core.judges import Judge
from groundnli.core.validation import Requirements
from groundnli.core.verdicts import Verdict
from groundnli.evaluation import foils
from groundnli.evaluation.evaluating import System, signature_of
from groundnli.evaluation.predictions import predicted_verdicts
from groundnli.evaluation.statistics.audit import audit_figures
from groundnli.evaluation.statistics.metrics import classes_of
from groundnli.features.extractors import DEFAULT_BACKBONE, BackboneExtractor
from groundnli.formats.photos import blank_photo, photo_problem
from groundnli.formats.writing import check_format, write_examples
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all, without_failures
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.runtime.files import file_hash, prepare_output, replacing

Trials = dict[str, list[Example]]
"""The same examples in each condition. "true" comes first."""

_EMPTY_PREMISE = "."
"""For a model that cannot run without one."""
_OUTSIDE_MODEL = Requirements(BOTH, BOTH - {"premise"})


@dataclass(frozen=True)
class AuditResult:
    figures: dict[str, Any]
    verdicts: dict[str, list[Verdict]]
    skipped: Skipped


@dataclass(frozen=True)
class Audit:
    data: Dataset
    listed_foils: Path | None = None
    backbone: str | None = None
    device: str | None = None
    seed: int = 0

    def run(self, system: System, passes: Passes | None = None) -> AuditResult:
        requirements = _OUTSIDE_MODEL
        if isinstance(system, Judge):
            requirements = replace(
                Requirements.of(system), needs=system.needs | (system.sources & {"image"})
            )
        trials, skipped = self.trials(requirements)
        every = _flat(trials)
        if isinstance(system, Judge):
            judged = judge_all(system, list(flatten(trials.values())), "Auditing", passes)
        else:
            answers = predicted_verdicts(system, every, every, self.data.file.labels)
            asked = flatten(trials.values())
            judged = [replace(v, example=e) for v, e in zip(answers, asked, strict=True)]
        runs = without_failures(list(sliced(judged, len(trials["true"]))), skipped)
        self.data.refuse_if_empty(len(runs[0]), skipped)
        verdicts = dict(zip(trials, runs, strict=True))
        figures = audit_figures(
            verdicts, reads_photos="image" in requirements.sources, seed=self.seed
        )
        chosen_by = (
            file_hash(self.listed_foils) if self.listed_foils else self.backbone or DEFAULT_BACKBONE
        )
        signature = (
            f"{signature_of(system)}|{self.data.signature}|foils:{chosen_by}|seed:{self.seed}"
        )
        return AuditResult(
            figures | skipped.figures() | {"signature": signature}, verdicts, skipped
        )

    def write_trials(self, path: Path, *, force: bool) -> tuple[int, Skipped]:
        """A table of every trial, for a model outside Python to judge."""
        check_format(path)
        prepare_output(path, overwrite=force)
        trials, skipped = self.trials(_OUTSIDE_MODEL)
        blank = blank_beside(path)
        with replacing(blank) as draft:
            draft.write_bytes(blank_photo())
        rows = [
            replace(trial, image_name=str(Path(photo).absolute()))
            for trial in _flat(trials)
            for photo in [trial.image if isinstance(trial.image, Path) else blank]
        ]
        write_examples(path, rows)
        return len(rows), skipped

    def trials(self, requirements: Requirements) -> tuple[Trials, Skipped]:
        examples, skipped = self.data.usable(requirements)
        classes_of(examples)
        listed = {}
        if self.listed_foils and "image" in requirements.sources:
            listed = self._listed(self.listed_foils, examples, skipped)
            examples = [example for example in examples if example.photo_key in listed]
            self.data.refuse_if_empty(len(examples), skipped)
        trials = {"true": examples}
        if "image" in requirements.sources:
            donors = self.donors(examples) | ({"least_similar": listed} if listed else {})
            trials |= {kind: foils.with_photos(examples, donors[kind]) for kind in donors}
            blank = blank_photo()
            trials["blank"] = [replace(e, image=blank, image_name="blank") for e in examples]
        if "premise" in requirements.sources and any(example.premise for example in examples):
            can_do_without = "image" in requirements.sources and "premise" not in requirements.needs
            nothing = None if can_do_without else _EMPTY_PREMISE
            trials["no_premise"] = [replace(example, premise=nothing) for example in examples]
            if swapped := foils.with_swapped_premises(examples, self.seed):
                trials["swapped_premise"] = swapped
        return trials, skipped

    def donors(self, examples: Sequence[Example]) -> dict[str, Mapping[Hashable, Example]]:
        """For each kind of foil and each photo, an example that has the foil."""
        owners = list({example.photo_key: example for example in examples}.values())
        if len(owners) < 2:
            return {}
        vectors = []
        for features in BackboneExtractor(self.backbone or DEFAULT_BACKBONE, self.device).features(
            owners, keep=True
        ):
            if isinstance(features, GroundnliError):
                raise features
            vectors.append(features["pooled"])
        return {
            kind: {owner.photo_key: owners[n] for owner, n in zip(owners, places, strict=True)}
            for kind, places in foils.choose_foils(vectors, self.seed).items()
        }

    def _listed(
        self, path: Path, examples: Sequence[Example], skipped: Skipped
    ) -> dict[Hashable, Example]:
        names, donors = foils.read_foils(path), {}
        for example in examples:
            name = names.get(example.photo_name or "")
            photo = self.data.file.photo_folder / (name or "")
            problem = photo_problem(photo) if name else f"{path} lists no foil for its photo"
            if problem:
                skipped.add("no_photo", example, problem)
            else:
                donors[example.photo_key] = replace(example, image=photo, image_name=name)
        return donors


def _flat(trials: Trials) -> list[Example]:
    """The trials as rows of one table, each with an id of its own."""
    return [
        replace(
            example,
            id=f"{condition}-{number}",
            origin=f"trial {condition}-{number}",
            extra={"condition": condition, "source_id": example.id},
        )
        for condition, examples in trials.items()
        for number, example in enumerate(examples, 1)
    ]


def blank_beside(trials: Path) -> Path:
    """Where the blank photo of a table of trials is written."""
    return trials.parent / f"{trials.stem}-blank.png"
