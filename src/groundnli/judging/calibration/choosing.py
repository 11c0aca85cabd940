"""Choosing the heads for a scoring: the user's, the shipped ones, or failing those, unfitted."""

import logging
from functools import cached_property
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Use, sources_of
from groundnli.core.spelling import option
from groundnli.judging.calibration.heads import Head, unfitted_head
from groundnli.judging.calibration.stored import Calibration, shipped_for
from groundnli.judging.scoring import Scoring
from groundnli.runtime.files import text_hash

log = logging.getLogger(__name__)

_CLAIMS_ABOUT: dict[Use, str] = {"image": "a photo", "premise": "a premise", "both": "both sources"}


class Heads:
    """A head's doubts are told once, when it is first used."""

    def __init__(self, scoring: Scoring, path: Path | None = None) -> None:
        self._scoring, self._path = scoring, path
        self._owners = shipped_for(scoring)
        self._own = path and Calibration.load(path)
        if self._own:
            self._refuse_if_unfit(self._own)
            self._owners |= dict.fromkeys(self._own.heads, self._own)
        self.own = set(self._own.heads if self._own else ())
        self.fitted = {use: owner.heads[use] for use, owner in self._owners.items()}
        self._in_use: dict[Use, Head] = {}
        self._told: set[str] = set()

    @cached_property
    def digest(self) -> str:
        return text_hash(repr(sorted(self.fitted.items())))

    def __getitem__(self, use: Use) -> Head:
        if use not in self._in_use:
            for doubt in set(self._doubts(use)) - self._told:
                log.warning("%s", doubt)
                self._told.add(doubt)
            self._in_use[use] = self.fitted.get(use) or unfitted_head(use, self._scoring.signals)
        return self._in_use[use]

    def _doubts(self, use: Use) -> list[str]:
        models, roles = self._scoring.models, self._scoring.roles(sorted(sources_of(use)))
        if use not in self.fitted:
            names = " with ".join(dict.fromkeys(models.names[role] for role in roles))
            return [
                f"There is no calibration for {names} on {_CLAIMS_ABOUT[use]}, so these "
                "probabilities are rough. Fit one with `groundnli calibrate`."
            ]
        owner, doubts = self._owners[use], []
        name = self._path if owner is self._own else "The shipped calibration"
        for role in filter(owner.models.__contains__, roles):
            then, now = owner.models[role], models.identity(role)
            if then.revision is None:
                doubts.append(f"{name} does not say which revision of its models it was fitted on.")
            elif then.revision != now.revision:
                doubts.append(
                    f"{name} was fitted on other weights of {now.model} ({then.revision[:7]}, "
                    f"not {str(now.revision)[:7]}), so its probabilities may be off."
                )
            elif then.arithmetic not in (None, now.arithmetic):
                doubts.append(
                    f"{name} was fitted in {then.arithmetic} arithmetic, not {now.arithmetic}, "
                    "so its probabilities differ a little."
                )
        return doubts

    def _refuse_if_unfit(self, own: Calibration) -> None:
        if own.preset not in (None, self._scoring.preset):
            raise GroundnliError(
                f"{self._path} is a calibration for the preset {own.preset}. "
                f"Leave out {option('preset')}, or calibrate again."
            )
        if self._scoring.whole and not own.whole:
            raise GroundnliError(
                f"{self._path} is a calibration for parts. "
                f"Leave out {option('whole')}, or calibrate again with it."
            )
        for role in own.other_models(self._scoring, frozenset(own.signals)):
            naming = option("vision_model" if role == "image" else "text_model")
            raise GroundnliError(
                f"{self._path} is a calibration for {own.models[role].model}, not for "
                f"{self._scoring.models.names[role]}. Name its model with {naming}, "
                "or calibrate again."
            )
