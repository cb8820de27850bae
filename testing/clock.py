"""An event loop whose time jumps whenever all is waiting.

Timeouts then cost nothing, a loaded machine changes nothing, and a run repeats exactly. But while
a socket is open or a thread is awaited, the time runs no faster than the real one.
"""

import asyncio
import selectors
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
Start = Callable[[], Awaitable[Any]]

EPOCH_MS = 1_800_000_000_000
STAND_STILL_MS = 250  # so that a quick thread takes no time, and changes no order


def run_on_clock(work: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=Clock) as runner:
        return runner.run(work)


def current_clock() -> "Clock":
    loop = asyncio.get_running_loop()
    assert isinstance(loop, Clock)
    return loop


class Clock(asyncio.SelectorEventLoop):
    """Runs one store operation at a time, when nothing else can run. Each takes a millisecond."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.skipped_ms = 0
        """Moves only the store's time, as if every process had been suspended."""
        self.waiting: deque[tuple[Start, asyncio.Future[Any]]] = deque()
        self.listeners: list[Callable[[str], None]] = []
        """Each open store, to be told where another has written."""
        self._is_operating = False
        self._awaited: set[asyncio.Future[Any]] = set()
        self._working = _Tally()
        self._anyio_threads: Any = None
        self._stand_until: float | None = None
        super().__init__(selector := _Selector(self._idle))
        self._watched = selector.get_map()

    def time(self) -> float:
        return self.seconds

    @property
    def now_ms(self) -> int:
        return EPOCH_MS + round(self.seconds * 1000) + self.skipped_ms

    def operate(self, start: Start) -> asyncio.Future[Any]:
        """Queue an operation of the store. There is no task for a shutdown to cancel."""
        self.waiting.append((start, done := self.create_future()))
        return done

    def run_in_executor(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, executor: Executor | None, func: Callable[..., T], *args: Any
    ) -> asyncio.Future[T]:
        future = super().run_in_executor(executor, partial(self._working.during, func, *args))
        self._awaited.add(future)
        future.add_done_callback(self._awaited.discard)
        return future

    def watch_anyio(self) -> None:
        """Must run in a task. pydantic-ai runs plain functions in anyio's own threads."""
        with suppress(ImportError):
            from anyio.to_thread import current_default_thread_limiter

            self._anyio_threads = current_default_thread_limiter()

    def let_threads_end(self, timeout_ms: int) -> None:
        """Waits for threads, also for those that nobody awaits any more."""
        self._working.wait_for_none(timeout_ms / 1000)

    def _idle(
        self, select: Callable[[float | None], list[Any]], timeout: float | None
    ) -> list[Any]:
        has_sockets = len(self._watched) > 1  # one is the loop's own
        if timeout == 0:
            return select(0) if has_sockets else []
        if self._is_operating:
            return select(None)
        now = time.monotonic()
        if not (self._awaited or (self._anyio_threads and self._anyio_threads.borrowed_tokens)):
            self._stand_until = None
        elif (until := self._stand_until or now + STAND_STILL_MS / 1000) > now:
            self._stand_until = until
            return select(until - now)
        if self.waiting:
            self.call_soon(self._start_next)
            return []
        if timeout is None:
            return select(None)
        events = select(timeout) if has_sockets or self._stand_until else []
        self.seconds += min(time.monotonic() - now, timeout) if events else timeout
        return events

    def _start_next(self) -> None:
        start, done = self.waiting.popleft()
        self.seconds += 0.001
        try:
            running = asyncio.ensure_future(start())
        except Exception as error:
            (running := self.create_future()).set_exception(error)
        self._is_operating = True
        running.add_done_callback(partial(self._finished, done))

    def _finished(self, done: asyncio.Future[Any], running: asyncio.Future[Any]) -> None:
        self._is_operating, error = False, running.exception()
        if not done.cancelled():
            done.set_exception(error) if error else done.set_result(running.result())


class _Selector(selectors.DefaultSelector):
    def __init__(self, idle: Callable[..., list[Any]]) -> None:
        super().__init__()
        self._idle = idle

    def select(self, timeout: float | None = None) -> list[Any]:
        return self._idle(super().select, timeout)


class _Tally:
    """Of the functions that are running in other threads."""

    def __init__(self) -> None:
        self._count, self._changed = 0, threading.Condition()

    def during(self, function: Callable[..., T], *arguments: Any) -> T:
        self._add(1)
        try:
            return function(*arguments)
        finally:
            self._add(-1)

    def wait_for_none(self, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._count, timeout_s)

    def _add(self, change: int) -> None:
        with self._changed:
            self._count += change
            self._changed.notify_all()
