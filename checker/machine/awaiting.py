"""Takes a step of an `AsyncMachine` to its end, from code that is not async."""

import asyncio
import inspect
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from typing import Any


def awaited(result: Any) -> None:
    if not inspect.iscoroutine(result):
        return
    if asyncio._get_running_loop() is None:
        _run(result)
    else:  # an async test, whose thread has its loop
        with ThreadPoolExecutor(1) as thread:
            thread.submit(copy_context().run, _run, result).result()


def _run(step: Awaitable[Any]) -> None:
    with closing(asyncio.new_event_loop()) as loop:
        try:
            loop.run_until_complete(step)
        finally:  # a callback that raises leaves its neighbours running
            while left := asyncio.all_tasks(loop):
                loop.run_until_complete(asyncio.gather(*left, return_exceptions=True))
