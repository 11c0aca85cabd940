"""The main jobs with no torch, from the first conversion on.

`make test` names a plain install's Python in PLAIN_PYTHON. Whichever Python runs them, the
commands cannot import the packages of the `torch` extra.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from helpers import write

pytestmark = pytest.mark.model

ROOT = Path(__file__).parents[2]
WITHOUT_TORCH = [
    os.environ.get("PLAIN_PYTHON", sys.executable),
    "-c",
    """
import sys

class NoTorch:
    def find_spec(self, name, *_):
        if name in ("accelerate", "timm", "torch", "torchvision", "transformers"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)

sys.meta_path.insert(0, NoTorch())
from groundnli.cli.main import main
main()
""",
]
PREMISE = "A beagle races over a lawn."
LABELLED = {
    "entailment": ["A dog runs.", "An animal moves.", "A beagle races.", "There is a lawn."],
    "neutral": ["It is June.", "The dog is old.", "The dog is called Rex.", "A boy watches."],
    "contradiction": ["A dog sleeps.", "The beagle sits.", "The dog swims.", "The lawn is empty."],
}


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory, pagoda):
    """The working folder, with an empty cache."""
    folder = tmp_path_factory.mktemp("plain")
    shutil.copy(pagoda, folder / "pagoda.jpg")
    captions = ["A tower stands near a lake.", "Two zebras swim by a red bus."]
    write(folder / "claims.csv", "image,caption", *(f"pagoda.jpg,{text}" for text in captions))
    rows = [
        f"{PREMISE}{more},{claim},{label}"
        for label, claims in LABELLED.items()
        for claim in claims
        for more in ("", " It barks.")
    ]
    write(folder / "labelled.csv", "premise,claim,label", *rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("GROUNDNLI_CACHE", str(folder / "cache"))
        yield folder
    shutil.rmtree(folder / "cache", ignore_errors=True)


def run(command, status=0):
    done = subprocess.run([*WITHOUT_TORCH, *command.split()], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


@contextmanager
def serving(command):
    """Yields a function that fetches a path from the command's server."""
    arguments = [*WITHOUT_TORCH, *command.split(), "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            yield lambda path: build_opener(ProxyHandler({})).open(address + path).read()
        finally:
            server.kill()


@pytest.fixture(scope="module")
def first_run():
    return run("check --input claims.csv --output results.jsonl --report worst.html")


def test_the_first_check_converts_the_models_and_judges(first_run):
    assert "Converting HuggingFaceTB/SmolVLM-500M-Instruct" in first_run.stderr
    true, false = map(json.loads, Path("results.jsonl").read_text().splitlines())
    assert true["label"] == "entailment"
    assert false["label"] == "contradiction"
    assert "zebras" in Path("worst.html").read_text()


@pytest.mark.usefixtures("first_run")
def test_results_are_reviewed_summarized_and_filtered():
    with serving("review results.jsonl --no-browser") as fetch:
        assert b"<html" in fetch("/")
    run("summarize results.jsonl --report summary.html")
    assert "<table" in Path("summary.html").read_text()
    run("filter results.jsonl --output clean.csv")
    assert Path("clean.csv").read_text().splitlines()[1:] == [
        "pagoda.jpg,A tower stands near a lake."
    ]


def test_a_calibration_is_fitted_and_evaluated():
    run("calibrate --data labelled.csv --out mine.json")
    done = run("evaluate --data labelled.csv --calibration mine.json --json --report scores.html")
    assert json.loads(done.stdout)["accuracy"] > 0.7
    assert "data:image/png" in Path("scores.html").read_text()


def test_the_check_page_is_served_with_its_example_photos():
    with serving("serve") as fetch:
        assert b"<html" in fetch("/")
        assert fetch("/examples/flower.jpg").startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    "command",
    [
        "train bilstm --train labelled.csv --dev labelled.csv --out run",
        "crossval bilstm bimpm --train labelled.csv --out folds",
        "reproduce fusion --corpus . --images . --out tables",
        "tune --data claims.csv --out tuned",
        "data features --images .",
        "generate --premise Rain --label neutral",
        "check --premise Rain Water --device cuda",
        "check --premise Rain Water --judge old-run",
        "check --image pagoda.jpg Water --vision-model llava",
        "check --premise Rain Water --text-model roberta",
    ],
)
def test_what_needs_torch_says_in_one_line_what_to_install(command):
    shutil.copytree(ROOT / "tests/release/8888ce2/run", "old-run", dirs_exist_ok=True)
    for model_type in ("llava", "roberta"):
        Path(model_type).mkdir(exist_ok=True)
        write(f"{model_type}/config.json", json.dumps({"model_type": model_type}))
    stderr = run(command, status=1).stderr
    assert stderr.splitlines()[-1].endswith("needs an extra: pip install 'groundnli[torch]'")
    assert "Traceback" not in stderr
