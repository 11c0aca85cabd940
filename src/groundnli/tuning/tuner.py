"""From a user's rows to a tuned folder: train an adapter, calibrate it, and measure the gain."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import torch
from more_itertools import flatten
from pydantic import TypeAdapter

from groundnli.backends.adapter import Adapter, AdapterInfo
from groundnli.backends.loading import opening_model, read_json
from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.backends.smolvlm.config import Config, is_convertible
from groundnli.backends.smolvlm.processor import Processor
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.messages import option
from groundnli.curation.calibrating import Calibrator
from groundnli.evaluation.versus import versus
from groundnli.jobs.judging import judge_all, without_failures
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.judging.calibration.choosing import ChosenCalibration
from groundnli.judging.calibration.tuned import Tuned
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.prompts import QUESTION_LEAD
from groundnli.judging.pipeline import PretrainedJudge
from groundnli.runtime.files import cache_folder, locked, replacing, text_hash
from groundnli.runtime.hub import PROCESSOR
from groundnli.runtime.torch_devices import choose_device, limit_kernel_cache
from groundnli.tuning.claims import blind_auroc, claims_of
from groundnli.tuning.image_tokens import ImageTokenExtractor
from groundnli.tuning.network import Network
from groundnli.tuning.photos import Claim, TrainingPhoto, training_photos
from groundnli.tuning.training import train

log = logging.getLogger(__name__)

MIN_PHOTOS = 40
CALIBRATING_SHARE, MAX_CALIBRATING = 0.1, 40
MEASURING_SHARE, MAX_MEASURING = 0.15, 100
"""Of the photos, which are held out of training."""
SIDE_SHARE = 0.75
"""Of the model's own side. The tower then takes under half the time."""

_CLAIMS = TypeAdapter(list[list[Claim]])
_HELD_OUT_CLAIMS = 8
_HELD_OUT_KINDS = ("caption", "replaced", "swapped", "neighbour", "labelled")

Labelled = tuple[TrainingPhoto, list[Claim]]


@dataclass
class Tuner:
    config: JudgeConfig
    """The judge to start from."""
    passes: Passes
    epochs: int = 1
    seed: int = 0
    full_size_share: float = 0
    """Of the photos. The others are scaled down by `SIDE_SHARE`."""

    def tune(self, examples: Sequence[Example], signature: str) -> Tuned:
        """`signature` names the examples."""
        with self._workspace(signature) as folder:
            labelled = self._labelled(examples, folder)
            calibrating = min(MAX_CALIBRATING, round(CALIBRATING_SHARE * len(labelled)))
            held_out = calibrating + min(MAX_MEASURING, round(MEASURING_SHARE * len(labelled)))
            measuring, training = labelled[calibrating:held_out], labelled[held_out:]
            config = replace(self.config, adapter=self._train(training, folder))
            calibrator = Calibrator(config, self.passes)
            calibration, _ = calibrator.fit_examples(
                _as_examples(labelled[:calibrating]), signature
            )
            before = PretrainedJudge(self.config, ChosenCalibration(self.config))
            after = PretrainedJudge(config, ChosenCalibration(config, calibration))
            report = self._compare(before, after, _as_examples(measuring))
        trained = list(flatten(claims for _, claims in training))
        report |= {
            "blind": blind_auroc(trained, list(flatten(_held_out(own) for _, own in measuring))),
            "measured_photos": len(measuring),
            "trained_photos": len(training),
            "trained_claims": len(trained),
            "data": signature,
        }
        assert config.adapter is not None
        return Tuned(config.adapter, calibration, report)

    def train_on_all(self, examples: Sequence[Example], signature: str) -> Adapter:
        """For the shipped adapter, which is calibrated and measured on other data."""
        with self._workspace(f"{signature}|all") as folder:
            return self._train(self._labelled(examples, folder), folder)

    def _compare(self, before: Judge, after: Judge, examples: Sequence[Example]) -> dict[str, Any]:
        judges = {"Judging, after": after, "Judging, before": before}
        runs = [judge_all(judge, examples, title, self.passes) for title, judge in judges.items()]
        new, old = without_failures(runs, Skipped())
        figures = versus(new, old, self.seed)
        return {
            "before": figures["theirs"],
            "after": figures["ours"],
            "difference": figures["difference"],
            "interval": figures["interval"],
            "helped": figures["interval"][0] > 0,
            "measured_claims": len(new),
        }

    @cached_property
    def _model(self) -> SmolVLM:
        vision = self.config.backends.vision
        if isinstance(vision, SmolVLM):
            with opening_model(self.config.backends.names["image"], PROCESSOR) as folder:
                if is_convertible(read_json(folder / "config.json")):
                    return vision
        raise GroundnliError(
            "Only a local model of the SmolVLM family can be tuned. Leave out "
            f"{option('vision_model')}, or use `groundnli calibrate`."
        )

    @contextmanager
    def _workspace(self, signature: str) -> Iterator[Path]:
        """A folder in the cache for what a kill would lose. It goes once the work ends well."""
        start = self.config.adapter and self.config.adapter.digest
        settings = [signature, self._model.identity.model, start, self.epochs, self.seed]
        folder = cache_folder() / "unfinished" / f"tune-{text_hash(ascii(settings))}"
        with locked(folder):
            if not self.passes.resume:
                shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            yield folder
            shutil.rmtree(folder)

    def _labelled(self, examples: Sequence[Example], folder: Path) -> list[Labelled]:
        """Each photo with its claims, in a random order."""
        photos, file = training_photos(self.config, examples), folder / "claims.json"
        if len(photos) < MIN_PHOTOS:
            raise GroundnliError(
                f"Tuning takes at least {MIN_PHOTOS} photos with a caption, and there are "
                f"{len(photos)}. With fewer, use `groundnli calibrate`."
            )
        claims = _CLAIMS.validate_json(file.read_bytes()) if file.exists() else []
        if len(claims) != len(photos):
            claims = claims_of(photos, self.config.backends, self.seed)
            with replacing(file) as draft:
                draft.write_bytes(_CLAIMS.dump_json(claims))
        if sum(not all(claim.is_true for claim in own) for own in claims) < MIN_PHOTOS / 2:
            raise GroundnliError(
                "The captions are too short or too much alike to make false twins of. "
                "Add rows with the label false."
            )
        return Random(self.seed).sample(list(zip(photos, claims, strict=True)), len(photos))

    def _train(self, labelled: Sequence[Labelled], folder: Path) -> Adapter:
        limit_kernel_cache()
        torch.manual_seed(self.seed)
        backends, identity, start = self.config.backends, self._model.identity, self.config.adapter
        with opening_model(backends.names["image"], PROCESSOR) as files:
            vision = Config(**read_json(files / "config.json")).vision_config
            device = choose_device(backends.compute.device)
            network = Network(files, Processor(files, QUESTION_LEAD), device, start)
        side = round(SIDE_SHARE * vision.patches_a_side) * vision.patch_size
        examples = [photo.example for photo, _ in labelled]
        full = round(self.full_size_share * len(examples))
        found = flatten(
            ImageTokenExtractor(self._model, pixels).features(own, keep=True)
            for pixels, own in {vision.image_size: examples[:full], side: examples[full:]}.items()
        )
        photos = []
        for (photo, claims), features in zip(labelled, found, strict=True):
            if isinstance(features, GroundnliError):
                log.warning("%s", photo.example.locate(f"{features} It is left out."))
            else:
                photos.append((features["tokens"], claims))
        checkpoint = folder / "checkpoint.safetensors"
        train(network, photos, checkpoint, is_fresh=not start, epochs=self.epochs, seed=self.seed)
        return network.adapter(
            AdapterInfo(model=identity.model, revision=identity.revision, side=side)
        )


def _held_out(claims: Sequence[Claim]) -> list[Claim]:
    """A few of a photo's claims, and no template: a gain on those says little about captions."""
    chosen = [claim for claim in claims if claim.kind in _HELD_OUT_KINDS]
    return Random(0).sample(chosen, min(_HELD_OUT_CLAIMS, len(chosen)))


def _as_examples(labelled: Sequence[Labelled]) -> list[Example]:
    return [
        Example(" ".join(claim.words) + ".", image=photo.example.image, label=claim.is_true)
        for photo, claims in labelled
        for claim in _held_out(claims)
    ]
