"""Asking an OpenAI-compatible server, and telling a fault of one request from a fault of all."""

import json
import logging
import os
import threading
from collections import Counter
from contextlib import suppress
from functools import cached_property
from textwrap import shorten
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import TypeAdapter, ValidationError

from groundnli.backends.endpoint.answers import Reply, Token
from groundnli.backends.endpoint.dialects import Dialect
from groundnli.core.errors import EndpointDownError, EndpointError, GroundnliError
from groundnli.core.spelling import option

log = logging.getLogger(__name__)

KEY_VARIABLE = "GROUNDNLI_API_KEY"
RETRIES = 5
"""The library waits half a second before the first, and twice as long before each next."""

_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_STATUSES_OF_A_REQUEST = (400, 413, 415, 422)
_TOKENS = TypeAdapter(list[Token])

Content = list[dict[str, Any]]


class Server:
    """Threads may share it."""

    def __init__(self, address: str, concurrency: int) -> None:
        self.address, self.concurrency = _checked(address), concurrency
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise GroundnliError(f"{KEY_VARIABLE} holds a character that no key has.")
        self._places, self._lock = threading.BoundedSemaphore(concurrency), threading.Lock()
        self._dialects: dict[str, Dialect] = {}
        self._told: set[str] = set()
        self.usage: Counter[str] = Counter()
        """Answered `requests`, and their `prompt_tokens` and `completion_tokens` if reported."""

    def announce(self, model: str, sent: str) -> None:
        """Before the first request, so that a wrong address is not retried."""
        served = self._served
        if sent not in self._told:
            self._told.add(sent)
            log.warning("%s are being sent to %s.", sent, self.address)
            if len(served) == 1 and model not in served[0]:
                log.warning("%s", self.redacted(f"Its only model is {served[0]}, not {model}."))

    def ask(self, model: str, content: Content, probe: Content, **settings: Any) -> Reply:
        """A failure is this request's own only if the harmless `probe` gets through."""
        with self._places:
            try:
                return self._ask(self._client, model, content, settings)
            except openai.APIError as error:
                self._stop_if_misnamed(error, model)
            once = self._client.with_options(max_retries=0)
            try:
                self._ask(once, model, probe, {"tokens": 8})
            except openai.APIError as error:
                self._stop_if_misnamed(error, model)
                if getattr(error, "status_code", None) in _STATUSES_OF_A_REQUEST:
                    raise EndpointError(self._fault(f"cannot judge with {model}", error)) from None
                raise EndpointDownError(self._fault("keeps failing", error)) from None
            try:
                return self._ask(once, model, content, settings)
            except openai.APIError as error:
                if isinstance(error, openai.RateLimitError | openai.APIConnectionError):
                    raise EndpointDownError(self._fault("keeps failing", error)) from None
                raise GroundnliError(f"the endpoint failed on it ({self._cause(error)})") from None

    def redacted(self, text: str) -> str:
        """Whatever the server says may quote the key."""
        text = text.replace(self._key, "[key]") if self._key else text
        return shorten(text, 240, placeholder="\u2026")

    @cached_property
    def _client(self) -> openai.OpenAI:
        try:
            timeout = float(os.environ.get("GROUNDNLI_TIMEOUT") or 120)
        except ValueError:
            raise EndpointError("GROUNDNLI_TIMEOUT is not a number of seconds.") from None
        return openai.OpenAI(
            base_url=self.address,
            api_key="unused",
            max_retries=RETRIES,
            timeout=openai.Timeout(timeout, connect=5),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                event_hooks={"request": [self._with_own_headers], "response": [_refusal_as_such]},
            ),
        )

    def _with_own_headers(self, request: Any) -> None:
        """The library adds what OPENAI_ variables hold, which is not meant for this server."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    @cached_property
    def _served(self) -> list[str]:
        """Empty where the server does not tell."""
        try:
            listed = self._client.with_options(max_retries=0).get("/models", cast_to=str)
        except openai.APIConnectionError as error:
            raise EndpointError(
                self._fault("does not answer", error)
                + " Check the address, and that it is running."
            ) from None
        except openai.APIError:
            return []
        with suppress(ValueError, KeyError, TypeError):
            return [str(model["id"]) for model in json.loads(listed)["data"]]
        return []

    def _ask(
        self, client: openai.OpenAI, model: str, content: Content, settings: dict[str, Any]
    ) -> Reply:
        dialect = self._dialects.get(model, Dialect())
        chat = {"model": model, "messages": [{"role": "user", "content": content}]}
        while True:
            try:
                # As text, since each server departs from the library's types in its own way.
                body = chat | dialect.settings(**settings)
                response = client.post("/chat/completions", body=body, cast_to=str)
                break
            except openai.APIStatusError as error:
                if error.status_code not in (400, 403, 422, 501):
                    raise
                if (plainer := dialect.without(error.message)) is None:
                    raise
                dialect = plainer
        self._dialects[model] = dialect
        return self._reply(response)

    def _reply(self, response: str) -> Reply:
        try:
            body = json.loads(response)
            choice, usage = body["choices"][0], body.get("usage") or {}
            text = choice["message"].get("content") or choice["message"].get("refusal") or ""
            reply = Reply(text=text, tokens=[], is_cut_off=choice.get("finish_reason") == "length")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EndpointError(
                f"The endpoint {self.address} did not answer with a chat completion "
                f"({self.redacted(response)}). Check the address."
            ) from None
        with suppress(ValidationError, KeyError, TypeError):
            reply.tokens = _TOKENS.validate_python(choice["logprobs"]["content"])
        with self._lock:
            counts = {name: n for name, n in usage.items() if isinstance(n, int)}
            self.usage.update(counts, requests=1)
        return reply

    def _stop_if_misnamed(self, error: openai.APIError, model: str) -> None:
        status = getattr(error, "status_code", 0)
        if status in (401, 403):
            problem = "refuses the key in" if self._key else "needs a key in"
            raise EndpointError(f"The endpoint {self.address} {problem} {KEY_VARIABLE}.") from None
        if status in (404, 405) or 300 <= status < 400:
            served = self.redacted(", ".join(self._served))
            hint = f"It has {served}." if served else "The address mostly ends in /v1."
            raise EndpointError(f"{self._fault(f'has no model {model}', error)} {hint}") from None

    def _fault(self, what: str, error: openai.APIError) -> str:
        return f"The endpoint {self.address} {what} ({self._cause(error)})."

    def _cause(self, error: openai.APIError) -> str:
        if not isinstance(error, openai.APIStatusError):
            return self.redacted(str(error.__cause__ or "") or error.message).rstrip(".")
        said = error.body.get("message") if isinstance(error.body, dict) else error.body
        return self.redacted(f"status {error.status_code}: {said or 'no reason'}").rstrip(".")


def _refusal_as_such(response: Any) -> None:
    """llama.cpp and Ollama answer 500 if their model reads no photos, and no retry mends that."""
    if response.status_code == 500 and b"image input" in response.read():
        response.status_code = 400


def _checked(address: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.username or parts.password or parts.query:
            raise GroundnliError(
                f"{option('endpoint')} takes no password or query. Put a key in {KEY_VARIABLE}."
            )
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
            return f"{parts.scheme}://{parts.netloc}{path}"
    raise GroundnliError(f"{option('endpoint')} takes an address like http://localhost:8000/v1.")
