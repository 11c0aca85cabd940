"""Listening. The port is taken first, so that a busy one is known before any model loads."""

import socket

import uvicorn
from fastapi import FastAPI

from groundnli.core.errors import GroundnliError


class Listener:
    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]
            raise GroundnliError(f"Cannot listen on {host}, port {port}: {reason}.") from None
        # asyncio does not set this on a socket made here, and each answer would wait 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        name = f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{self._socket.getsockname()[1]}"

    def serve(self, app: FastAPI) -> None:
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)
        with self._socket:
            uvicorn.Server(config).run([self._socket])
