"""One thread runs the models, and a bounded queue stands before it."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from fastapi import HTTPException

Result = TypeVar("Result")

_RETRY_SECONDS = 5


class ModelQueue:
    def __init__(self, places: int) -> None:
        self._places, self.taken = places, 0
        self._thread = ThreadPoolExecutor(1)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Taken before a body is read, so that a full queue costs no memory."""
        if self.taken >= self._places:
            cause = f"The queue of {self._places} requests is full. Try again shortly."
            raise HTTPException(429, cause, {"Retry-After": str(_RETRY_SECONDS)})
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    async def run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))
