"""The names, flags, JSON keys and routes of release 8888ce2 are all still there."""

import json
from base64 import b64encode
from pathlib import Path

import httpx
import pytest
import users_program
from servers import running
from typer.main import get_command

from groundnli.cli.main import app

RELEASED = json.loads((Path(__file__).with_name("8888ce2") / "surface.json").read_text())
JUDGE = "users_program:Colours"


def keys_in(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, prefix)}
    inner = value.items() if isinstance(value, dict) else ()
    return {key for k, v in inner for key in {prefix + k, *keys_in(v, f"{prefix}{k}.")}}


def test_a_program_with_its_own_judge():
    assert "no photo" in users_program.with_its_own_judge()


@pytest.mark.model
def test_a_program_with_the_pretrained_models():
    assert users_program.with_the_pretrained_models() == "entailment"


@pytest.mark.parametrize("name", RELEASED["flags"])
def test_a_command_has_its_flags(name):
    command = get_command(app)
    for word in name.split():
        command = command.commands[word]
    flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    assert flags >= set(RELEASED["flags"][name].split())


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(
            case, id=case["command"], marks=[getattr(pytest.mark, m) for m in case["marks"]]
        )
        for case in RELEASED["printed"]
    ],
)
def test_a_command_prints_its_keys(cli, case):
    outcome = cli(*case["command"].split(), "--json")
    assert keys_in(outcome.records) >= set(case["keys"].split()) != set(), outcome.err


@pytest.mark.model
def test_the_routes_take_and_give_their_keys(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    sources = {
        "image": b64encode(Path("circle.png").read_bytes()).decode(),
        "premise": "A red dot.",
    }
    with (
        running("serve", "--judge", JUDGE) as (address, _),
        httpx.Client(base_url=address, timeout=300) as client,
    ):
        assert client.get("/v1/health").json().keys() >= {"status", "queued", "sources"}
        asked = sources | {"claims": ["A dog. It is red.", "Why?"], "sentences": True}
        judged, failed = client.post("/v1/check", json=asked).json()["verdicts"]
        found = {"claim", "label", "probabilities", "evidence", "failed_words"}
        assert judged.keys() >= {"id", "image", "premise", "sentences", *found}
        assert (judged["sentences"][0].keys() >= found, failed["error"]) == (
            True,
            "it is a question",
        )
        form = {"data": {"claims": ["Red."]}, "files": {"image": Path("circle.png").read_bytes()}}
        assert client.post("/v1/check", **form).json()["verdicts"][0]["label"] == "contradiction"
        *steps, last = client.post("/v1/explain", json=sources | {"claim": "red"}).iter_lines()
        assert json.loads(steps[0]).keys() >= {"done", "total"}
        assert "overlay" in json.loads(last)
        written = client.post("/v1/generate", json=sources | {"label": "entailment", "n": 1}).json()
        assert written["sentences"][0].keys() >= {"text", "label", "probabilities"}
        assert "detail" in client.post("/v1/check", json={}).json()
        assert [client.get(page).status_code for page in ("/", "/docs", "/openapi.json")] == [
            200
        ] * 3
