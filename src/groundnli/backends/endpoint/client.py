"""The HTTP client of an endpoint: its key, its proxy, its retries, and one form for its errors."""

import json
import os
import socket
import threading
from contextlib import suppress
from ipaddress import ip_address
from textwrap import shorten
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from groundnli.core.errors import EndpointError, GroundnliError
from groundnli.core.messages import option

KEY_VARIABLE = "GROUNDNLI_API_KEY"

_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_MESSAGE_KEYS = ("error", "message", "detail", "msg", "loc", "param", "metadata", "raw")


class RequestError(Exception):
    """A request got no usable reply. `status` is None if it got no reply at all."""

    def __init__(self, status: int | None, message: str) -> None:
        super().__init__(f"status {status}: {message or 'no reason'}" if status else message)
        self.status = status


class Client:
    """Gives each reply as text, since every server departs from the library's types somewhere."""

    def __init__(self, address: str, concurrency: int, retries: int) -> None:
        self.slots, self.lock = threading.BoundedSemaphore(concurrency), threading.Lock()
        self.key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise EndpointError(f"{KEY_VARIABLE} holds a character that no key has.")
        try:
            timeout = float(os.environ.get("GROUNDNLI_TIMEOUT") or 120)
        except ValueError:
            raise EndpointError("GROUNDNLI_TIMEOUT is not a number of seconds.") from None
        # A client that is given its transport ignores the environment's proxies.
        direct = _is_loopback(urlsplit(address).hostname or "")
        limits = openai.DEFAULT_CONNECTION_LIMITS
        try:
            http = openai.DefaultHttpxClient(
                transport=httpx2.HTTPTransport(limits=limits) if direct else None,
                follow_redirects=False,
                event_hooks={"request": [self._set_headers], "response": [_correct_status]},
            )
        except (ValueError, httpx2.InvalidURL):  # Its message may quote the proxy's password.
            raise EndpointError(
                "A proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. "
                "Its address must begin with http://, https://, socks5:// or socks5h://."
            ) from None
        self._retrying = openai.OpenAI(
            base_url=address,
            api_key="unused",
            max_retries=retries,
            timeout=openai.Timeout(timeout, connect=5),
            http_client=http,
        )
        self._once = self._retrying.with_options(max_retries=0)

    def request(self, path: str, body: dict[str, Any] | None = None, *, retry: bool) -> str:
        """A POST or, with no body, a GET."""
        client = self._retrying if retry else self._once
        try:
            if body is None:
                return client.get(path, cast_to=str)
            return client.post(path, body=body, cast_to=str)
        except openai.APIStatusError as error:
            raise RequestError(error.status_code, error_message(error.body)) from None
        except openai.APIError as error:
            is_slow = isinstance(error.__cause__, httpx2.ReadTimeout)
            cause = "no reply within GROUNDNLI_TIMEOUT" if is_slow else str(error.__cause__ or "")
            raise RequestError(None, cause or error.message) from None

    def redacted(self, text: str) -> str:
        """A server's text, short enough to quote and without the key."""
        text = text.replace(self.key, "[key]") if self.key else text
        return shorten(text, 240, placeholder="\u2026")

    def _set_headers(self, request: httpx2.Request) -> None:
        """The library adds what OPENAI_ variables hold, which is not meant for this server."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self.key:
            request.headers["authorization"] = f"Bearer {self.key}"


def base_url(address: str) -> str:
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


def error_message(body: object) -> str:
    """The words of an error, be it OpenAI's object, a list of them, FastAPI's `detail` or text.

    Other keys are left out, since they may echo the whole request.
    """
    if isinstance(body, dict):
        body = [body.get(key) for key in _MESSAGE_KEYS]
    if isinstance(body, list):
        return " ".join(filter(None, map(error_message, body)))
    return body if isinstance(body, str) else ""


def _correct_status(response: httpx2.Response) -> None:
    """Gives an error the status that says whether to retry it."""
    content = response.read()
    if response.status_code == 500 and b"image input" in content:
        response.status_code = 400  # From llama.cpp and Ollama, if the model reads no photos.
    elif response.status_code == 200 and b'"error"' in content:
        # A gateway that has begun its reply can only put the status in the body.
        with suppress(ValueError, LookupError, TypeError):
            if 400 <= (status := int(json.loads(content)["error"]["code"])) < 600:
                response.status_code = status


def _is_loopback(host: str) -> bool:
    """Whether the host means this machine. No name server is asked."""
    if f".{host}".rstrip(".").endswith(".localhost"):
        return True
    try:
        # The system also reads short forms, such as 127.1.
        numeric = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)[0][4][0]
    except (OSError, UnicodeError):
        return False
    address = ip_address(numeric)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
