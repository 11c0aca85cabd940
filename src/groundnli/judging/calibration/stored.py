"""A calibration file: heads, and the signals and models that they were fitted on."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError, model_validator

from groundnli.backends.protocols import Identity
from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Source, Use, sources_of
from groundnli.core.labels import LABELS
from groundnli.judging.calibration.heads import Head, inputs_of
from groundnli.judging.scoring import Scoring, is_known
from groundnli.judging.signals import EVIDENCE, NUMBERED, Preset, Role, Trust, roles_of
from groundnli.runtime.files import write_text
from groundnli.runtime.hub import model_identity


class Calibration(BaseModel):
    format: Literal[2] = 2
    fitted_on: str
    preset: Preset | None
    """None if it reads only the premise, and so goes with any."""
    whole: bool = True
    trust: Trust = "premise"
    """Where a file lacks these two, it is from before claims were cut."""
    signals: dict[Source, dict[str, int]]
    models: dict[Role, Identity]
    heads: dict[Use, Head]

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and "scorers" in stored and stored.get("format", 1) == 1:
            return stored | _Format1.model_validate(stored).as_format_2()
        return stored

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for source, signals in self.signals.items():
            for name in (name for name in signals if not is_known(name, signals[name])):
                raise ValueError(f"it reads {name}, version {signals[name]}; upgrade groundnli")
            if not self.models.keys() >= set(roles_of(source, signals)):
                raise ValueError(f"it does not name its model for the {source}")
        for use, head in self.heads.items():
            if not set(head.weights) == set(head.bias) == set(LABELS):
                raise ValueError(f'the head "{use}" lacks a label')
            if not sources_of(use) <= self.signals.keys():
                raise ValueError(f'the head "{use}" does not name its signals')
            read = {name for weights in head.weights.values() for name in weights}
            for name in read.difference(inputs_of(use, self.signals)):
                raise ValueError(f'the head "{use}" reads the unknown score "{name}"')
        return self

    @classmethod
    def of(cls, scoring: Scoring, heads: Mapping[Use, Head], fitted_on: str) -> Self:
        sources = [source for source in scoring.signals if source in heads]
        return cls(
            fitted_on=fitted_on,
            preset=scoring.preset if "image" in heads else None,
            whole=scoring.whole,
            trust=scoring.trust,
            signals={source: dict(scoring.signals[source]) for source in sources},
            models={role: scoring.models.identity(role) for role in scoring.roles(sources)},
            heads=dict(heads),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise GroundnliError(f"The calibration {path}: {error.strerror}.") from None
        except ValidationError as error:
            raise GroundnliError(
                f"{path} is not a calibration that this version reads ({first_line(error)})."
            ) from None

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=2) + "\n")

    def other_models(self, scoring: Scoring, sources: frozenset[Source]) -> list[Role]:
        """The roles in which it was fitted on another model than `scoring` has."""
        roles = (role for s in sorted(sources) for role in roles_of(s, self.signals[s]))
        names = scoring.models.names
        return [role for role in roles if self.models[role].model != model_identity(names[role])]

    def heads_for(self, scoring: Scoring) -> dict[Use, Head]:
        """The heads that were fitted on these very signals and models."""

        def fits(use: Use, head: Head) -> bool:
            sources = sources_of(use)
            # It reads only what the photo's own head says, which any signals can feed.
            if EVIDENCE[0] in head.weights["neutral"] and not scoring.whole:
                sources = sources_of("premise")
            same = all(self.signals[source] == scoring.signals[source] for source in sources)
            return same and not self.other_models(scoring, sources)

        return {use: head for use, head in self.heads.items() if fits(use, head)}


def shipped_for(scoring: Scoring) -> dict[Use, Calibration]:
    """The shipped calibration that has each head: the preset's own, if it has one."""
    own_last = sorted(_shipped(), key=lambda calibration: calibration.preset == scoring.preset)
    return {use: owner for owner in own_last for use in owner.heads_for(scoring)}


@cache
def _shipped() -> list[Calibration]:
    return list(map(Calibration.load, sorted(Path(__file__).with_name("shipped").glob("*.json"))))


class _Scorer(BaseModel):
    model: str
    version: int


class _Format1(BaseModel):
    """It had a number for each list of signals, and did not record the weights' revision."""

    scorers: dict[Source, _Scorer]

    def as_format_2(self) -> dict[str, Any]:
        signals = {}
        models: dict[Role, dict[str, str]] = {}
        for source, scorer in self.scorers.items():
            if scorer.version not in NUMBERED[source]:
                raise ValueError(f"it is for the unknown scorer version {scorer.version}")
            signals[source] = NUMBERED[source][scorer.version]
            roles = roles_of(source, signals[source])
            names = scorer.model.split(" with ", len(roles) - 1)
            models |= {role: {"model": name} for role, name in zip(roles, names, strict=False)}
        presets = {1: "fast", 2: "balanced", 3: "accurate"}
        preset = presets[self.scorers["image"].version] if "image" in signals else None
        return {"format": 2, "preset": preset, "signals": signals, "models": models}
