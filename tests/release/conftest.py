import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from groundnli.runtime import hardware


@pytest.fixture
def release():
    """The commit whose specimens a test gets. Parametrise or override it for another."""
    return "8888ce2"


@pytest.fixture(autouse=True)
def _specimens(cli, tmp_path, monkeypatch, release, models_stay_loaded):
    """The working folder holds what the release stored. Models run in full precision."""
    float32_on_cpu = hardware.Compute("cpu", "torch")  # In torch, so that nothing is converted.
    monkeypatch.setattr(hardware, "Compute", lambda *_: float32_on_cpu)
    shutil.copytree(Path(__file__).with_name(release), tmp_path, dirs_exist_ok=True)
    for dump in tmp_path.rglob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(""))) as database:
            database.executescript(dump.read_text().replace("{FOLDER}", str(tmp_path)))
    for shard in tmp_path.glob("shards/*"):
        os.utime(shard, (1e9, 1e9))  # As the journals recorded it.
