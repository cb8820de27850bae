"""The interface of a store: it runs a function in a transaction, and says when others wrote."""

from abc import ABC, abstractmethod
from asyncio import Future, sleep
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar

from ..errors import StoreError
from .transaction import Transaction

T = TypeVar("T")

READ_AGAIN_MS = 100


class Store(ABC):
    """Every method raises `StoreError` if the database fails, and never blocks the event loop."""

    lock_folder: Path
    """Where workers on this host show that their process is alive."""

    @abstractmethod
    async def open(self) -> None:
        """Connect, and create or migrate the schema. A newer or foreign one is left untouched."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    def write(self, work: Callable[[Transaction], T]) -> Future[T]:
        """Commit all of `work` durably, or none of it. Writes run one at a time, in order."""

    @abstractmethod
    def read(self, work: Callable[[Transaction], T]) -> Future[T]:
        """Run `work` on one snapshot, which holds every write that has returned."""

    async def keep_reading(self, work: Callable[[Transaction], T]) -> T:
        """Reads, and waits out a failing store."""
        while True:
            try:
                return await self.read(work)
            except StoreError:
                await sleep(READ_AGAIN_MS / 1000)

    @abstractmethod
    async def wipe_deleted(self) -> None:
        """Leave no trace of deleted rows in the store's files, where those are ours to write."""

    @abstractmethod
    def changes(self) -> AsyncIterator[None]:
        """Yield soon after another process has written. It may also yield for no reason."""
