"""Calls into the application. One that raises, exits or hangs stops no other."""

import asyncio
import inspect
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..logs import counted_log
from .limiter import CircuitBreaker


class OptionalHook:
    """One that is not owed. While it keeps failing for a topic, most such calls are left out."""

    def __init__(self, name: str, hook: Callable[[Any], Any]) -> None:
        self._name, self._hook = name, hook
        self.breakers: dict[str, CircuitBreaker] = defaultdict(CircuitBreaker)

    def __call__(self, topic: str, argument: object) -> Any:
        """Returns the hook's result, or None. Nothing is awaited, so even a cancel is its own."""
        if not (breaker := self.breakers[topic]).admits(time.monotonic()):
            counted_log.error("%s keeps failing for %s, so a call is left out", self._name, topic)
            return None
        try:
            result = self._hook(argument)
        except KeyboardInterrupt:
            raise
        except BaseException:
            counted_log.exception("%s raised", self._name)
            breaker.note(returned=False)
            return None
        if not inspect.isawaitable(result):
            breaker.note(returned=True)
        return result


async def call(name: str, hook: Any, argument: object) -> tuple[bool, Any]:
    """Returns whether the hook returned, and what."""
    task = asyncio.current_task()
    assert task
    try:
        result = hook(argument)
        return True, await result if inspect.isawaitable(result) else result
    except BaseException as error:
        if asyncio.current_task(task.get_loop()) is not task or type(error) is KeyboardInterrupt:
            raise  # the event loop is gone, or is to go
        if isinstance(error, asyncio.CancelledError | SystemExit) and task.cancelling():
            raise asyncio.CancelledError from None
        counted_log.exception("%s raised", name)
        return False, None
