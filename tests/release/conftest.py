import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import torch


@pytest.fixture(autouse=True)
def _specimens(cli, tmp_path, monkeypatch):
    """The working folder holds what release 8888ce2 stored, on the processor that it had."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    for accelerator in (torch.cuda, torch.backends.mps):
        monkeypatch.setattr(accelerator, "is_available", lambda: False)
    shutil.copytree(Path(__file__).with_name("8888ce2"), tmp_path, dirs_exist_ok=True)
    for dump in tmp_path.rglob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(""))) as database:
            database.executescript(dump.read_text().replace("{FOLDER}", str(tmp_path)))
