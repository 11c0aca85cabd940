"""Jobs over rows in memory, for commands such as `evaluate` that report only at their end."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, fields
from hashlib import sha256
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.jobs.journal import Journal, Record
from groundnli.jobs.runner import Destination, Job, run_job
from groundnli.jobs.signatures import firm
from groundnli.jobs.tables import TableInput
from groundnli.jobs.tasks import LocalEngine, Work
from groundnli.runtime.files import cache_folder, text_hash

log = logging.getLogger(__name__)


@dataclass
class Passes:
    """A command's passes over its rows. With no folder for journals, they cannot be resumed."""

    folder: Path | None = None
    resume: bool = False
    journals: list[Path] = field(default_factory=list)

    def run(
        self, work: Work, signature: str, examples: Sequence[Example], title: str
    ) -> list[Record]:
        """A record for each example. The journal is named by a hash of the work and the rows."""
        job = Job(title, TableInput(lambda: examples), LocalEngine(work), {"work": signature})
        with self._journal(signature, examples) as journal:
            if self.resume and len(self.journals) == 1 and not journal.progress()[0]:
                log.info("There is no unfinished pass of this judge over these rows.")
            results = run_job(job, journal, Destination(resume=self.resume))
            return [result.record for result in results]

    @contextmanager
    def _journal(self, signature: str, examples: Sequence[Example]) -> Iterator[Journal]:
        with ExitStack() as stack:
            journal = None
            if self.folder:
                name = text_hash(ascii([firm(signature), _fingerprint(examples)]))
                # With a read-only cache, or the same command running twice, only resuming is lost.
                with suppress(OSError, GroundnliError):
                    self.folder.mkdir(parents=True, exist_ok=True)
                    journal = stack.enter_context(Journal.open(self.folder / f"{name}.journal"))
                    self.journals.append(self.folder / f"{name}.journal")
            yield journal or stack.enter_context(Journal.open(None))


@contextmanager
def resumable_passes(resume: bool) -> Iterator[Passes]:
    """Passes whose journals stay in the cache until the block ends without an error."""
    passes = Passes(cache_folder() / "unfinished", resume)
    yield passes
    for journal in passes.journals:
        journal.unlink(missing_ok=True)


def _fingerprint(examples: Sequence[Example]) -> str:
    """Equal for the same rows with the same photos, from whichever working directory."""
    digest = sha256()
    for example in examples:
        content = {field.name: getattr(example, field.name) for field in fields(example)}
        held = b""
        if isinstance(example.image, Path):
            content["image"] = str(example.image.absolute())
        elif isinstance(example.image, bytes):
            content["image"], held = None, example.image
        digest.update(json.dumps(content | {"origin": None}).encode() + held)
    return digest.hexdigest()
