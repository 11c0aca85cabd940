"""A trained run, as a judge."""

from collections.abc import Iterable, Iterator

from more_itertools import chunked

from groundnli.core.errors import GroundnliError, needing_extra
from groundnli.core.examples import Example
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.labels import LABELS
from groundnli.core.messages import option
from groundnli.core.verdicts import Verdict
from groundnli.trained.recipes.settings import GeneratorSettings
from groundnli.trained.runs.folder import RunFolder

with needing_extra("torch", "A trained run"):
    from groundnli.trained.runs.trained import TrainedModel


class RunJudge(Judge):
    def __init__(self, folder: RunFolder, device: str | None = None) -> None:
        self.trained = TrainedModel(folder, device)
        if isinstance(self.trained.settings, GeneratorSettings):
            raise GroundnliError(
                f"{folder.path} is a generator. Name it with {option('generator')}."
            )
        self.sources = self.needs = self.trained.settings.sources

    @property
    def signature(self) -> str:
        return f"judge:{self.trained.signature}"

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        model = self.trained.module
        for window in chunked(examples, WINDOW):
            rows = self.trained.apply(window, lambda batch, _: model(batch).softmax(-1).tolist())
            for example, row in zip(window, rows, strict=True):
                if isinstance(row, GroundnliError):
                    yield Verdict(example, error=str(row))
                else:
                    yield Verdict.from_probabilities(example, dict(zip(LABELS, row, strict=True)))
