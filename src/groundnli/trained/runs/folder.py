"""A run's folder. Each file in it is replaced whole, so a kill at any moment leaves it sound."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.messages import option
from groundnli.runtime.files import write_text
from groundnli.trained.recipes.settings import Settings
from groundnli.trained.words.vocabulary import Vocabulary


class Epoch(BaseModel):
    epoch: int
    train_loss: float
    dev_loss: float
    dev_accuracy: float
    seconds: float


class Plan(BaseModel):
    """All that decides a run's outcome. A run is only ever resumed under the same plan."""

    settings: Settings
    seed: int
    train_pairs: int
    dev_pairs: int
    data_hash: str

    def difference(self, other: "Plan") -> str | None:
        ours, theirs = self.settings.model_dump(), other.settings.model_dump()
        for key in ours:
            if ours[key] != theirs.get(key):
                return f"{key} = {ours[key]}, not {theirs.get(key)}"
        if self.seed != other.seed:
            return option("seed", self.seed)
        return None if self == other else "other training or dev pairs"


class RunRecord(BaseModel):
    format: Literal[1] = 1
    recipe: str
    plan: Plan
    sizes: dict[str, int]
    best: Epoch | None = None
    epochs_run: int = 0
    finished: bool = False


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def record_file(self) -> Path:
        return self.path / "run.json"

    @property
    def vocabulary_file(self) -> Path:
        return self.path / "vocabulary.json"

    @property
    def weights_file(self) -> Path:
        return self.path / "model.safetensors"

    @property
    def checkpoint_file(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def curve_file(self) -> Path:
        return self.path / "learning-curve.png"

    def exists(self) -> bool:
        return self.record_file.is_file()

    def clear(self) -> None:
        """Remove the run's own files, and no others."""
        results = (self.checkpoint_file, self.weights_file, self.metrics_file, self.curve_file)
        for file in (self.record_file, *results):
            file.unlink(missing_ok=True)

    def read_record(self) -> RunRecord:
        try:
            return RunRecord.model_validate_json(self.record_file.read_bytes())
        except ValidationError as error:
            raise GroundnliError(
                f"{self.record_file} is not a run that this version reads ({first_line(error)})."
            ) from None

    def write_record(self, record: RunRecord) -> None:
        write_text(self.record_file, record.model_dump_json(indent=2) + "\n")

    def read_vocabulary(self) -> Vocabulary:
        return Vocabulary(json.loads(self.vocabulary_file.read_bytes()))

    def write_vocabulary(self, vocabulary: Vocabulary) -> None:
        write_text(self.vocabulary_file, json.dumps(vocabulary.words))

    def write_metrics(self, history: list[Epoch]) -> None:
        write_text(self.metrics_file, "".join(f"{epoch.model_dump_json()}\n" for epoch in history))
