"""Choosing each model of a calibration: the user's, else a shipped one, else an unfitted one."""

from collections.abc import Set
from functools import cached_property
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import SOURCE_NAMES, Source, Use
from groundnli.core.messages import option
from groundnli.judging.calibration.models import UNFITTED, Calibration
from groundnli.judging.calibration.stored import shipped_calibrations
from groundnli.judging.config import JudgeConfig
from groundnli.runtime.files import text_hash
from groundnli.runtime.hub import model_identity


class ChosenCalibration:
    """`own` is the user's calibration, and `path` its name in messages."""

    def __init__(
        self, config: JudgeConfig, own: Calibration | None = None, path: Path | None = None
    ) -> None:
        self._config, self._own, self._path = config, own, path
        self._names = {s: model_identity(name) for s, name in config.backends.names.items()}
        if own:
            self._refuse_if_unfit(own)
        shipped = shipped_calibrations()
        preferred = [*(["snli"] if config.trust == "premise" else []), config.preset, *shipped]
        self._candidates = [*filter(None, [own]), *(shipped[name] for name in preferred)]
        self._origins = {use: self._origin(use) for use in UNFITTED.facts}
        self.calibration = Calibration(
            trust=config.trust,
            facts={use: origin.facts[use] for use, origin in self._origins.items()},
            claim=(own or shipped[config.preset]).claim,
        )
        self._warnings: dict[Source, str | None] = {}

    @cached_property
    def signature(self) -> str:
        """An upgrade may change the first part. Only the user changes the second."""
        own = f"|calibration:{text_hash(self._own.model_dump_json())}" if self._own else ""
        return f"shipped:{text_hash(self.calibration.model_dump_json())[:8]}{own}"

    def warnings(self, sources: Set[Source]) -> list[str | None]:
        for source in sources - self._warnings.keys():
            self._warnings[source] = self._warning(source)
        return [self._warnings[source] for source in sorted(sources)]

    def _origin(self, use: Use) -> Calibration:
        for candidate in (own for own in self._candidates if use in own.facts):
            # The model for both sources reads only probabilities, so it suits any models.
            suits = use == "both" or not candidate.other_models(self._names, use)
            if suits and (use != "image" or bool(candidate.adapter) == bool(self._config.adapter)):
                return candidate
        return UNFITTED

    def _warning(self, source: Source) -> str | None:
        origin, backends = self._origins[source], self._config.backends
        if origin is UNFITTED:
            return (
                f"There is no calibration for {backends.names[source]} on a "
                f"{SOURCE_NAMES[source]}, so these probabilities are rough. "
                "Fit one with `groundnli calibrate`."
            )
        name = self._path if origin is self._own else "The shipped calibration"
        then, now = origin.models.get(source), backends.identity(source)
        if then is None or then.revision is None:
            return f"{name} does not say which revision of its models it was fitted on."
        if then.revision != now.revision:
            return (
                f"{name} was fitted on other weights of {now.model} ({then.revision[:7]}, "
                f"not {str(now.revision)[:7]}), so its probabilities may be off."
            )
        adapter = self._config.adapter
        if source == "image" and adapter and origin.adapter != adapter.digest:
            return f"{name} was fitted on another adapter, so its probabilities may be off."
        if origin is self._own and then.dtype not in (None, now.dtype):
            return (
                f"{name} was fitted in {then.dtype} arithmetic, not {now.dtype}, "
                "so its probabilities differ a little."
            )
        return None

    def _refuse_if_unfit(self, own: Calibration) -> None:
        if own.preset not in (None, self._config.preset):
            raise GroundnliError(
                f"{self._path} is a calibration for the preset {own.preset}. "
                f"Leave out {option('preset')}, or calibrate again."
            )
        for source in own.other_models(self._names, "both"):
            naming = option("vision_model" if source == "image" else "text_model")
            raise GroundnliError(
                f"{self._path} is a calibration for {own.models[source].model}, not for "
                f"{self._config.backends.names[source]}. Name its model with {naming}, "
                "or calibrate again."
            )
