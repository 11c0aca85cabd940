"""Options that come in groups. A command takes a group as one parameter."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Any

from more_itertools import partition

from groundnli.cli import options
from groundnli.cli.options import UsageError
from groundnli.formats.examples import FIELDS, ExampleFile
from groundnli.formats.nesting import BETWEEN_COLUMNS
from groundnli.jobs.datasets import Dataset
from groundnli.loading import DEFAULT_CONCURRENCY, DEFAULT_JUDGE, JudgeSpec


@dataclass(frozen=True)
class InputOptions:
    images: options.Images = None
    columns: options.Columns = None
    encoding: options.Encoding = "utf-8"
    labels: options.Labels = None
    caption_per_line: options.CaptionPerLine = False

    def file(self, path: Path) -> ExampleFile:
        others, claims = partition(lambda own: own.lower().startswith("claim="), self.columns or [])
        chosen = {k.lower(): v for k, v in options.assignments("--column", list(others)).items()}
        if names := dict.fromkeys(own.partition("=")[2] for own in claims):
            chosen["claim"] = BETWEEN_COLUMNS.join(names)
        for field in chosen.keys() - FIELDS.keys():
            raise UsageError(f'--column: "{field}" is not one of {", ".join(FIELDS)}.')
        labels = tuple(self.labels.split(",")) if self.labels else ()
        return ExampleFile(path, self.images, chosen, self.encoding, labels, self.caption_per_line)


@dataclass(frozen=True)
class Rows(InputOptions):
    limit: options.Limit = None
    require_image: options.RequireImage = False

    def dataset(self, path: Path, subset: Path | None = None) -> Dataset:
        return Dataset(self.file(path), subset, self.require_image, self.limit)


@dataclass(frozen=True)
class JudgeOptions:
    """The default judge's settings, but for its calibration."""

    use: options.Use = None
    preset: options.Preset = None
    whole: options.Whole = False
    trust: options.Trust = None
    vision_model: options.VisionModel = None
    text_model: options.TextModel = None
    endpoint: options.Endpoint = None
    concurrency: options.Concurrency = DEFAULT_CONCURRENCY
    device: options.Device = None
    precision: options.Precision = "auto"

    def spec(self) -> JudgeSpec:
        settings = dict(vars(self))
        return JudgeSpec(settings.pop("judge_name", DEFAULT_JUDGE), **settings)


@dataclass(frozen=True)
class DefaultJudging(JudgeOptions):
    calibration: options.Calibration = None


@dataclass(frozen=True)
class Judging(DefaultJudging):
    judge_name: options.JudgeName = DEFAULT_JUDGE


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer one option for each field of a parameter that is a dataclass."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)
    }

    @wraps(command)
    def grouped(**given: Any) -> None:
        made = {
            name: group(**{field.name: given.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**given, **made)

    flat = [
        part.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for part in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
        )
    ]
    grouped.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    grouped.__annotations__ = {part.name: part.annotation for part in flat}
    return grouped
