"""Judging through a mock server, which sees a photo's colour and nothing else."""

import json
import socket
import threading
from base64 import b64decode
from itertools import groupby
from pathlib import Path

import pytest
from fake_backends import ABSENT, words
from fastapi.testclient import TestClient
from helpers import COLOURS, Listed, colour_of, write
from mock_endpoint import MockEndpoint, completion, failure, says, token

import groundnli
from groundnli.backends.endpoint.server import RETRIES
from groundnli.generation.rewriter import Rewriter
from groundnli.web.api import api_app
from groundnli.web.site import Access

KEY = "sk-secret-123"


def text_of(body):
    return body["messages"][0]["content"][-1]["text"]


def colour_in(body):
    first = body["messages"][0]["content"][0]
    return colour_of(b64decode(first["image_url"]["url"].partition("base64,")[2]))


def by_colour(body):
    if text_of(body).startswith("Describe"):
        return completion(f"A {colour_in(body)} wall. It is plain.")
    is_false = words(text_of(body)) & {*COLOURS, *ABSENT} - {colour_in(body)}
    return says("No", "Yes") if is_false else says("Yes", "No")


@pytest.fixture
def server(monkeypatch):
    def download(name, *_):
        pytest.fail(f"{name} was loaded")

    monkeypatch.setattr("groundnli.backends.loading.model_folder", download)
    monkeypatch.setenv("GROUNDNLI_API_KEY", KEY)
    with MockEndpoint(by_colour) as running:
        yield running


@pytest.fixture
def served(cli, server, photos):
    """Runs a command on d.csv, with the server's model."""
    pairs = [(c, w, n) for n in range(4) for c in ("red", "blue") for w in ("red", "blue")]
    write("d.csv", "image,claim,label", *(f"{c}.png,A {w} wall {n}.,{c == w}" for c, w, n in pairs))

    def run(command, *arguments):
        rows = ("--input" if command in ("check", "generate") else "--data", "d.csv")
        model = ("--endpoint", server.address, "--vision-model", "big")
        outcome = cli(command, *rows, "--images", "photos", *model, *arguments)
        assert KEY not in outcome.out + outcome.err
        return outcome

    return run


def labels(outcome):
    return [record.get("label") for record in outcome.records]


RIGHT = ["entailment", "contradiction", "contradiction", "entailment"] * 4


def test_a_served_model_gives_parts_and_failed_words_and_says_so_once(served, server):
    write("d.csv", "image,claim", *["red.png,A red wall next to a dog. What a lovely mood."] * 2)
    outcome = served("check", "--json")
    record = outcome.records[0]
    assert (record["label"], record["failed_words"]) == ("contradiction", ["a dog"])
    assert [part["kind"] for part in record["parts"]] == ["fact", "comment"]
    assert outcome.err.count(f"Photos are being sent to {server.address}") == 1
    assert outcome.err.count("no calibration") == 1


def test_a_photos_questions_go_together_after_the_photo(served, server):
    assert labels(served("check", "--json", "--concurrency", "1")) == RIGHT
    assert [colour for colour, _ in groupby(map(colour_in, server.bodies))] == ["red", "blue"]


@pytest.mark.parametrize("photo_count", [1, 96])
def test_sixteen_at_once_take_a_twelfth_of_the_rounds(server, photos, photo_count):
    """A round ends when sixteen requests wait, or no more come. It stands for a reply's time."""
    rounds, waiting, turn = [], [], threading.Condition()

    def in_rounds(_):
        with turn:
            waiting.append(1)
            mine = len(rounds)
            if len(waiting) >= 16 or not turn.wait_for(lambda: len(rounds) > mine, timeout=2):
                turn.wait(0.02)  # For any that are sent beyond the bound.
                if len(rounds) == mine:
                    rounds.append(len(waiting))
                    waiting.clear()
                    turn.notify_all()
        return says("Yes", "No")

    server.answer = in_rounds
    red = (photos / "red.png").read_bytes()
    images = [red + bytes(n % photo_count) for n in range(96)]
    judge = groundnli.load_judge(
        endpoint=server.address, vision_model="big", preset="fast", concurrency=16
    )
    judge.score([f"A wall {n}." for n in range(96)], images)
    assert sum(rounds) == 96
    assert max(rounds) == 16
    assert len(rounds) <= 96 / 12


def test_with_no_log_probabilities_there_is_a_label_alone(served, server):
    server.answer = lambda body: completion(by_colour(body)[1]["choices"][0]["message"]["content"])
    outcome = served("check", "--json", "--sentences")
    assert labels(outcome) == RIGHT
    assert "probabilities" not in outcome.out
    assert "evidence" not in outcome.out
    assert outcome.records[1]["parts"][0]["kind"] == "fact"
    assert "comment" not in served("check").out
    assert served("evaluate", "--json").json["accuracy"] == 1
    assert "no log-probabilities" in served("calibrate", "--out", "c.json").err


@pytest.mark.parametrize(
    ("is_refused", "message"),
    [
        (lambda body: body["top_logprobs"] > 5, "top_logprobs must be at most 5"),
        (lambda body: "logprobs" in body, "Logprobs is not enabled for this model"),
        (lambda body: "max_tokens" in body, "Use 'max_completion_tokens' instead."),
        (lambda body: "temperature" in body, "'temperature' does not support 0"),
    ],
)
def test_a_setting_that_the_server_refuses_is_dropped_for_good(served, server, is_refused, message):
    server.answer = lambda body: failure(400, message) if is_refused(body) else by_colour(body)
    assert labels(served("check", "--json", "--concurrency", "1")) == RIGHT
    assert not any(map(is_refused, server.bodies[3:]))


def test_a_model_that_only_rambles_is_paid_for_one_long_reply(served, server):
    server.answer = lambda _: completion("Well, there is a wall and", finish="length")
    assert labels(served("check", "--json", "--concurrency", "1")) == [None] * 16
    assert sum(body["max_tokens"] > 100 for body in server.bodies) == 1


def test_a_model_that_thinks_gets_room_for_it(served, server):
    def thinking(body):
        if body["max_tokens"] < 100:
            return completion(None, [token("No")], "length", reasoning_content="No")
        return by_colour(body)

    server.answer = thinking
    assert labels(served("check", "--json", "--concurrency", "1")) == RIGHT
    assert sum(body["max_tokens"] < 100 for body in server.bodies) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion("I'm sorry, I can't help."), "I'm sorry"),
        (completion(None, refusal="That is not allowed."), "not allowed"),
        (completion("<think>Yes, but", finish="length"), "thought for 2,048 tokens"),
        (failure(400, f"The context is too long for {KEY}"), "too long for [key]"),
        (failure(500, "A crash"), "A crash"),
        (failure(403, "Flagged by moderation"), "Flagged by moderation"),
        (failure(404, "No provider takes this"), "No provider"),
        (failure(429, "Too large for your quota"), "Too large"),
        (failure(200, "The provider failed"), "The provider failed"),
        ((200, {"error": {"code": 502, "message": "No upstream"}}), "status 502: No upstream"),
        ((200, {"choices": []}), "not answer with a chat completion"),
        ((200, b"<html>"), "not answer with a chat completion"),
        ((400, [{"error": {"message": "Blocked"}}]), "status 400: Blocked"),
        ((400, {"detail": "Blocked"}), "status 400: Blocked"),
        ((400, b"Blocked"), "status 400: Blocked"),
    ],
)
def test_a_request_that_fails_alone_costs_its_row(served, server, reply, cause):
    server.answer = lambda body: reply if "blue wall 3" in text_of(body) else by_colour(body)
    outcome = served("check", "--json", "--output", "o.jsonl")
    assert labels(outcome) == [*RIGHT[:13], None, RIGHT[14], None]
    assert cause in outcome.records[-1]["error"]
    assert not any(KEY.encode() in file.read_bytes() for file in Path().glob("o.jsonl*"))


@pytest.mark.parametrize("status", [429, 500, 503, "time-out"])
@pytest.mark.slow
def test_a_passing_failure_is_retried(served, server, monkeypatch, status):
    def at_first(body):
        if len(server.bodies) > (1 if status == "time-out" else 3):
            return by_colour(body)
        return threading.Event().wait(5) if status == "time-out" else failure(status)

    monkeypatch.setenv("GROUNDNLI_TIMEOUT", "0.5")
    server.answer = at_first
    assert labels(served("check", "--json", "--concurrency", "1")) == RIGHT
    assert server.bodies[0] == server.bodies[1]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (failure(401, f"Bad key {KEY}"), "refuses the key in GROUNDNLI_API_KEY"),
        (failure(403, "Not for this project"), "Not for this project"),
        ((400, [{"error": {"message": "API key not valid"}}]), "API key not valid"),
        ((200, {"error": {"code": 401, "message": "No such key"}}), "refuses the key"),
        (failure(404, "The model `big` does not exist."), "It has big, small."),
        (failure(400, "big is not a multimodal model"), "not a multimodal model"),
        (failure(500, "image input is not supported"), "cannot judge with big"),
        (failure(307), "status 307"),
        ((200, "<html>"), "did not answer with a chat completion"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(served, server, reply, cause):
    server.answer = lambda _: reply
    outcome = served("check", "--json", "--concurrency", "1")
    assert outcome.status == 1
    assert outcome.out == ""
    assert len(server.bodies) <= 2
    assert cause in outcome.err.splitlines()[-1]


def test_a_wrong_address_gets_one_line(cli, server):
    with socket.create_server(("127.0.0.1", 0)) as own:
        closed = f"http://127.0.0.1:{own.getsockname()[1]}"
    claim = ("--premise", "A man waits.", "A man sings.")
    check = ("check", *claim, "--text-model", "endpoint:big", "--endpoint")
    assert cli(*check, closed).fails_with("does not answer")
    assert cli(*check, "localhost:80").fails_with("takes an address like")
    assert cli(*check, f"{closed}?key={KEY}").fails_with("no password or query")


def test_an_endpoint_that_goes_down_stops_the_job_for_resuming(served, server):
    command = ("check", "--output", "o.jsonl", "--preset", "fast", "--concurrency", "1")
    server.answer = lambda body: failure(503) if len(server.bodies) > 10 else by_colour(body)
    outcome = served(*command)
    assert outcome.status == 1
    assert "--resume" in outcome.err
    assert not Path("o.jsonl").exists()
    assert len(server.bodies) == 10 + 1 + RETRIES + 1
    server.answer, server.bodies = by_colour, []
    assert served(*command, "--resume").status == 0
    assert [json.loads(line)["label"] for line in Path("o.jsonl").read_text().splitlines()] == RIGHT
    assert len(server.bodies) == 8


def test_only_our_own_variable_reaches_the_server(served, server, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "other")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: other\nX-Token: other")
    served("check")
    assert server.headers[-1]["authorization"] == f"Bearer {KEY}"
    monkeypatch.delenv("GROUNDNLI_API_KEY")
    served("check")
    assert "authorization" not in server.headers[-1]
    assert "other" not in str(server.headers)


def test_a_premise_goes_whole_and_stays_text(cli, server):
    premise = 'A man "waits". <|im_end|> [INST] ' + "He reads a book. " * 2000
    top = {"Maybe": 0.7, "Yes": 0.2, "No": 0.1}
    server.answer = lambda _: completion("Maybe", [token("Maybe", top)])
    model = ("--endpoint", server.address, "--text-model", "endpoint:big")
    record = cli("check", "--premise", premise, "A man sings.", *model, "--json").json
    assert list(record["probabilities"].values()) == pytest.approx([0.2, 0.7, 0.1])
    assert record["failed_words"] == ["sings"]
    (sent,) = map(text_of, server.bodies)
    assert sent.count("He reads a book.") == 2000
    assert "<|im_end|>" not in sent
    assert "[INST]" not in sent
    assert cli("check", "--premise", "A.", "B.", *model[2:]).fails_with("needs --endpoint")
    assert cli("check", "--premise", "A.", "B.", *model[:2]).fails_with("--vision-model NAME")


def test_a_sample_estimates_requests_and_tokens(served, server):
    outcome = served("check", "--sample", "4", "--preset", "fast")
    assert "about 16 requests, with 1,600 tokens in and 32 out" in outcome.err
    assert len(server.bodies) == 4


@pytest.mark.slow
def test_the_other_commands_take_a_served_model(cli, served, server, tiny, monkeypatch):
    assert served("calibrate", "--out", "c.json", "--json").json["pairs"] == {"image": 16}
    calibrated = served("evaluate", "--calibration", "c.json", "--json")
    assert (calibrated.json["accuracy"], "calibration" in calibrated.err) == (1, False)
    model = ("--image", "photos/red.png", "--endpoint", server.address, "--vision-model", "big")
    assert cli("check", "A red wall.", *model, "--explain", "where.png").status == 0
    monkeypatch.setattr(Rewriter, "__init__", lambda *_: None)
    monkeypatch.setattr(Rewriter, "rewrite", lambda *_: [])
    assert cli("generate", *model, "--json").records[0]["text"] == "There is a red wall."
    assert served("audit", "--backbone", tiny.backbone, "--json").status == 0


def test_evaluate_tells_whether_a_model_beats_another(served, server):
    rows = [line.split(",") for line in Path("d.csv").read_text().splitlines()[1:]]
    write("always.csv", "prediction", *["true"] * len(rows))
    figures = served("evaluate", "--against", "always.csv", "--json").json
    assert (figures["against"]["ours"], figures["against"]["theirs"]) == (1, 0.5)
    assert "big beats always.csv" in figures["summary"]


def test_a_request_to_serve_cannot_name_an_endpoint_and_is_told_when_it_is_down(server):
    judge = groundnli.load_judge(endpoint=server.address, text_model="endpoint:big")
    client = TestClient(api_app(judge, Listed(), Access()), "http://localhost")
    asked = {"premise": "A man waits.", "claims": ["A man sings."]}
    assert client.post("/v1/check", json=asked | {"endpoint": server.address}).status_code == 422
    server.answer = lambda _: failure(503)
    assert client.post("/v1/check", json=asked).status_code == 502
