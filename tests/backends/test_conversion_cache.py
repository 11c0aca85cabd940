"""A first run that is killed, doubled or short of disk leaves a cache that the next run mends."""

import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from loopback_only import run_isolated

from groundnli import GroundnliError
from groundnli.backends.onnx import sessions

ONES = np.ones(1000, np.float32)


def add_ones(graph):
    graph.output("y", graph.input("x", np.float32, len(ONES)) + ONES)


def two(build=add_ones, name="a/model"):
    """One plus one, by a converted model."""
    session = sessions.load_sessions(name, None, lambda: {"sum": build})["sum"]
    return session.run(None, {"x": ONES})[0].mean()


def test_a_conversion_is_announced_once_and_made_anew_if_damaged(conversions, caplog):
    caplog.set_level("INFO", "groundnli")
    assert two() == two() == 2
    assert caplog.text.count("Converting a/model") == 1
    assert str(conversions) in caplog.text
    next(conversions.glob("*/sum.weights")).write_bytes(b"cut short")
    assert two() == 2


def test_a_folder_that_is_trained_again_is_converted_again(conversions, tmp_path):
    (model := tmp_path / "model").mkdir()
    two(name=str(model))
    (model / "model.safetensors").write_bytes(b"trained again")
    two(name=str(model))
    assert len(list(conversions.glob("*/sum.onnx"))) == 2


def test_a_model_runs_even_if_its_conversion_cannot_be_kept(conversions, caplog):
    conversions.write_text("a file, where the folder would go")
    assert two() == 2
    assert "GROUNDNLI_CACHE" in caplog.text


def test_a_full_disk_gets_one_line_and_leaves_nothing_behind(conversions):
    def fill_the_disk(graph):
        add_ones(graph)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(GroundnliError, match=r"No space left.*GROUNDNLI_CACHE"):
        two(fill_the_disk)
    assert list(conversions.iterdir()) == []
    assert two() == 2


CONVERT = """
import os, pathlib, sys, time
import numpy as np
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
at_import = []
sys.addaudithook(
    lambda event, about: event == "import" and about[0] == "onnxruntime"
    and at_import.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
)
from groundnli.backends.onnx.sessions import load_sessions

def build(graph):
    graph.output("y", graph.input("x", np.float32, 1000) + np.ones(1000, np.float32))
    print("converting", flush=True)
    sys.stdin.read()

def builders():
    print("not in the cache", flush=True)
    return {"sum": build}

load_sessions("a/model", None, builders)
assert at_import == ["1"], at_import
"""


@pytest.fixture
def start(conversions, monkeypatch):
    """Starts a process that converts, and stays in the middle of that until its input ends."""
    monkeypatch.setenv("GROUNDNLI_CACHE", str(conversions.parent))

    def started():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen([sys.executable, "-c", CONVERT], **pipes)
        assert process.stdout.readline() == "not in the cache\n"
        return process

    return started


@pytest.mark.slow
def test_a_killed_conversion_is_mended(start, conversions):
    with start() as process:
        assert process.stdout.readline() == "converting\n"
        process.send_signal(signal.SIGKILL)
    assert two() == 2
    assert len(list(conversions.iterdir())) == 1


@pytest.mark.slow
def test_two_first_runs_at_once_convert_once(start):
    with start() as first:
        assert first.stdout.readline() == "converting\n"
        with start() as second:
            first.communicate()
            assert second.communicate()[0] == ""
    assert first.returncode == second.returncode == 0


@pytest.mark.slow
def test_telemetry_is_off_before_the_runtime_is_imported_and_nothing_calls_out(start):
    two()
    assert run_isolated([sys.executable, "-c", CONVERT])[0] == 0
