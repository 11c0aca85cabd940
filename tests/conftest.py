import json
import shutil
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import pytest
from fake_backends import FakeEncoder, FakeOcr, FakeText, FakeVision, kinds_by_cue, without_cues
from helpers import WordJudge
from hypothesis import settings
from PIL import Image
from playwright.sync_api import sync_playwright
from tiny_task import TinyTask

from groundnli.backends.protocols import Identity
from groundnli.cli.main import run
from groundnli.judging.backends import DEFAULT_VISION_MODEL, Backends
from groundnli.judging.calibration.models import UNFITTED
from groundnli.judging.calibration.stored import save_calibration
from groundnli.loading import JudgeSpec
from groundnli.runtime.files import cache_folder
from groundnli.runtime.hub import PINNED
from groundnli.values import finding

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        return json.loads(self.out)

    def fails_with(self, *words, status=1):
        """True for one line on standard error that holds all of `words`, but for the mapping."""
        lines = [line for line in self.err.splitlines() if not line.startswith("Reading ")]
        assert (self.status, len(lines)) == (status, 1), self.err
        return all(word in lines[0] for word in words)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GROUNDNLI_CACHE", str(tmp_path / "cache"))

    def call(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(autouse=True, scope="session")
def _conversions_are_kept():
    """Each command has a cache of its own, but the models are converted only once."""
    folder = cache_folder() / "converted"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("groundnli.backends.onnx.sessions.conversions_root", lambda: folder)
        yield


@cache
def _backend(kind, *settings):
    return kind(*settings)


@pytest.fixture
def models_stay_loaded(monkeypatch):
    """Tests share each model and the photos that it has seen, as the judges of one job do."""
    monkeypatch.setattr(Backends, "_shared", staticmethod(_backend))


@pytest.fixture
def word_judge(monkeypatch):
    """Puts a judge that needs no model in the default one's place."""
    judge = WordJudge()
    monkeypatch.setattr(JudgeSpec, "_unvalidated", lambda spec: judge)
    return judge


@pytest.fixture
def backends(monkeypatch):
    """Puts fakes behind the default judge, in the place of its pinned models."""
    fakes = SimpleNamespace(
        vision=FakeVision(), text=FakeText(), encoder=FakeEncoder(), ocr=FakeOcr()
    )
    fakes.vision.identity = replace(fakes.vision.identity, revision=PINNED[DEFAULT_VISION_MODEL])

    def identity(backends, source):
        own = Identity(backends.names[source], PINNED.get(backends.names[source]), "float32")
        return fakes.vision.identity if source == "image" else own

    monkeypatch.setattr(Backends, "vision", property(lambda _: fakes.vision))
    monkeypatch.setattr(Backends, "text", property(lambda _: fakes.text))
    monkeypatch.setattr(Backends, "encoder", fakes.encoder)
    monkeypatch.setattr(Backends, "ocr", fakes.ocr)
    monkeypatch.setattr(Backends, "identity", identity)
    monkeypatch.setattr("groundnli.judging.splitting.kinds_of", kinds_by_cue)
    # A cue such as "m2.5" is for the fakes alone, and is no value that a source must hold.
    values = finding._values
    monkeypatch.setattr(finding, "_values", lambda text: values(without_cues(text)))
    finding._remembered.cache_clear()
    yield fakes
    finding._remembered.cache_clear()


@pytest.fixture
def unfitted(tmp_path):
    """A calibration that gives the models' own beliefs, for tests that a refit should not move."""
    save_calibration(UNFITTED, tmp_path / "unfitted.json")
    return tmp_path / "unfitted.json"


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (8, 8), colour).save(folder / f"{colour}.png")
    return folder


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return TinyTask(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def pagoda():
    return Path(str(files("sklearn.datasets.images") / "china.jpg"))


@pytest.fixture(scope="session")
def flower():
    return Path(str(files("sklearn.datasets.images") / "flower.jpg"))


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A new visitor's page. An error in one of our scripts fails the test."""
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the development data in ../shared/data")
    return SHARED


@pytest.fixture
def conversions(tmp_path, monkeypatch):
    """A cache of converted models that is the test's own, and does not exist yet."""
    folder = tmp_path / "converted"
    monkeypatch.setattr("groundnli.backends.onnx.sessions.conversions_root", lambda: folder)
    return folder
