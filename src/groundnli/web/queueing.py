"""One thread runs the models, and a bounded queue stands before it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from itertools import takewhile
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import Message

from groundnli.core.limits import MAX_REQUEST_BYTES

Result = TypeVar("Result")

_RETRY_SECONDS = 5
_STALL_SECONDS = 20


class ModelQueue:
    def __init__(self, places: int) -> None:
        self._places, self.taken, self._arriving_bytes = places, 0, 0
        self._thread = ThreadPoolExecutor(1)

    @asynccontextmanager
    async def arriving(self, request: Request) -> AsyncIterator[Request]:
        """A body that is on its way takes no place, so a stalled one keeps nobody out. Together,
        such bodies may take as much memory as a full queue."""
        own_bytes = 0

        async def receive() -> Message:
            nonlocal own_bytes
            self._refuse_if(self._arriving_bytes > self._places * MAX_REQUEST_BYTES)
            try:
                message = await asyncio.wait_for(request.receive(), _STALL_SECONDS)
            except TimeoutError:
                raise HTTPException(408, "The rest of the request did not arrive.") from None
            own_bytes += len(message.get("body", b""))
            self._arriving_bytes += len(message.get("body", b""))
            return message

        self._refuse_if(self.taken >= self._places)
        try:
            yield Request(request.scope, receive)
        finally:
            self._arriving_bytes -= own_bytes

    @contextmanager
    def place(self) -> Iterator[None]:
        self._refuse_if(self.taken >= self._places)
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

    async def run_for(self, request: Request, work: Callable[[], Iterable[Result]]) -> list[Result]:
        """If the client leaves, the work is not begun, or is stopped at its next result."""
        left = asyncio.ensure_future(_leaving(request))
        running = asyncio.ensure_future(
            self.run(lambda: list(takewhile(lambda _: not left.done(), work())))
        )
        try:
            await asyncio.wait([left, running], return_when=asyncio.FIRST_COMPLETED)
            if left.done():
                raise ClientDisconnect
            return running.result()
        finally:
            left.cancel()
            running.cancel()

    def _refuse_if(self, is_full: bool) -> None:
        if is_full:
            cause = "The server's queue is full. Try again shortly."
            raise HTTPException(429, cause, {"Retry-After": str(_RETRY_SECONDS)})


async def _leaving(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
