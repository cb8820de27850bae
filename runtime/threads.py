"""Runs the application's plain functions off the event loop, each call in a thread of its own.

In one pool, a function that hangs would take the threads of all others, and hold up an exit.
"""

import asyncio
import inspect
import threading
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, Future
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any

from .errors import ToolError, without_exit

THREADS, THREADS_FOR_A_SLOT = 4_096, 4  # the default is the larger


class NoThread(ToolError):
    """The call has not begun, and will not."""


class ThreadLimiter:
    """At most so many for each name. One counts until it ends, even if nobody waits any more."""

    def __init__(self, most: int) -> None:
        self._places = defaultdict[str, asyncio.Semaphore](partial(asyncio.Semaphore, most))
        self.by_turn = Counter[str]()

    @asynccontextmanager
    async def reserve(
        self, name: str, turn_id: str, function: Callable[..., Any], wait_ms: int | None = None
    ) -> AsyncIterator[Callable[..., Any]]:
        """Gives an async function, for one call that begins at once."""
        if inspect.iscoroutinefunction(function):
            yield function
            return
        try:
            async with asyncio.timeout(wait_ms and wait_ms / 1000):
                await self._places[name].acquire()
        except TimeoutError:
            raise NoThread(f"{name} did not run: earlier calls held all its threads") from None
        thread, loop = SingleUseThread(), asyncio.get_running_loop()
        self.by_turn[turn_id] += 1

        def release(_: object) -> None:
            with suppress(RuntimeError):  # it has outlived the event loop
                loop.call_soon_threadsafe(self._release, name, turn_id)

        thread.ended.add_done_callback(release)
        try:
            yield partial(thread.call, function)
        finally:
            thread.ended.cancel()  # if it was not used

    def _release(self, name: str, turn_id: str) -> None:
        self._places[name].release()
        self.by_turn[turn_id] -= 1
        if not self.by_turn[turn_id]:
            del self.by_turn[turn_id]


class ToolExecutor(Executor):
    """For a framework that calls a tool's plain function itself."""

    def __init__(self, threads: ThreadLimiter, name: str, turn_id: str) -> None:
        self._reserve = partial(threads.reserve, name, turn_id)
        self._loop = asyncio.get_running_loop()

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        async def wait_and_call() -> Any:
            async with self._reserve(partial(fn, *arguments, **keywords)) as call:
                with without_exit():
                    return await call()

        return asyncio.run_coroutine_threadsafe(wait_and_call(), self._loop)


threads_of_call: ContextVar[ToolExecutor] = ContextVar("threads_of_call")


class SingleUseThread(Executor):
    """For one call, which keeps the context variables."""

    def __init__(self) -> None:
        self.ended: Future[Any] = Future()

    async def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        loop = asyncio.get_running_loop()
        result = await loop.run_in_executor(self, copy_context().run, partial(function, *arguments))
        return await result if inspect.isawaitable(result) else result

    def submit(self, fn: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        work = partial(fn, *arguments, **keywords)
        self.ended.set_running_or_notify_cancel()
        try:
            threading.Thread(target=self._run, args=(work,), daemon=True).start()
        except RuntimeError as error:
            self.ended.set_exception(NoThread(f"it did not run: {error}"))
        return self.ended

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            self.ended.set_result(work())
        except (StopIteration, GeneratorExit, KeyboardInterrupt) as error:
            # To asyncio these would be orders, and no signal reaches this thread.
            self.ended.set_exception(RuntimeError(f"the function raised {type(error).__name__}"))
        except BaseException as error:
            self.ended.set_exception(error)
