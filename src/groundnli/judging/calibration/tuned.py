"""The folder that `tune` writes: an adapter, the calibration that goes with it, and a report."""

import json
from pathlib import Path
from typing import Any, NamedTuple, Self

from groundnli.backends.adapter import Adapter
from groundnli.core.errors import GroundnliError
from groundnli.judging.calibration.models import Calibration
from groundnli.judging.calibration.stored import ADAPTER, load_calibration, save_calibration
from groundnli.runtime.files import replacing_folder, write_json

FORMAT = 1
RECORD, CALIBRATION = "tuned.json", "calibration.json"


class Tuned(NamedTuple):
    adapter: Adapter
    calibration: Calibration
    report: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            record = json.loads((folder / RECORD).read_bytes())
            is_later, report = record["format"] > FORMAT, record["report"]
        except (OSError, ValueError, KeyError, TypeError):
            raise GroundnliError(
                f"{folder} is not a folder that `groundnli tune` wrote: it has no sound {RECORD}."
            ) from None
        if is_later:
            raise GroundnliError(f"{folder} was written by a later groundnli. Upgrade it.")
        tuned = cls(Adapter.load(folder / ADAPTER), load_calibration(folder / CALIBRATION), report)
        if tuned.calibration.adapter != tuned.adapter.digest:
            raise GroundnliError(f"In {folder}, {CALIBRATION} does not belong to {ADAPTER}.")
        return tuned

    def save(self, folder: Path) -> None:
        with replacing_folder(folder) as draft:
            self.adapter.save(draft / ADAPTER)
            save_calibration(self.calibration, draft / CALIBRATION)
            write_json(draft / RECORD, {"format": FORMAT, "report": self.report})


def refuse_other_files(folder: Path) -> None:
    """Saving replaces the whole folder, so it may hold nothing of the user's."""
    if folder.is_file():
        raise GroundnliError(f"{folder} is a file. Name a folder.")
    for file in folder.iterdir() if folder.exists() else ():
        if file.name not in (RECORD, CALIBRATION, ADAPTER):
            raise GroundnliError(f"{folder} holds {file.name}, which would be lost. Name another.")
