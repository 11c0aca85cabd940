"""A run's model, loaded from its folder."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Example
from groundnli.core.messages import option
from groundnli.runtime.files import file_hash
from groundnli.runtime.torch_devices import choose_device
from groundnli.trained.models.inputs import Batch, Sizes
from groundnli.trained.runs.batching import length_buckets
from groundnli.trained.runs.building import build_collator, build_model
from groundnli.trained.runs.folder import RunFolder
from groundnli.trained.runs.items import Item, ItemMaker

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_BATCH = 64


class TrainedModel:
    def __init__(self, folder: RunFolder, device: str | None = None) -> None:
        self._folder, self.record = folder, folder.read_record()
        if self.record.best is None:
            raise GroundnliError(
                f"{folder.path} has not finished an epoch. Train it with {option('resume')}."
            )
        if not self.record.finished:
            log.warning("%s is not fully trained. Its best epoch so far is used.", folder.path)
        self.settings = self.record.plan.settings
        self._maker = ItemMaker(self.settings, device)
        try:
            self.vocabulary = folder.read_vocabulary()
            sizes = Sizes(**self.record.sizes)
            self.module = build_model(self.settings, sizes)
            self.module.load_state_dict(load_file(folder.weights_file))
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise GroundnliError(f"The run {folder.path} is damaged: {first_line(error)}") from None
        self._collate = build_collator(self.settings, self.vocabulary, sizes, choose_device(device))
        self.module.to(self._collate.device).eval()

    @cached_property
    def signature(self) -> str:
        features = f"|features:{self._maker.extractor.maker}" if self._maker.extractor else ""
        return f"{self.record.recipe}|weights:{file_hash(self._folder.weights_file)}{features}"

    @torch.inference_mode()
    def apply(
        self, examples: Sequence[Example], work: Callable[[Batch, list[Item]], Sequence[Result]]
    ) -> list[Result | GroundnliError]:
        """`work`'s result for each example, in batches of like length, or why it has none."""
        made = self._maker.items(examples)
        items = [item for item in made if isinstance(item, Item)]
        results: dict[int, Result] = {}
        for places in length_buckets(items, _BATCH):
            batch = [items[place] for place in places]
            results.update(zip(places, work(self._collate(batch), batch), strict=True))
        in_order = (results[place] for place in range(len(items)))
        return [next(in_order) if isinstance(item, Item) else item for item in made]
