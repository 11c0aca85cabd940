"""The training loop: one device, or several processes under torchrun."""

import logging
import math
import time
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from groundnli.core.errors import GroundnliError
from groundnli.reports.plots import learning_curve, save_plot
from groundnli.runtime.progress import track
from groundnli.runtime.torch_devices import deterministic_algorithms, fastest_dtype
from groundnli.trained.checkpoints import (
    Position,
    Weights,
    load_checkpoint,
    save_checkpoint,
    save_weights,
    snapshot,
)
from groundnli.trained.recipes.settings import GeneratorSettings
from groundnli.trained.runs.batching import Collator, length_buckets
from groundnli.trained.runs.folder import Epoch, RunFolder, RunRecord
from groundnli.trained.runs.items import Item

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 120
_MAX_GRADIENT_NORM = 5


class Trainer:
    """Every process walks the same batches and takes its share of each, so that the number of
    processes changes the speed and not the recipe."""

    def __init__(
        self,
        model: nn.Module,
        collate: Collator,
        folder: RunFolder,
        record: RunRecord,
        accelerator: Accelerator,
    ) -> None:
        self._model, self._collate = model.to(collate.device), collate
        self._folder, self._record, self._accelerator = folder, record, accelerator
        self._settings, self._seed = record.plan.settings, record.plan.seed
        self._optimizer = _adam(model, self._settings.learning_rate, self._settings.l2)
        self._best: Weights = {}
        self._position = Position()
        if folder.checkpoint_file.exists():
            self._best, self._position = load_checkpoint(
                folder.checkpoint_file, model, self._optimizer
            )
            log.info("Resuming in epoch %d.", len(self._position.history) + 1)
        self._in_parallel = accelerator.prepare_model(model, device_placement=False)
        self._half_precision = (
            self._settings.precision == "auto" and fastest_dtype(collate.device) == torch.bfloat16
        )

    def fit(self, train: Sequence[Item], dev: Sequence[Item]) -> RunRecord:
        with deterministic_algorithms(self._collate.device):
            while not self._is_done():
                self._train_epoch(train)
                self._close_epoch(*self._measure(dev))
        self._publish(finished=True)
        if self._accelerator.is_main_process:
            self._folder.checkpoint_file.unlink(missing_ok=True)
        return self._record

    def step(self, items: Sequence[Item]) -> None:
        """One update."""
        share = self._share(items)
        # A process with no share still takes part, since gradients are summed over all of them.
        batch = self._collate(share or items[:1])
        with torch.autocast(self._collate.device.type, torch.bfloat16, self._half_precision):
            logits = self._in_parallel(batch)
        loss = cross_entropy(logits.float(), batch.targets, reduction="sum") * bool(share)
        self._accelerator.backward(loss * self._accelerator.num_processes / len(items))
        nn.utils.clip_grad_norm_(self._model.parameters(), _MAX_GRADIENT_NORM)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._position.loss_sum += loss.item()
        self._position.targets += len(batch.targets) * bool(share)

    def _train_epoch(self, items: Sequence[Item]) -> None:
        position = self._position
        epoch = len(position.history) + 1
        batches = length_buckets(items, self._settings.batch_size, f"{self._seed}/{epoch}")
        remaining: Iterable[list[int]] = batches[position.step :]
        if self._accelerator.is_main_process:
            remaining = track(remaining, f"Epoch {epoch}", len(batches), position.step)
        self._model.train()
        saved = time.monotonic()
        for places in remaining:
            started = time.monotonic()
            # With a seed for each step, a resumed run drops the same units as an unbroken one.
            moment = f"{self._seed}/{epoch}/{position.step}/{self._accelerator.process_index}"
            torch.manual_seed(zlib.crc32(moment.encode()))
            self.step([items[place] for place in places])
            position.step += 1
            position.seconds += time.monotonic() - started
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                self._save_checkpoint()
                saved = time.monotonic()

    @torch.no_grad()
    def _measure(self, items: Sequence[Item]) -> tuple[float, float]:
        """Loss and accuracy, in the full precision that the finished run will judge in."""
        self._model.eval()
        share = self._share(items)
        totals = torch.zeros(3, device=self._collate.device)
        for places in length_buckets(share, self._settings.batch_size):
            batch = self._collate([share[place] for place in places])
            logits: Tensor = self._model(batch)
            totals[0] += cross_entropy(logits, batch.targets, reduction="sum")
            totals[1] += (logits.argmax(-1) == batch.targets).sum()
            totals[2] += len(batch.targets)
        loss, right, count = self._accelerator.reduce(totals).tolist()
        return loss / count, right / count

    def _close_epoch(self, dev_loss: float, dev_accuracy: float) -> None:
        position = self._position
        if not math.isfinite(dev_loss):
            raise GroundnliError("Training diverged. Set a lower learning_rate.")
        epoch = Epoch(
            epoch=len(position.history) + 1,
            train_loss=position.loss_sum / position.targets,
            dev_loss=dev_loss,
            dev_accuracy=dev_accuracy,
            seconds=round(position.seconds, 2),
        )
        self._position = Position(history=[*position.history, epoch])
        if self._best_epoch() == epoch:
            self._best = snapshot(self._model)
        self._save_checkpoint()
        self._publish(finished=False)
        log.info(
            "Epoch %d: train loss %.3f, dev loss %.3f, dev accuracy %.3f (%.0f s)",
            *epoch.model_dump().values(),
        )

    def _best_epoch(self) -> Epoch:
        if isinstance(self._settings, GeneratorSettings):
            return min(self._position.history, key=lambda epoch: epoch.dev_loss)
        return max(self._position.history, key=lambda e: (e.dev_accuracy, -e.dev_loss))

    def _is_done(self) -> bool:
        done, patience = len(self._position.history), self._settings.patience
        stalled = bool(done and patience and done - self._best_epoch().epoch >= patience)
        return stalled or done >= self._settings.epochs

    def _share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self._accelerator.process_index :: self._accelerator.num_processes]

    def _save_checkpoint(self) -> None:
        if self._accelerator.is_main_process:
            path = self._folder.checkpoint_file
            save_checkpoint(path, self._model, self._optimizer, self._best, self._position)

    def _publish(self, *, finished: bool) -> None:
        history, record = self._position.history, self._record
        record.best, record.epochs_run, record.finished = self._best_epoch(), len(history), finished
        if self._accelerator.is_main_process:
            save_weights(self._folder.weights_file, self._best)
            self._folder.write_metrics(history)
            if finished:
                curve = learning_curve([e.model_dump() for e in history], record.best.epoch)
                save_plot(curve, self._folder.curve_file)
            self._folder.write_record(record)


def _adam(model: nn.Module, learning_rate: float, l2: float) -> torch.optim.Adam:
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    # Under Adam, L2 would erase the vector of any word that a few batches go without.
    spared = {name for name, p in trained.items() if name == "words.weight" or p.ndim == 1}
    groups: list[dict[str, Any]] = [
        {"params": [p for name, p in trained.items() if name not in spared], "weight_decay": l2},
        {"params": [p for name, p in trained.items() if name in spared]},
    ]
    return torch.optim.Adam(groups, learning_rate, fused=True)
