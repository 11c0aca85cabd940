"""Loading a judge by name."""

import pkgutil
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Use
from groundnli.core.generators import Decoding, Generator
from groundnli.core.judges import Judge
from groundnli.core.screening import ScreenedJudge
from groundnli.core.sentences import SentenceJudge
from groundnli.core.verifying import VerifiedGenerator
from groundnli.pretrained.scores import DEFAULT_PRESET, Preset

if TYPE_CHECKING:
    from groundnli.pretrained.scoring import Scoring

DEFAULT_JUDGE = "default"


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
    sentences: bool = False

    @cached_property
    def scoring(self) -> "Scoring":
        """The default judge's models. With no preset named, a calibration brings its own."""
        from groundnli.pretrained.calibration import Calibration
        from groundnli.pretrained.scoring import Scoring

        preset = self.preset or (
            Calibration.load(self.calibration).preset if self.calibration else None
        )
        return Scoring(self.vision_model, self.text_model, self.device, preset or DEFAULT_PRESET)

    @property
    def title(self) -> str:
        return "the default judge" if self.name == DEFAULT_JUDGE else self.name

    def load(self) -> Judge:
        for name, value, kind in (("use", self.use, Use), ("preset", self.preset, Preset)):
            if value is not None and value not in get_args(kind):
                raise GroundnliError(f'{name}="{value}" is not one of {", ".join(get_args(kind))}.')
        judge = ScreenedJudge(self._unscreened(), self.use, self.name)
        return SentenceJudge(judge) if self.sentences else judge

    def _unscreened(self) -> Judge:
        if self.name == DEFAULT_JUDGE:
            from groundnli.pretrained.judge import PretrainedJudge

            return PretrainedJudge(self.scoring, self.calibration)
        if self.calibration or self.vision_model or self.text_model or self.preset:
            raise GroundnliError(
                "--preset, --calibration, --vision-model and --text-model need the default judge."
            )
        from groundnli.training.runs import RunFolder

        if (folder := RunFolder(Path(self.name))).exists():
            from groundnli.training.judge import RunJudge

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
    ).load()


def build_generator(
    name: str | None, spec: JudgeSpec, decoding: Decoding, *, verify: bool = True, rate: bool = True
) -> VerifiedGenerator:
    """With `rate`, the judge of `spec` gives each sentence its probabilities."""
    generator: Generator
    if name in (None, DEFAULT_JUDGE):
        from groundnli.pretrained.generator import PretrainedGenerator

        generator = PretrainedGenerator(spec.scoring, decoding.seed)
    else:
        from groundnli.training.runs import RunFolder

        if not (folder := RunFolder(Path(str(name)))).exists():
            raise GroundnliError(f'There is no generator "{name}". Name a trained run\'s folder.')
        from groundnli.training.generator import RunGenerator

        generator = RunGenerator(folder, decoding, spec.device)
    return VerifiedGenerator(generator, spec.load() if rate else None, verify=verify, use=spec.use)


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
