"""Lets workers stop cleanly at a signal, also in a program that has no handler for SIGTERM."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from types import FrameType
from typing import Any, NamedTuple


class _Registration(NamedTuple):
    pid: int
    loop: asyncio.AbstractEventLoop


_workers: dict[Callable[[], None], _Registration] = {}
_received = threading.Event()


def defer_sigterm(stop: Callable[[], None]) -> None:
    """The signal calls `stop`. The process dies after `allow_sigterm`, or at a second signal."""
    if threading.current_thread() is threading.main_thread():
        _workers[stop] = _Registration(os.getpid(), asyncio.get_running_loop())
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL and not _received.is_set():
            signal.signal(signal.SIGTERM, _on_sigterm)


def allow_sigterm(stop: Callable[[], None]) -> None:
    if _workers.pop(stop, None) and not _alive():
        if signal.getsignal(signal.SIGTERM) is _on_sigterm:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if _received.is_set():
            signal.raise_signal(signal.SIGTERM)


def _on_sigterm(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _received.set()
    if not (workers := _alive()):
        signal.raise_signal(signal.SIGTERM)
    for stop, worker in workers.items():
        worker.loop.call_soon_threadsafe(stop)


def _alive() -> dict[Callable[[], None], _Registration]:
    """A forked child has its parent's, which it cannot stop."""
    return {s: w for s, w in _workers.items() if w.pid == os.getpid() and w.loop.is_running()}


STOP_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGINT", "SIGBREAK") if hasattr(signal, n)]

supervised = threading.Event()
"""Set in a process of `turnproof worker --processes`."""


def echo_test() -> Callable[[int], bool]:
    """Returns a test of whether a signal during a stop only repeats the one that began it.

    A supervisor, such as that of uvicorn's workers, passes on a signal that its whole group got.
    """
    echoes = {signal.SIGTERM} if supervised.is_set() or multiprocessing.parent_process() else set()

    def is_echo(number: int) -> bool:
        if found := number in echoes:
            echoes.clear()
        return found

    return is_echo


@asynccontextmanager
async def until_a_signal() -> AsyncIterator[None]:
    """Raises `TimeoutError` at a signal that the program handles, whose handler still runs.

    A server such as uvicorn would take a second one and go on waiting for its lifespan to end.
    """
    loop, is_over = asyncio.get_running_loop(), False
    is_main = threading.current_thread() is threading.main_thread()
    found = {number: signal.getsignal(number) for number in STOP_SIGNALS if is_main}
    handlers = {n: h for n, h in found.items() if callable(h) and h is not _on_sigterm}
    is_echo = echo_test()

    def expire() -> None:
        if not (is_over or limit.expired()):
            limit.reschedule(loop.time())

    def handle(number: int, frame: FrameType | None) -> None:
        if not (is_echo(number) or is_over):
            loop.call_soon_threadsafe(expire)
        handlers[number](number, frame)

    async with asyncio.timeout(None) as limit:
        try:
            for number in handlers:
                signal.signal(number, handle)
            yield
        finally:
            is_over = True
            for number, handler in handlers.items():
                if signal.getsignal(number) is handle:
                    signal.signal(number, handler)


async def despite_cancels(future: asyncio.Future[Any], *, limit_ms: int, grace_ms: int) -> None:
    """Wait until `future` is done, or for `limit_ms`. A cancel is put off for up to `grace_ms`.

    One `shield` is not enough: anyio cancels every further await of a cancelled task.
    """
    loop = asyncio.get_running_loop()
    try:
        await asyncio.wait([future], timeout=limit_ms / 1000)
    except asyncio.CancelledError:
        give_up_at = loop.time() + grace_ms / 1000
        while not future.done() and (left_s := give_up_at - loop.time()) > 0:
            with suppress(asyncio.CancelledError):
                await asyncio.wait([future], timeout=left_s)
        raise
