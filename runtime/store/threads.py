"""The threads of one opening of a store: one that writes, and some that read.

They are not used again once closed. A cancelled opening may still be running in its thread when the
next begins, so the two must share nothing.
"""

import asyncio
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor


class Threads(ABC):
    def __init__(self, readers: int) -> None:
        self.writing = ThreadPoolExecutor(1, "turnproof-write")
        self.reading = ThreadPoolExecutor(readers, "turnproof-read")

    def begin_closing(self) -> Future[None]:
        """Close behind the work under way, whether or not anybody still waits."""
        self.reading.shutdown(wait=False)
        self.writing.submit(self.reading.shutdown)
        closed = self.writing.submit(self._disconnect)
        self.writing.shutdown(wait=False)
        return closed

    async def close(self) -> None:
        await asyncio.shield(asyncio.wrap_future(self.begin_closing()))

    @abstractmethod
    def _disconnect(self) -> None:
        """Runs last, when no other thread uses a connection."""
