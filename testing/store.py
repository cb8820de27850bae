"""A real store on the virtual clock, with faults at its commits."""

import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any, TypeVar

from ..runtime import StoreError
from ..runtime.store import store_at
from ..runtime.store.base import Store
from ..runtime.store.transaction import Transaction
from .clock import Start, current_clock

T = TypeVar("T")

FAULTS = ("crash_before", "crash_after", "error_before", "error_after")
CHANGING = ("add_", "save_", "delete_", "renew_", "remove_")  # statements, by their names


class FaultyStore(Store):
    """As one process has it. After a crash it fails for good."""

    def __init__(self, location: str) -> None:
        self.inner, self.location, self.clock = store_at(location), location, current_clock()
        self.crashed = asyncio.Event()
        self._news = asyncio.Event()

    def fault_at(self, statements: list[str], result: Any) -> str | None:
        """Returns one of `FAULTS`, or None. It runs on the store's thread, before a commit."""
        return None

    @property
    def lock_folder(self) -> Path:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.inner.lock_folder

    async def open(self) -> None:
        await self.clock.operate(self.inner.open)
        self.clock.listeners.append(self.hear)

    async def close(self) -> None:
        self.clock.listeners.remove(self.hear)
        await self.clock.operate(self.inner.close)

    def read(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self.operate(lambda: self.inner.read(lambda tx: work(self._clocked(tx))))

    def write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        return self.operate(lambda: self._write(work))

    async def wipe_deleted(self) -> None:
        await self.operate(self.inner.wipe_deleted)

    async def changes(self) -> AsyncIterator[None]:
        while True:
            await self._news.wait()
            self._news.clear()
            yield

    def hear(self, location: str) -> None:
        if location == self.location:
            self._news.set()

    @property
    def is_down(self) -> bool:
        return self.crashed.is_set()

    def operate(self, start: Start) -> asyncio.Future[Any]:
        def start_if_up() -> Any:
            if self.is_down:
                raise StoreError("the store is down")
            return start()

        return self.clock.operate(start_if_up)

    def _clocked(self, tx: Transaction) -> Transaction:
        tx.now_ms = self.clock.now_ms
        return tx

    def _write(self, work: Callable[[Transaction], T]) -> asyncio.Future[T]:
        statements: list[str] = []
        fault, done = "", self.clock.create_future()

        def work_until_fault(tx: Transaction) -> T:
            nonlocal fault
            for method in "run", "run_over":
                setattr(tx, method, _noting(getattr(tx, method), statements))
            result = work(self._clocked(tx))
            if statements:
                fault = self.fault_at(statements, result) or ""
            if fault.endswith("before"):
                raise StoreError(fault)
            return result

        def finished(writing: asyncio.Future[T]) -> None:
            error = writing.exception()
            if statements and not error:
                for hear in self.clock.listeners:
                    if hear != self.hear:
                        hear(self.location)
            if fault.startswith("crash"):
                self.crashed.set()
            if error or fault:
                done.set_exception(error or StoreError(fault))
            else:
                done.set_result(writing.result())

        self.inner.write(work_until_fault).add_done_callback(finished)
        return done


def _noting(method: Callable[..., T], statements: list[str]) -> Callable[..., T]:
    def run(name: str, *arguments: Any) -> T:
        if name.startswith(CHANGING) and arguments[0] != []:
            statements.append(name)
        return method(name, *arguments)

    return run
