import io
import json
import socket
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import pytest
import schemathesis
from fastapi.testclient import TestClient
from helpers import Listed, WordJudge, leaning
from hypothesis import HealthCheck, settings
from PIL import Image

from groundnli import Example, Judge, Verdict, open_photo
from groundnli.core.validation import ValidatingJudge
from groundnli.curation.explaining import Occlusion
from groundnli.generation.verifying import VerifiedGenerator
from groundnli.web.api import api_app
from groundnli.web.server import Listener
from groundnli.web.site import Access


def app_of(judge, access=None, places=8):
    judge = ValidatingJudge(judge)
    generator = VerifiedGenerator(Listed("A red thing.", "A blue thing."), judge)
    return api_app(judge, generator, access or Access(), places)


def client_of(*arguments):
    return TestClient(app_of(*arguments), "http://localhost")


def png(size=(8, 8), mode="RGB"):
    content = io.BytesIO()
    Image.new(mode, size, "red").save(content, "PNG")
    return content.getvalue()


def encoded(content):
    return b64encode(content).decode()


@pytest.fixture
def client():
    with client_of(WordJudge()) as client:
        yield client


def test_json_and_uploads_give_the_objects_that_check_prints(client, cli, word_judge, photos):
    claims = ["It is red.", "It is blue."]
    printed = cli("check", "--image", photos / "red.png", "--json", *claims).records
    expected = {"verdicts": [record | {"image": None} for record in printed]}
    assert (
        client.post("/v1/check", json={"image": encoded(png()), "claims": claims}).json()
        == expected
    )
    assert (
        client.post("/v1/check", data={"claims": claims}, files={"image": png()}).json() == expected
    )
    asked = {"image": encoded(png()), "label": "contradiction"}
    assert client.post("/v1/generate", json=asked).json()["sentences"][0]["text"] == "A blue thing."


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "neither a photo nor a premise"),
        ({"image": "photos/red.png"}, "no path or address is opened"),
        ({"image": encoded(b"no picture")}, "not a picture"),
        ({"image": encoded(png((12_000, 11_000), "1"))}, "120,000,000 pixels"),
        ({"premise": "red", "claims": ["a"] * 101}, "at most 100"),
        ({"premise": "red", "claims": ["It is. " * 101], "sentences": True}, "limit is 100"),
        ({"premise": "a" * 10_001}, "the limit is 10,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_requests_get_422_and_the_cause(client, body, cause):
    response = client.post("/v1/check", json={"claims": ["It is red."]} | body)
    assert (response.status_code, cause in response.json()["detail"]) == (422, True), response.text


@pytest.mark.parametrize("announced", [True, False])
def test_a_body_past_its_limit_gets_413(client, announced):
    body = b" " * 50_000_001
    response = client.post("/v1/check", content=body if announced else iter([body]))
    assert (response.status_code, "50,000,000 bytes" in response.text) == (413, True)


def test_foreign_hosts_and_origins_are_refused(client):
    for headers in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert client.get("/v1/health", headers=headers).status_code == 403
    assert client.get("/v1/health", headers={"Origin": "http://localhost"}).status_code == 200


def test_other_machines_need_a_token(cli):
    assert cli("serve", "--host", "0.0.0.0").fails_with("--token", status=2)
    client = client_of(WordJudge(), Access("0.0.0.0", "sesame"))
    assert client.get("/v1/health", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/v1/health", headers={"Authorization": "Bearer sesame"}).status_code == 200
    assert client.get("/?token=sesame").status_code == client.get("/v1/health").status_code == 200


def test_a_busy_model_leaves_health_answering_and_a_full_queue_says_when_to_retry():
    started, released = threading.Event(), threading.Event()

    class Slow(WordJudge):
        def check_many(self, examples):
            started.set()
            released.wait(30)
            return super().check_many(examples)

    body = {"premise": "red", "claims": ["red"]}
    with client_of(Slow(), None, 1) as client, ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/v1/check", json=body)
        started.wait(30)
        assert client.get("/v1/health").json()["queued"] == 1
        refused = client.post("/v1/check", json=body)
        released.set()
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
        assert first.result().status_code == client.post("/v1/check", json=body).status_code == 200


def test_explaining_streams_progress_and_frees_its_place(client):
    response = client.post("/v1/explain", json={"image": encoded(png()), "claim": "red"})
    *steps, last = map(json.loads, response.text.splitlines())
    assert ([step["done"] for step in steps], list(last)) == (
        list(range(1, 17)),
        ["overlay", "matters"],
    )
    assert client.get("/v1/health").json()["queued"] == 0


@pytest.mark.parametrize("without_red", [0.2, 0.5, 0.7])
@pytest.mark.parametrize("effect_of_red", [0.15, -0.15])
def test_the_overlay_falls_on_the_half_that_the_verdict_rests_on(without_red, effect_of_red):
    class SeesRed(Judge):
        def check_many(self, examples):
            for example in examples:
                colours = {c: n for n, c in open_photo(example.image).getcolors()}
                sure = without_red + effect_of_red * colours.get((255, 0, 0), 0) / 2500
                yield Verdict.from_probabilities(example, leaning("entailment", sure))

    photo = Image.new("RGB", (100, 50), "blue")
    photo.paste("red", (50, 0, 100, 50))
    occlusion = Occlusion(SeesRed(), Example("Red.", image=photo))
    list(occlusion.steps())
    assert occlusion.heat()[:, 3:].sum() > 0.9 * occlusion.heat().sum() > 0


def test_answers_are_sent_without_waiting_for_an_acknowledgement():
    with (
        Listener("127.0.0.1", 0)._socket as listening,
        socket.create_connection(listening.getsockname()),
        listening.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


spec = schemathesis.openapi.from_asgi("/openapi.json", app_of(WordJudge(), Access("0.0.0.0")))


@spec.parametrize()
@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@pytest.mark.slow
def test_no_request_that_the_spec_suggests_breaks_the_server(case):
    case.call_and_validate(checks=[schemathesis.checks.not_a_server_error])
