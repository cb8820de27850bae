"""The threads of one opening of a store: one that writes, and some that read.

They are not used again once closed. A cancelled opening may still be running in its thread when the
next begins, so the two must share nothing.
"""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any


class DaemonExecutor(Executor):
    """For one thread to submit to.

    Python stops every `ThreadPoolExecutor` when the main thread returns, though other threads, and
    what runs at exit, may still need the store.
    """

    def __init__(self, most: int, name: str) -> None:
        self._most, self._name, self._is_open = most, name, True
        self._queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._threads: list[threading.Thread] = []

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        if not self._is_open:
            raise RuntimeError("the store has been closed")
        if len(self._threads) < self._most and not self._idle.acquire(blocking=False):
            (thread := threading.Thread(target=self._work, name=self._name, daemon=True)).start()
            self._threads.append(thread)
        self._queue.put((done := Future(), partial(fn, *arguments, **keywords)))
        return done

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_open = False
        for _ in self._threads:
            self._queue.put(None)
        for thread in self._threads if wait else ():
            thread.join()

    def _work(self) -> None:
        while task := self._queue.get():
            _carry_out(*task)
            del task  # which holds its result
            self._idle.release()


def _carry_out(done: Future[Any], work: Callable[[], Any]) -> None:
    if done.set_running_or_notify_cancel():
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)


class StoreThreads(ABC):
    def __init__(self, readers: int) -> None:
        self.writing = DaemonExecutor(1, "turnproof-write")
        self.reading = DaemonExecutor(readers, "turnproof-read")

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
