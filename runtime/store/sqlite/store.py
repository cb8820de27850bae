"""The embedded store: one SQLite file, which the processes of one host can share."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ...errors import StoreError
from ..base import Store
from ..transaction import Transaction
from .clock import StoreClock
from .file import OpenFile
from .transaction import SQLiteTransaction

T = TypeVar("T")

POLL_MS, IDLE_POLL_MS, IDLE_AFTER_POLLS = 20, 100, 100


class SQLiteStore(Store):
    def __init__(self, path: str | Path, *, create: bool = True) -> None:
        if str(path) in ("", ":memory:"):
            raise ValueError("store must be a file: turns kept in memory would not survive a crash")
        self.path = Path(path).expanduser().resolve()
        self.lock_folder = self.path.with_name(f"{self.path.name}-workers")
        self._create, self._clock = create, StoreClock()

    async def open(self) -> None:
        self._file = file = OpenFile(self.path, self.lock_folder, create=self._create)
        self._wiping, self._wipes_begun, self._last_wipe = asyncio.Lock(), 0, 0
        try:
            await _run(file.writing, file.connect)
        except asyncio.CancelledError:
            file.begin_closing()
            raise
        except BaseException:
            await file.close()
            raise

    async def close(self) -> None:
        await self._file.close()

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        file = self._file
        return _run(file.writing, self._transact, file.writing_transaction(), work, True)

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        file = self._file
        return _run(file.reading, self._transact, file.reading_transaction(), work, False)

    async def wipe_deleted(self) -> None:
        file, begun_before = self._file, self._wipes_begun
        async with self._wiping:
            if self._last_wipe > begun_before:  # it reads the whole file, so deletions share one
                return
            self._wipes_begun += 1
            if pages := await _run(file.writing, file.begin_wiping):
                offsets = await _run(file.reading, file.find_residue, pages)
                await _run(file.writing, file.wipe_residue, pages, offsets)
            self._last_wipe = self._wipes_begun

    async def changes(self) -> AsyncIterator[None]:
        file, seen, quiet_polls = self._file, None, 0
        while True:
            quiet_polls += 1
            with suppress(StoreError):
                if (version := await _run(file.writing, file.data_version)) != seen:
                    seen, quiet_polls = version, 0
                    yield
            await asyncio.sleep(
                (POLL_MS if quiet_polls < IDLE_AFTER_POLLS else IDLE_POLL_MS) / 1000
            )

    def _transact(
        self,
        transaction: AbstractContextManager[sqlite3.Connection],
        work: Callable[[Transaction], T],
        writes: bool,
    ) -> T:
        with transaction as connection:
            tx = SQLiteTransaction(connection, partial(self._clock.now_ms, writes=writes))
            if writes:
                _ = tx.now_ms  # before anything changes. Few reads need it.
            return work(tx)


def _run(thread: Executor, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
    return asyncio.get_running_loop().run_in_executor(thread, function, *arguments)
