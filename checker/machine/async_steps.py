"""Takes a step of an `AsyncMachine` to its end, from code that is not async."""

import asyncio
import inspect
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import Any


class _NeverWaitingLoop(asyncio.BaseEventLoop):
    """An event loop that never waits.

    It has no sockets, whose system calls would slow each step.
    """

    def __init__(self) -> None:
        super().__init__()
        self._selector, self._now, self._clock_resolution = self, 0.0, 1e-6

    def time(self) -> float:
        return self._now

    def select(self, timeout: float | None) -> None:
        if timeout is None:
            raise RuntimeError("it awaits something that no callback will complete")
        self._now += timeout

    def _process_events(self, _: None) -> None:
        pass


def awaited(result: Any) -> None:
    if not inspect.iscoroutine(result):
        return
    if asyncio._get_running_loop() is None:
        _run(result)
    else:  # an async test, whose thread has its loop
        with ThreadPoolExecutor(1) as thread:
            thread.submit(copy_context().run, _run, result).result()


def _run(step: Awaitable[Any]) -> None:
    with closing(_NeverWaitingLoop()) as loop:
        try:
            loop.run_until_complete(step)
        finally:  # a callback that raises leaves its neighbours running
            while left := asyncio.all_tasks(loop):
                loop.run_until_complete(asyncio.gather(*left, return_exceptions=True))
