"""Loading a judge by name."""

import pkgutil
import re
import sys
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import get_args

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Use
from groundnli.core.judges import Judge
from groundnli.core.screening import ScreenedJudge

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

    @property
    def title(self) -> str:
        return "the default judge" if self.name == DEFAULT_JUDGE else self.name

    def load(self) -> ScreenedJudge:
        if self.use is not None and self.use not in get_args(Use):
            raise GroundnliError(f'use="{self.use}" is not one of {", ".join(get_args(Use))}.')
        return ScreenedJudge(self._unscreened(), self.use, self.name)

    def _unscreened(self) -> Judge:
        if self.name == DEFAULT_JUDGE:
            from groundnli.pretrained.judge import PretrainedJudge
            from groundnli.pretrained.scoring import Scoring

            scoring = Scoring(self.vision_model, self.text_model, self.device)
            return PretrainedJudge(scoring, self.calibration)
        if self.calibration or self.vision_model or self.text_model:
            raise GroundnliError(
                "--calibration, --vision-model and --text-model are for the default judge only."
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
    ).load()
