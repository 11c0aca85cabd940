"""Training a recipe on labelled files."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example
from groundnli.core.labels import Label
from groundnli.core.validation import Requirements
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.selection import Skipped
from groundnli.research.training.session import Session
from groundnli.trained.recipes.loading import Recipe
from groundnli.trained.recipes.settings import GeneratorSettings
from groundnli.trained.runs.folder import Plan, RunRecord
from groundnli.trained.runs.items import Item, ItemMaker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    """How to train, apart from what and on what."""

    seed: int = 0
    device: str | None = None
    store_root: Path | None = None
    resume: bool = False
    force: bool = False

    def on_files(
        self, recipe: Recipe, train: Dataset, dev: Dataset, out: Path
    ) -> tuple[RunRecord, int] | None:
        """The run's record and how many training rows were skipped, to the first process only."""
        session = self._open(out)
        requirements = Requirements(recipe.settings.sources, recipe.settings.sources)
        train_examples, skipped = train.usable(requirements, keep_extra=False)
        dev_examples, dev_skipped = dev.usable(requirements, keep_extra=False)
        skipped.report()
        dev_skipped.report()
        record = self._train(session, recipe, train_examples, dev_examples)
        session.close()
        rows = len(train_examples) + skipped.counts.total()
        return (record, rows - record.plan.train_pairs) if session.is_main else None

    def on_examples(
        self, recipe: Recipe, train: Sequence[Example], dev: Sequence[Example], out: Path
    ) -> RunRecord:
        return self._train(self._open(out), recipe, train, dev)

    def _open(self, out: Path) -> Session:
        session = Session(out, self.device)
        session.refuse_to_overwrite(resume=self.resume, force=self.force)
        return session

    def _train(
        self, session: Session, recipe: Recipe, train: Sequence[Example], dev: Sequence[Example]
    ) -> RunRecord:
        if isinstance(recipe.settings, GeneratorSettings):
            train, dev = (_with_labels(part, recipe.settings.labels) for part in (train, dev))
        maker = ItemMaker(recipe.settings, str(session.device), self.store_root)
        train_items, dev_items = _items(maker, train), _items(maker, dev)
        plan = Plan(
            settings=recipe.settings,
            seed=self.seed,
            train_pairs=len(train_items),
            dev_pairs=len(dev_items),
            data_hash=_data_hash([*train, *dev], reads_photos=maker.extractor is not None),
        )
        log.info(
            "%s: %s training pairs and %s dev pairs, on %s.",
            *(recipe.name, f"{plan.train_pairs:,}", f"{plan.dev_pairs:,}", session.device),
        )
        return session.train(recipe.name, plan, train_items, dev_items, resume=self.resume)


def _with_labels(examples: Sequence[Example], labels: Sequence[Label]) -> list[Example]:
    kept = [example for example in examples if example.label in labels]
    if not kept:
        raise GroundnliError(
            f"This generator learns from {' or '.join(labels)} pairs, and has none."
        )
    return kept


def _items(maker: ItemMaker, examples: Sequence[Example]) -> list[Item]:
    items, skipped = [], Skipped()
    for example, item in zip(examples, maker.items(examples, keep_features=True), strict=True):
        if isinstance(item, Item):
            items.append(item)
        else:
            skipped.add(
                "no_photo" if isinstance(item, PhotoError) else "failed", example, str(item)
            )
    if not items:
        raise GroundnliError(" ".join(["No pair is left.", *skipped.lines()]))
    skipped.report()
    return items


def _data_hash(examples: Sequence[Example], *, reads_photos: bool) -> str:
    digest = hashlib.sha256()
    for example in examples:
        photo = example.photo_name if reads_photos else None
        digest.update(ascii((example.claim, example.premise, photo, example.label)).encode())
    return digest.hexdigest()[:16]
