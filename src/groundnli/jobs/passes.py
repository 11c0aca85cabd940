"""Passes over rows that a command holds in memory, and sums up only at its end."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.jobs.journal import Journal, Record, fingerprint
from groundnli.jobs.runner import Work, go_on, in_this_process, results_of
from groundnli.jobs.signatures import firm
from groundnli.runtime.files import cache_folder, text_hash

log = logging.getLogger(__name__)


@dataclass
class Passes:
    """With no folder for their journals, they cannot be resumed."""

    folder: Path | None = None
    resume: bool = False
    journals: list[Path] = field(default_factory=list)

    def run(
        self, work: Work, signature: str, examples: Sequence[Example], title: str
    ) -> list[Record]:
        """A record for each example. The journal is named for the work and the rows."""
        signatures = {"work": signature}
        with self._journal(text_hash(ascii([firm(signature), fingerprint(examples)]))) as journal:
            if self.resume and journal.progress()[1]:
                go_on(journal, signatures)
            else:
                if self.resume and len(self.journals) == 1:
                    log.info("There is no unfinished pass of this judge over these rows.")
                journal.start(signatures, examples, by_photo=True)
            return [record for _, record in results_of(journal, in_this_process(work), title)]

    @contextmanager
    def _journal(self, name: str) -> Iterator[Journal]:
        with ExitStack() as stack:
            journal = None
            if self.folder:
                # A read-only cache, or a twin of this command, should cost only the resuming.
                with suppress(OSError, GroundnliError):
                    self.folder.mkdir(parents=True, exist_ok=True)
                    journal = stack.enter_context(Journal.open(self.folder / f"{name}.journal"))
                    self.journals.append(self.folder / f"{name}.journal")
            yield journal or stack.enter_context(Journal.open(None))


@contextmanager
def resumable_passes(resume: bool) -> Iterator[Passes]:
    """Their journals lie in the cache until the block ends well."""
    passes = Passes(cache_folder() / "unfinished", resume)
    yield passes
    for journal in passes.journals:
        journal.unlink(missing_ok=True)
