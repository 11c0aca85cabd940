"""Starting or resuming the training of a run."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator
from filelock import FileLock, Timeout

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.research.training.loop import Trainer
from groundnli.runtime.files import prepare_output
from groundnli.runtime.torch_devices import choose_device, limit_kernel_cache
from groundnli.trained.runs.building import build_collator, untrained_model
from groundnli.trained.runs.folder import Plan, RunFolder, RunRecord
from groundnli.trained.runs.items import Item

log = logging.getLogger(__name__)


class Session:
    """One process's part in a training. Under torchrun, the first process owns the folder."""

    def __init__(self, out: Path, device: str | None = None) -> None:
        limit_kernel_cache()
        self.folder = RunFolder(out)
        chosen = choose_device(device)
        # accelerate keeps this choice for the life of a process, and only torchrun's need it.
        shun_gpus = chosen.type == "cpu" and torch.distributed.is_torchelastic_launched()
        self._accelerator = Accelerator(cpu=shun_gpus, mixed_precision="no")
        self.device = self._accelerator.device if self._accelerator.num_processes > 1 else chosen
        self.is_main: bool = self._accelerator.is_main_process
        if not self.is_main:
            logging.getLogger("groundnli").setLevel(logging.ERROR)

    def refuse_to_overwrite(self, *, resume: bool, force: bool) -> None:
        path = self.folder.path
        if path.is_file():
            raise GroundnliError(f"{option('out', path)} is a file. Name a folder.")
        if self.folder.exists() and not (resume or force):
            raise GroundnliError(
                f"{path} already holds a run. Pass {option('resume')} to go on with it, "
                f"or {option('force')} to replace it."
            )
        # These are all that a kill before the first record can leave.
        strays = [f for f in path.glob("[!.]*") if f != self.folder.vocabulary_file]
        if strays and not (self.folder.exists() or force):
            raise GroundnliError(
                f"{path} is not empty. Name another folder, or pass {option('force')}."
            )
        prepare_output(self.folder.record_file, overwrite=True)
        self._accelerator.wait_for_everyone()

    def train(
        self,
        recipe: str,
        plan: Plan,
        train: Sequence[Item],
        dev: Sequence[Item],
        *,
        resume: bool,
    ) -> RunRecord:
        with self._locked():
            earlier = self.folder.read_record() if resume and self.folder.exists() else None
            if earlier and (difference := earlier.plan.difference(plan)):
                raise GroundnliError(
                    f"{self.folder.path} cannot be resumed: it was started with {difference}. "
                    f"Pass {option('force')} in place of {option('resume')} to start again."
                )
            if earlier and earlier.finished:
                log.info("%s is already trained.", self.folder.path)
                return earlier
            torch.manual_seed(plan.seed)
            model, vocabulary, sizes = untrained_model(plan.settings, train)
            record = earlier or RunRecord(recipe=recipe, plan=plan, sizes=sizes._asdict())
            self._accelerator.wait_for_everyone()
            if self.is_main and not earlier:
                self.folder.clear()
                self.folder.write_vocabulary(vocabulary)
                self.folder.write_record(record)
            self._accelerator.wait_for_everyone()
            collate = build_collator(plan.settings, vocabulary, sizes, self.device)
            return Trainer(model, collate, self.folder, record, self._accelerator).fit(train, dev)

    def close(self) -> None:
        if self._accelerator.num_processes > 1:
            self._accelerator.wait_for_everyone()
            self._accelerator.end_training()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        lock = FileLock(self.folder.path / ".lock", timeout=0)
        try:
            if self.is_main:
                lock.acquire()
        except Timeout:
            raise GroundnliError(f"Another process is training {self.folder.path}.") from None
        try:
            yield
        finally:
            lock.release()
