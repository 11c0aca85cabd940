"""Calibration files: the user's, and those that ship with the package."""

import json
from functools import cache
from pathlib import Path

from groundnli.backends.adapter import Adapter
from groundnli.core.errors import GroundnliError, first_line
from groundnli.judging.calibration.models import Calibration
from groundnli.runtime.files import write_text

SHIPPED = Path(__file__).with_name("shipped")
ADAPTER = "adapter.safetensors"


def load_calibration(path: Path) -> Calibration:
    try:
        stored = json.loads(path.read_bytes())
        if isinstance(stored, dict) and "heads" in stored:
            from groundnli.judging.calibration.migration import migrated

            return migrated(stored, path)
        return Calibration.model_validate(stored)
    except OSError as error:
        raise GroundnliError(f"The calibration {path}: {error.strerror}.") from None
    except ValueError as error:
        raise GroundnliError(
            f"{path} is not a calibration that this version reads ({first_line(error)})."
        ) from None


def save_calibration(calibration: Calibration, path: Path) -> None:
    write_text(path, calibration.model_dump_json(indent=2, exclude_none=True) + "\n")


@cache
def shipped_calibrations() -> dict[str, Calibration]:
    """One for each preset, `snli` for trusting the premise, and `untouched` for no adapter."""
    return {path.stem: load_calibration(path) for path in sorted(SHIPPED.glob("*.json"))}


@cache
def shipped_adapter() -> Adapter:
    """It belongs to the default vision model."""
    return Adapter.load(SHIPPED / ADAPTER)
