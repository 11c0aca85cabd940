"""A judge or a generator by its name."""

import glob
import pkgutil
import re
import sys
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from groundnli.backends.protocols import SERVED, Precision
from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Source, Use
from groundnli.core.generators import Decoding, Generator
from groundnli.core.judges import Judge
from groundnli.core.limits import MAX_CONCURRENCY
from groundnli.core.messages import option
from groundnli.core.validation import ValidatingJudge
from groundnli.generation.verifying import VerifiedGenerator
from groundnli.judging.backends import (
    BASE_TEXT_MODEL,
    DEFAULT_VISION_MODEL,
    LARGE_TEXT_MODEL,
    SNLI_TEXT_MODEL,
    Backends,
    Endpoint,
)
from groundnli.judging.config import DEFAULT_PRESET, JudgeConfig, Preset, Trust
from groundnli.judging.sentences import SentenceJudge

if TYPE_CHECKING:
    from groundnli.backends.adapter import Adapter
    from groundnli.judging.calibration.choosing import ChosenCalibration
    from groundnli.judging.calibration.models import Calibration
    from groundnli.judging.calibration.tuned import Tuned

DEFAULT_JUDGE = "default"
DEFAULT_CONCURRENCY = 4
_DEFAULT_JUDGES_OWN = (
    "preset",
    "calibration",
    "vision_model",
    "text_model",
    "precision",
    "trust",
    "endpoint",
)


@dataclass(frozen=True)
class JudgeSpec:
    """A name and settings: all that another process needs to build the same judge."""

    name: str = DEFAULT_JUDGE
    use: Use | None = None
    calibration: Path | None = None
    vision_model: str | None = None
    text_model: str | None = None
    device: str | None = None
    preset: Preset | None = None
    precision: Precision = "auto"
    whole: bool = False
    trust: Trust | None = None
    endpoint: str | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    sentences: bool = False
    backends: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)
    """The loaded back ends. A copy with other settings shares them."""

    @cached_property
    def config(self) -> JudgeConfig:
        """The default judge's settings. A calibration brings those that it was fitted with."""
        own = self._own_calibration
        preset = self.preset or (own and own.preset) or DEFAULT_PRESET
        trust = self.trust or (own.trust if own else "either")
        vision = self.vision_model or DEFAULT_VISION_MODEL
        if self.vision_model and self.endpoint:
            vision = SERVED + vision.removeprefix(SERVED)
        names: dict[Source, str] = {"image": vision, "premise": self._text_model(preset, trust)}
        backends = Backends(names, self.device, self.precision, self.backends, self._endpoint())
        return JudgeConfig(
            backends, preset, self.whole or bool(own and own.whole), trust, self._adapter(vision)
        )

    def chosen_calibration(self) -> "ChosenCalibration":
        from groundnli.judging.calibration.choosing import ChosenCalibration

        return ChosenCalibration(self.config, self._own_calibration, self.calibration)

    @cached_property
    def _own_calibration(self) -> "Calibration | None":
        from groundnli.judging.calibration.stored import load_calibration

        if self._tuned:
            return self._tuned.calibration
        return load_calibration(self.calibration) if self.calibration else None

    @cached_property
    def _tuned(self) -> "Tuned | None":
        from groundnli.judging.calibration.tuned import Tuned

        is_folder = self.calibration and self.calibration.is_dir()
        return Tuned.load(self.calibration) if self.calibration and is_folder else None

    def _adapter(self, vision_model: str) -> "Adapter | None":
        """A calibration that was fitted on the untouched model goes on reading that."""
        from groundnli.judging.calibration.stored import shipped_adapter

        own = self._own_calibration
        if self._tuned:
            return self._tuned.adapter
        if vision_model != DEFAULT_VISION_MODEL or (
            own and "image" in own.facts and not own.adapter
        ):
            return None
        return shipped_adapter()

    def _text_model(self, preset: Preset, trust: Trust) -> str:
        if self.text_model:
            return self.text_model
        # A calibration may choose among our text models. It cannot cause another download.
        fitted = self._own_calibration and self._own_calibration.models.get("premise")
        if fitted and fitted.model in (BASE_TEXT_MODEL, LARGE_TEXT_MODEL, SNLI_TEXT_MODEL):
            return fitted.model
        if trust == "premise":
            return SNLI_TEXT_MODEL
        return LARGE_TEXT_MODEL if preset == "accurate" else BASE_TEXT_MODEL

    @property
    def _serves_text(self) -> bool:
        return (self.text_model or "").startswith(SERVED)

    def _endpoint(self) -> Endpoint | None:
        if not self.endpoint:
            if self._serves_text or (self.vision_model or "").startswith(SERVED):
                raise GroundnliError(f'A model named "{SERVED}\u2026" needs {option("endpoint")}.')
            return None
        if not (self.vision_model or self._serves_text):
            raise GroundnliError(
                f"{option('endpoint')} needs the name of its model: "
                f"{option('vision_model', 'NAME')} or {option('text_model', SERVED + 'NAME')}."
            )
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise GroundnliError(f"{option('concurrency')} must be from 1 to {MAX_CONCURRENCY}.")
        return Endpoint(self.endpoint, self.concurrency)

    def for_snli(self) -> "JudgeSpec":
        """With SNLI's conventions, unless the user chose others: whole, trusting the premise."""
        if self.name != DEFAULT_JUDGE or self.calibration:
            return self
        return replace(self, whole=True, trust=self.trust or "premise")

    @property
    def title(self) -> str:
        if self.name != DEFAULT_JUDGE:
            return self.name
        return (
            " with ".join(filter(None, (self.vision_model, self.text_model))) or "the default judge"
        )

    def load(self) -> Judge:
        kinds = {"use": Use, "preset": Preset, "precision": Precision, "trust": Trust}
        for name, kind in kinds.items():
            if (value := getattr(self, name)) is not None and value not in get_args(kind):
                raise GroundnliError(f'{name}="{value}" is not one of {", ".join(get_args(kind))}.')
        judge = ValidatingJudge(self._unvalidated(), self.use, self.name)
        return SentenceJudge(judge) if self.sentences else judge

    def _unvalidated(self) -> Judge:
        if self.name == DEFAULT_JUDGE:
            from groundnli.judging.pipeline import PretrainedJudge

            return PretrainedJudge(self.config, self.chosen_calibration())
        for name in _DEFAULT_JUDGES_OWN:
            if getattr(self, name) != getattr(JudgeSpec, name):
                raise GroundnliError(f"Options such as {option(name)} need the default judge.")
        from groundnli.trained.runs.folder import RunFolder

        if (folder := RunFolder(Path(self.name))).exists():
            from groundnli.trained.runs.judge import RunJudge

            return RunJudge(folder, self.device)
        if re.fullmatch(r"[\w.]+:[\w.]+", self.name):
            return _plug_in(self.name)
        raise GroundnliError(
            f'There is no judge "{self.name}". Name "{DEFAULT_JUDGE}", a trained run\'s folder, '
            "or your own as package.module:factory."
        )


def _plug_in(name: str) -> Judge:
    if "" not in sys.path:
        sys.path.append("")  # A user's module is most often in the working directory.
    try:
        judge = pkgutil.resolve_name(name)()
    except Exception as error:  # Whatever the user's code raises.
        raise GroundnliError(
            f"The judge {name} cannot be loaded: {type(error).__name__}: {first_line(error)}"
        ) from error
    if not isinstance(judge, Judge):
        raise GroundnliError(f"{name} gave a {type(judge).__name__}, not a groundnli.Judge.")
    return judge


def load_judge(
    name: str | PathLike[str] = DEFAULT_JUDGE,
    *,
    use: Use | None = None,
    preset: Preset | None = None,
    calibration: str | PathLike[str] | None = None,
    vision_model: str | PathLike[str] | None = None,
    text_model: str | PathLike[str] | None = None,
    device: str | None = None,
    precision: Precision = "auto",
    whole: bool = False,
    trust: Trust | None = None,
    endpoint: str | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
) -> Judge:
    """The pretrained judge, whose models load when a claim first needs them, or a trained run.

    >>> load_judge(use="image").check("A dog runs.", image="dog.jpg").probabilities
    {'entailment': 0.71, 'neutral': 0.24, 'contradiction': 0.05}
    """
    return JudgeSpec(
        fspath(name),
        use,
        None if calibration is None else Path(calibration),
        None if vision_model is None else fspath(vision_model),
        None if text_model is None else fspath(text_model),
        device,
        preset,
        precision,
        whole,
        trust,
        endpoint,
        concurrency,
    ).load()


def load_side(side: str, spec: JudgeSpec) -> dict[str, Judge | Path]:
    """The systems that a list with commas, or a pattern with a star, names."""
    names = []
    for part in [side] if Path(side).exists() else filter(None, map(str.strip, side.split(","))):
        is_pattern = glob.has_magic(part) and not Path(part).exists()
        names += sorted(glob.glob(part)) if is_pattern else [part]  # noqa: PTH207 (it may be absolute)
    if not names:
        raise GroundnliError(f'"{side}" matches no run and no file.')
    return {name: load_system(name, spec) for name in names}


def load_system(name: str, spec: JudgeSpec) -> Judge | Path:
    if Path(name).is_file():
        return Path(name)
    if name == DEFAULT_JUDGE:
        return spec.load()
    if Path(name).suffix in (".csv", ".tsv", ".jsonl", ".json", ".txt") and not Path(name).exists():
        raise GroundnliError(f"{name}: no such file.")
    return JudgeSpec(name, spec.use, device=spec.device).load()


def build_generator(
    name: str | None, spec: JudgeSpec, decoding: Decoding, *, verify: bool = True, rate: bool = True
) -> VerifiedGenerator:
    """With `rate`, the judge of `spec` gives each sentence its probabilities."""
    generator: Generator
    # A false detail in a photo is found only by parts, but a premise takes SNLI's conventions.
    by_parts, spec = spec, spec.for_snli()
    if name in (None, DEFAULT_JUDGE):
        from groundnli.generation.generator import PretrainedGenerator

        generator = PretrainedGenerator(spec.config.backends, decoding.seed)
    else:
        from groundnli.trained.runs.folder import RunFolder

        if not (folder := RunFolder(Path(str(name)))).exists():
            raise GroundnliError(f'There is no generator "{name}". Name a trained run\'s folder.')
        from groundnli.trained.runs.generator import RunGenerator

        generator = RunGenerator(folder, decoding, spec.device)
    judge = spec.load() if rate else None
    photo_judge = by_parts.load() if rate and verify and by_parts != spec else None
    return VerifiedGenerator(generator, judge, verify=verify, use=spec.use, photo_judge=photo_judge)


def load_generator(
    name: str | PathLike[str] = DEFAULT_JUDGE,
    *,
    verify: bool = True,
    device: str | None = None,
    seed: int = 0,
) -> Generator:
    """The pretrained generator or a trained run, with the default judge to verify its sentences.

    >>> load_generator().generate(image="dog.jpg", label="contradiction", n=3)
    """
    return build_generator(
        fspath(name), JudgeSpec(device=device), Decoding(seed=seed), verify=verify
    )
