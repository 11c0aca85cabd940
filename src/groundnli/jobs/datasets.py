"""The labelled rows that a command works on."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from more_itertools import duplicates_everseen

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Source
from groundnli.core.labels import Label
from groundnli.core.messages import option
from groundnli.core.validation import Requirements
from groundnli.formats.examples import ExampleFile
from groundnli.formats.photos import photo_problem
from groundnli.jobs.selection import Skipped, read_ids, select
from groundnli.runtime.files import file_hash

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    file: ExampleFile
    subset: Path | None = None
    require_image: bool = False
    limit: int | None = None

    def usable(
        self,
        requirements: Requirements,
        *,
        keep_extra: bool = True,
        labels: Collection[Label] = (),
        skipped: Skipped | None = None,
    ) -> tuple[list[Example], Skipped]:
        """The rows that have a gold label and what is required. It is an error if none has."""
        examples = self.file.read(labelled=True, required=self.required_fields(requirements.needs))
        if labels:
            examples = (example for example in examples if example.label in labels)
        if not keep_extra:
            # SNLI's parse trees would take more memory than all else in a training.
            examples = (replace(example, extra={}) for example in examples)
        if self.subset:
            examples = iter(self._within(self.subset, list(examples)))
        skipped = skipped or Skipped()
        usable = select(
            examples,
            requirements,
            photo_problem,
            skipped,
            require_image=self.require_image,
            limit=self.limit,
        )
        self.refuse_if_empty(len(usable), skipped)
        self.report_repeats(list(duplicates_everseen(e.id for e in usable if e.id is not None)))
        return usable, skipped

    def first(self, examples: Iterable[Example]) -> Iterator[Example]:
        """The first `limit` examples, counting only those with a photo if one is required."""
        problem: Callable[..., str | None] = lru_cache(maxsize=512)(photo_problem)
        chosen = (
            e for e in examples if not self.require_image or (e.image and not problem(e.image))
        )
        return islice(chosen, self.limit)

    def report_repeats(self, ids: Sequence[str]) -> None:
        if ids:
            more = ", and it is not the only repeat" if len(ids) > 1 else ""
            log.warning(
                '%s: the id "%s" is repeated%s. Every row is kept.', self.file.path, ids[0], more
            )

    def required_fields(self, needs: Iterable[Source]) -> list[str]:
        asked = {"image": self.require_image, "id": self.subset is not None}
        return sorted({*needs, *(name for name in asked if asked[name])})

    def refuse_if_empty(self, rows: int, skipped: Skipped | None = None) -> None:
        if rows:
            return
        lines = [f"{self.file.path} has no usable row.", *(skipped.lines() if skipped else [])]
        if self.require_image or (skipped and "no_photo" in skipped.counts):
            lines.append(f"Name the folder of photos with {option('images')}.")
        raise GroundnliError(" ".join(lines))

    @property
    def signature(self) -> str:
        return "|".join([self.file.signature, *self.settings])

    @property
    def settings(self) -> list[str]:
        parts = []
        if self.subset:
            parts.append(f"subset:{file_hash(self.subset)}")
        if self.require_image:
            parts.append("require-image")
        if self.limit:
            parts.append(f"limit:{self.limit}")
        return parts

    def _within(self, subset: Path, examples: list[Example]) -> list[Example]:
        ids = read_ids(subset)
        kept = [example for example in examples if example.id in ids]
        if not kept:
            raise GroundnliError(f"{subset}: none of its ids is in {self.file.path}.")
        if absent := len(ids - {example.id for example in kept}):
            log.warning("%s of the ids in %s are not in %s.", f"{absent:,}", subset, self.file.path)
        return kept
