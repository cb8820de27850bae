"""Runtimes in threads of their own, which are all closed before a fork and at exit.

No connection may cross a fork. SQLite would believe in the child that it holds its parent's locks,
even on a new connection, and PostgreSQL's socket would be shared. Nor may a thread of ours, since
the locks that it held would stay taken.
"""

import asyncio
import atexit
import os
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor, Future
from contextlib import closing, suppress
from contextvars import Context
from typing import Any, TypeVar

from ..runtime import Runtime
from ..threads import SingleUseThread

T = TypeVar("T")
RuntimeCall = Callable[[Runtime], Coroutine[Any, Any, T]]

STOP_MS = 15_000  # more than a write waits for a lock

lock = threading.RLock()
"""Held to start, use or stop a `Background`, and throughout a fork. Nothing else waits under it."""
_running: set["Background"] = set()  # in a child, also those that it must never close


class _Loop(asyncio.SelectorEventLoop):
    def run_in_executor(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, executor: Executor | None, func: Callable[..., T], *args: Any
    ) -> asyncio.Future[T]:
        """The default pool, which looks up hosts, would stop when the main thread returns."""
        return super().run_in_executor(executor or SingleUseThread(), func, *args)


class Background:
    """The runtime opens with the first call, and if that fails, with the next."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._pid, self._loop = runtime, os.getpid(), _Loop()
        self._opening: asyncio.Task[Runtime] | None = None
        self._short_calls: set[asyncio.Task[Any]] = set()
        self._stop = asyncio.Event()
        self.is_stopping = False
        self.thread = threading.Thread(target=self._run, name="turnproof-client", daemon=True)
        self.thread.start()
        _running.add(self)

    @property
    def is_inherited(self) -> bool:
        """It was open when this process was forked from another."""
        return self._pid != os.getpid() and self in _running

    def start(self, call: RuntimeCall[T], *, is_short: bool) -> Future[T]:
        """Stopping waits for a short call. Any other then raises `Closed`."""
        return asyncio.run_coroutine_threadsafe(self._make(call, is_short), self._loop)

    def stop(self) -> None:
        if not self.is_stopping and not self.is_inherited:
            self.is_stopping = True
            # A round later, so that every call which was started before has begun.
            self._loop.call_soon_threadsafe(self._loop.call_soon, self._stop.set)

    def join(self, timeout_s: float = STOP_MS / 1000) -> None:
        if self.thread is not threading.current_thread() and not self.is_inherited:
            self.thread.join(timeout_s)

    def _run(self) -> None:
        with closing(self._loop):
            self._loop.run_until_complete(self._serve())
        _running.discard(self)

    async def _serve(self) -> None:
        await self._stop.wait()
        if self._opening:
            with suppress(Exception):
                await self._opening
        while self._short_calls:
            await asyncio.wait(self._short_calls)
        await self._runtime.__aexit__(None, None, None)
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=STOP_MS / 1000)

    async def _make(self, call: RuntimeCall[T], is_short: bool) -> T:
        if is_short and (task := asyncio.current_task()):
            self._short_calls.add(task)
            task.add_done_callback(self._short_calls.discard)
        if not self._opening or (self._opening.done() and self._opening.exception()):
            # It outlives the request that happens to come first, so it gets none of its context.
            self._opening = self._loop.create_task(self._runtime.__aenter__(), context=Context())
        return await call(await asyncio.shield(self._opening))


def _stop_all() -> None:
    with lock:
        give_up_at = time.monotonic() + STOP_MS / 1000
        for each in (running := _running.copy()):
            each.stop()
        for each in running:
            each.join(give_up_at - time.monotonic())


def _before_fork() -> None:
    lock.acquire()
    _stop_all()


def _after_fork() -> None:
    with suppress(RuntimeError):  # a server that forks in C may not have called `_before_fork`
        lock.release()


atexit.register(_stop_all)
if hasattr(os, "register_at_fork"):
    # Those that were registered earlier, and take the locks of `logging`, run after this one.
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
