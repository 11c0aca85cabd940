"""Asking an OpenAI-compatible server, and telling one request's failure from the server's."""

import json
import logging
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from groundnli.backends.endpoint.answers import Reply, Token
from groundnli.backends.endpoint.client import (
    KEY_VARIABLE,
    Client,
    RequestError,
    base_url,
    error_message,
)
from groundnli.backends.endpoint.dialects import Dialect, needs_more_tokens
from groundnli.core.errors import EndpointDownError, EndpointError, GroundnliError
from groundnli.runtime.processes import PerProcess

log = logging.getLogger(__name__)

RETRIES = 5
"""The library waits half a second before the first, and twice as long before each next."""
TOKENS_TO_ANSWER = 16
"""The least that Azure accepts."""

_REFUSALS_OF_A_SETTING = (200, 400, 403, 422, 501)
_REFUSALS_OF_A_REQUEST = (200, 400, 413, 415, 422)
_LONG_TEXT, _SMALLEST_CONTEXT = 2000, 500
"""In characters and in tokens. A prompt under either is not checked for truncation."""
_TOKENS = TypeAdapter(list[Token])

Content = list[dict[str, Any]]


class Question(NamedTuple):
    model: str
    photo: Content
    """Empty, or the photo's part of the message. It goes first, where a cache can match it."""
    text: str
    tokens: int = TOKENS_TO_ANSWER
    temperature: float = 0
    skip_thinking: bool = False


class Server(PerProcess):
    """Threads may share it. A pickled copy has no key, and reads its own process's."""

    def __init__(self, address: str, concurrency: int) -> None:
        self.address, self.concurrency = base_url(address), concurrency
        self._dialects: dict[str, Dialect] = {}
        self._announced: set[str] = set()
        # For each model, the most characters and tokens that it is known to have read whole.
        self._read_whole: dict[str, tuple[int, int]] = {}
        self.usage: Counter[str] = Counter()
        """Answered `requests`, and their `prompt_tokens` and `completion_tokens` if reported."""

    def announce(self, model: str, sent: str) -> None:
        """Says where the data goes. Call it before any thread asks: it makes the client."""
        served = list(self._models)
        if sent not in self._announced:
            self._announced.add(sent)
            log.warning("%s are being sent to %s.", sent, self.address)
            if len(served) == 1 and model not in served[0]:
                log.warning("%s", self.redacted(f"Its only model is {served[0]}, not {model}."))

    def ask(self, question: Question, probe: Question) -> Reply:
        """Raises `GroundnliError` if only this question fails.

        If the harmless `probe` fails too, no question can succeed: that is an `EndpointError`.
        """
        with self._client.slots:
            try:
                reply = self._ask(question, retry=True)
            except RequestError:
                reply = self._ask_after_probe(question, probe)
            with self._client.lock:
                self.usage.update(reply.usage, requests=1)
            self._refuse_if_truncated(question, reply)
            return reply

    def redacted(self, text: str) -> str:
        return self._client.redacted(text)

    @cached_property
    def _client(self) -> Client:
        return Client(self.address, self.concurrency, RETRIES)

    @cached_property
    def _models(self) -> dict[str, str | None]:
        """Each served model's owner, if the server lists them. A wrong address is not retried."""
        try:
            listed = self._client.request("/models", retry=False)
        except RequestError as error:
            if error.status:
                return {}
            advice = "Check the address, and that it is running."
            raise EndpointError(f"{self._fault('does not answer', error)} {advice}") from None
        with suppress(ValueError, KeyError, TypeError):
            return {str(model["id"]): model.get("owned_by") for model in json.loads(listed)["data"]}
        return {}

    def _ask_after_probe(self, question: Question, probe: Question) -> Reply:
        try:
            self._ask(probe, retry=False)
        except RequestError as error:
            raise self._reason_to_stop(error, probe.model) from None
        try:
            return self._ask(question, retry=False)
        except RequestError as error:
            raise GroundnliError(f"the endpoint failed on it ({self._cause(error)})") from None

    def _ask(self, question: Question, *, retry: bool) -> Reply:
        """Drops the settings that the server refuses, and remembers the dialect that worked."""
        known = dialect = self._dialects.get(question.model, Dialect())
        content = [*question.photo, {"type": "text", "text": question.text}]
        chat = {"model": question.model, "messages": [{"role": "user", "content": content}]}
        # Ollama, whose models belong to "library", thinks unless it is told not to.
        skip_thinking = question.skip_thinking or "library" in self._models.values()
        while True:
            settings = dialect.settings(question.tokens, question.temperature, skip_thinking)
            try:
                response = self._client.request("/chat/completions", chat | settings, retry=retry)
                reply = _parse(response)
                break
            except RequestError as error:
                if error.status not in _REFUSALS_OF_A_SETTING:
                    raise
                if needs_more_tokens(str(error)):
                    reply = Reply(text="", tokens=[], is_cut_off=True)
                    break
                if (plainer := dialect.without(str(error), settings)) is None:
                    raise
                dialect = plainer
        if dialect != known:
            self._dialects[question.model] = dialect
        return reply

    def _refuse_if_truncated(self, question: Question, reply: Reply) -> None:
        """Ollama cuts a prompt down to its context, and does not say so.

        The sign is that a longer prompt counts as just as many tokens. That takes one more
        request, so it is tried only for a prompt that is longer than any that was read whole.
        """
        length, tokens = len(question.text), reply.usage.get("prompt_tokens", 0)
        most_length, most_tokens = self._read_whole.get(question.model, (0, 0))
        is_longest = length > most_length or tokens > most_tokens
        if length < _LONG_TEXT or tokens < _SMALLEST_CONTEXT or not is_longest:
            return
        longer = question._replace(text=f"{question.text}{' Be brief.' * 8}")
        try:
            counted = self._ask(longer, retry=True).usage.get("prompt_tokens")
        except RequestError:  # A server that refuses a long prompt does not cut it.
            return
        if counted == tokens:
            raise GroundnliError(
                f"the endpoint read only {tokens:,} tokens of it. Give the model a longer "
                "context: for Ollama, set OLLAMA_CONTEXT_LENGTH"
            )
        self._read_whole[question.model] = max(length, most_length), max(tokens, most_tokens)

    def _reason_to_stop(self, error: RequestError, model: str) -> EndpointError:
        status = error.status or 0
        if status in (401, 403):
            problem = "refuses the key in" if self._client.key else "needs a key in"
            return EndpointError(self._fault(f"{problem} {KEY_VARIABLE}", error))
        if status in (404, 405) or 300 <= status < 400:
            served = self.redacted(", ".join(self._models))
            hint = f"It has {served}." if served else "The address mostly ends in /v1."
            return EndpointError(f"{self._fault(f'has no model {model}', error)} {hint}")
        if status in _REFUSALS_OF_A_REQUEST:
            return EndpointError(self._fault(f"cannot judge with {model}", error))
        return EndpointDownError(self._fault("keeps failing", error))

    def _fault(self, what: str, error: RequestError) -> str:
        return f"The endpoint {self.address} {what} ({self._cause(error)})."

    def _cause(self, error: RequestError) -> str:
        return self.redacted(str(error)).rstrip(".")


def _parse(response: str) -> Reply:
    body = None
    try:
        body = json.loads(response)
        choice = body["choices"][0]
        text = choice["message"].get("content") or choice["message"].get("refusal") or ""
        if isinstance(text, list):  # Of typed parts, among which the thinking may be.
            text = "".join(part["text"] for part in text if part.get("type", "text") == "text")
        reply = Reply(text=text, tokens=[], is_cut_off=choice.get("finish_reason") == "length")
    except (ValueError, LookupError, TypeError, AttributeError):
        said = error_message(body) or response
        raise RequestError(200, f"it did not answer with a chat completion: {said}") from None
    with suppress(ValidationError, KeyError, TypeError):
        reply.tokens = _TOKENS.validate_python(choice["logprobs"]["content"])
    with suppress(KeyError, AttributeError):
        reply.usage = {name: n for name, n in body["usage"].items() if isinstance(n, int)}
    return reply
