"""The ways of particular servers and networks, played by mocks on loopback."""

import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler

import pytest
from mock_endpoint import MockEndpoint, completion, failure, says

from groundnli.backends.endpoint.backend import ServedText
from groundnli.backends.endpoint.server import Server
from groundnli.core.errors import EndpointError

KEY = "sk-secret-123"
YES = says("Yes", "No")


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GROUNDNLI_API_KEY", KEY)
    with MockEndpoint(lambda _: YES) as running:
        yield running


def backend_at(address):
    return ServedText(Server(address, 1), "endpoint:big", "{} {}".format)


def labels(backend, *premises):
    """Each premise's likeliest label, or its error."""
    results = backend.infer([(premise, "A claim.") for premise in premises or ["A premise."]])
    return [max(r, key=r.get) if isinstance(r, dict) else str(r) for r in results]


def text_of(body):
    return body["messages"][0]["content"][-1]["text"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST", "127.1", "0.0.0.0"])
@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5")])
def test_nothing_for_this_machine_goes_to_a_proxy(server, monkeypatch, host, variable, scheme):
    with MockEndpoint(lambda _: YES) as proxy:
        monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{proxy.server_port}")
        assert labels(backend_at(f"http://{host}:{server.server_port}")) == ["entailment"]
    assert proxy.bodies == []
    assert len(server.bodies) == 1


def test_another_host_is_reached_through_the_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{server.server_port}")
    assert labels(backend_at("http://models.test/v1")) == ["entailment"]
    assert server.headers[0]["host"] == "models.test"


def test_another_host_is_reached_through_a_socks_proxy(server, monkeypatch):
    asked = []

    def after_a_socks_handshake(handler):
        handler.rfile.read(3)
        handler.wfile.write(b"\5\0")
        asked.append(handler.rfile.read(5 + len("models.test") + 2)[5:-2])
        handler.wfile.write(b"\5\0\0\1" + bytes(6))
        BaseHTTPRequestHandler.handle(handler)

    monkeypatch.setattr(server.RequestHandlerClass, "handle", after_a_socks_handshake)
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_port}")
    assert labels(backend_at("http://models.test/v1")) == ["entailment"]
    assert set(asked) == {b"models.test"}


def test_a_proxy_of_an_unknown_kind_gets_one_line_without_its_password(server, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://me:secret@127.0.0.1:{server.server_port}")
    with pytest.raises(EndpointError, match="ALL_PROXY cannot be used") as caught:
        labels(backend_at("http://models.test/v1"))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "refusal",
    [
        (400, [{"error": {"code": 400, "message": 'Unknown name "logprobs"'}}]),
        (400, {"detail": "logprobs is not supported"}),
        (422, {"detail": [{"loc": ["body", "logprobs"], "msg": "Extra inputs are forbidden"}]}),
        (400, {"error": "logprobs is not supported"}),
        (400, {"error": {"message": "Unsupported parameter.", "param": "logprobs"}}),
        (400, b"logprobs is not supported"),
        (200, {"error": {"message": "logprobs is not supported"}}),
    ],
)
def test_a_refused_setting_is_dropped_whatever_the_form_of_the_error(server, refusal):
    server.answer = lambda body: refusal if "logprobs" in body else completion("No")
    assert labels(backend_at(server.address)) == ["contradiction"]


def test_a_setting_that_an_error_only_echoes_is_kept(server):
    def refusing_temperature(body):
        detail = [{"loc": ["body", "temperature"], "msg": "Forbidden", "input": body}]
        return (422, {"detail": detail}) if "temperature" in body else YES

    server.answer = refusing_temperature
    assert labels(backend_at(server.address)) == ["entailment"]
    assert server.bodies[-1]["top_logprobs"] == 20


@pytest.mark.parametrize(
    ("least", "message", "requests"),
    [
        (16, "Invalid 'max_tokens': integer below minimum value. Expected a value >= 16", 2),
        (64, "max_tokens must be at least 64", 3),
        (500, "Could not finish the message because max_tokens or model output limit was met", 3),
    ],
)
def test_the_budget_of_tokens_grows_to_what_the_server_needs(server, least, message, requests):
    server.answer = lambda body: failure(400, message) if body["max_tokens"] < least else YES
    assert labels(backend_at(server.address), "One.", "Two.") == ["entailment"] * 2
    assert len(server.bodies) == requests


def test_content_in_parts_is_read_without_its_thinking(server):
    parts = [{"type": "thinking", "thinking": "Yes?"}, {"type": "text", "text": "No."}]
    server.answer = lambda _: completion(parts)
    assert labels(backend_at(server.address)) == ["contradiction"]


@pytest.mark.parametrize(
    ("fault", "cause"), [("time-out", "GROUNDNLI_TIMEOUT"), ("hang-up", "disconnected")]
)
def test_a_row_that_never_gets_a_reply_fails_alone(server, monkeypatch, fault, cause):
    def answer(body):
        if "Hard" not in text_of(body):
            return YES
        threading.Event().wait(3 if fault == "time-out" else 0)
        raise ConnectionError

    monkeypatch.setenv("GROUNDNLI_TIMEOUT", "0.5")
    monkeypatch.setattr("groundnli.backends.endpoint.server.RETRIES", 0)
    server.answer = answer
    failed, judged = labels(backend_at(server.address), "Hard.", "Easy.")
    assert cause in failed
    assert judged == "entailment"


def test_a_rate_limit_inside_a_200_is_retried(server):
    limited = 200, {"error": {"code": 429, "message": "Slow down"}}
    server.answer = lambda _: limited if len(server.bodies) < 4 else YES
    assert labels(backend_at(server.address)) == ["entailment"]


def thinking_unless_told(body):
    if body.get("reasoning_effort") == "none":
        return YES
    return completion("", finish="length", reasoning="Let me see")


@pytest.mark.parametrize(("owner", "requests"), [("library", 2), ("someone", 3)])
def test_ollama_is_told_not_to_think(server, owner, requests):
    server.answer, server.models = thinking_unless_told, [{"id": "big", "owned_by": owner}]
    assert labels(backend_at(server.address), "One.", "Two.") == ["entailment"] * 2
    assert len(server.bodies) == requests


def test_a_model_that_must_think_is_asked_only_once_not_to(server):
    def answer(body):
        if "reasoning_effort" in body:
            return failure(400, "Bad request")
        return YES if body["max_tokens"] > 100 else thinking_unless_told(body)

    server.answer = answer
    assert labels(backend_at(server.address), "One.", "Two.") == ["entailment"] * 2
    assert sum("reasoning_effort" in body for body in server.bodies) == 1


@pytest.mark.parametrize("kept", [4096, 2050])
def test_a_premise_that_the_server_cuts_in_silence_is_an_error(server, kept):
    def with_a_context_of_4096(body):
        tokens = len(text_of(body).split())
        return 200, YES[1] | {"usage": {"prompt_tokens": tokens if tokens <= 4096 else kept}}

    server.answer = with_a_context_of_4096
    premises = ["word " * count for count in (4090, 5000, 3000, 4200, 10)]
    results = labels(backend_at(server.address), *premises)
    assert results[::2] == ["entailment"] * 3
    assert all(f"read only {kept:,} tokens" in result for result in results[1::2])
    assert len(server.bodies) == 5 + 3


def test_a_used_backend_is_pickled_without_its_key(server, monkeypatch):
    backend = backend_at(server.address)
    labels(backend)
    pickled = pickle.dumps(backend)
    assert KEY.encode() not in pickled
    monkeypatch.setenv("GROUNDNLI_API_KEY", "the-workers-own")
    assert labels(pickle.loads(pickled)) == ["entailment"]
    assert server.headers[-1]["authorization"] == "Bearer the-workers-own"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_during_a_request_can_ask_too(server):
    arrived, release = threading.Event(), threading.Event()

    def answer(body):
        if "Slow" in text_of(body):
            arrived.set()
            release.wait(30)
        return YES

    server.answer, backend = answer, backend_at(server.address)
    with ThreadPoolExecutor() as threads:
        threads.submit(labels, backend, "Slow.")  # It holds the only slot.
        arrived.wait(30)
        child = multiprocessing.get_context("fork").Process(
            target=lambda: os._exit(labels(backend) != ["entailment"]), daemon=True
        )
        child.start()
        child.join(20)
        release.set()
    assert child.exitcode == 0
