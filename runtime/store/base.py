"""The seam that a store fills: run a function in a transaction, and say when others wrote."""

from abc import ABC, abstractmethod
from asyncio import Future
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TypeVar

from ..errors import StoreError
from .transaction import Transaction

T = TypeVar("T")


def check_version(store: str, version: int, latest: int) -> None:
    if not 1 <= version <= latest:
        raise StoreError(
            f"{store} has schema version {version}, and this release reads up to"
            f" {latest}; upgrade Turnproof"
        )


class Store(ABC):
    """Every method raises `StoreError` if the database fails, and never blocks the event loop."""

    presence_folder: Path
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

    @abstractmethod
    def changes(self) -> AsyncIterator[None]:
        """Yield soon after another process has written. It may also yield for no reason."""
