"""A trained run, as a judge."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import torch
from more_itertools import chunked
from safetensors import SafetensorError
from safetensors.torch import load_file

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Example
from groundnli.core.files import file_hash
from groundnli.core.hardware import choose_device
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.labels import LABELS, Probabilities
from groundnli.core.verdicts import Verdict
from groundnli.models.inputs import Sizes
from groundnli.training.batching import length_buckets
from groundnli.training.building import build_collator, build_model
from groundnli.training.items import Item, ItemMaker
from groundnli.training.runs import RunFolder

log = logging.getLogger(__name__)

_BATCH = 64


class RunJudge(Judge):
    def __init__(self, folder: RunFolder, device: str | None = None) -> None:
        self._folder, self.record = folder, folder.read_record()
        if self.record.best is None:
            raise GroundnliError(
                f"{folder.path} has not finished an epoch. Train it with --resume."
            )
        if not self.record.finished:
            log.warning("%s is not fully trained. Its best epoch so far is used.", folder.path)
        settings = self.record.plan.settings
        self.sources = self.needs = settings.sources
        self._maker = ItemMaker(settings, device)
        try:
            self._collate = build_collator(
                settings, folder.read_vocabulary(), choose_device(device)
            )
            self._model = build_model(settings, Sizes(**self.record.sizes))
            self._model.load_state_dict(load_file(folder.weights_file))
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise GroundnliError(f"The run {folder.path} is damaged: {first_line(error)}") from None
        self._model.to(self._collate.device).eval()

    @cached_property
    def signature(self) -> str:
        features = f"|features:{self._maker.extractor.maker}" if self._maker.extractor else ""
        return (
            f"judge:{self.record.recipe}|weights:{file_hash(self._folder.weights_file)}{features}"
        )

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        for window in chunked(examples, WINDOW):
            items = self._maker.items(window)
            predictions = iter(self._predict([item for item in items if isinstance(item, Item)]))
            for example, item in zip(window, items, strict=True):
                if isinstance(item, Item):
                    yield Verdict.from_probabilities(example, next(predictions))
                else:
                    yield Verdict(example, error=str(item))

    @torch.inference_mode()
    def _predict(self, items: Sequence[Item]) -> list[Probabilities]:
        rows: dict[int, list[float]] = {}
        for places in length_buckets(items, _BATCH):
            logits = self._model(self._collate([items[place] for place in places]))
            rows.update(zip(places, logits.softmax(-1).tolist(), strict=True))
        return [dict(zip(LABELS, rows[place], strict=True)) for place in range(len(items))]
