"""Where a program has no handler for SIGTERM, lets its workers stop before the signal kills it."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable
from typing import NamedTuple


class _Worker(NamedTuple):
    pid: int
    loop: asyncio.AbstractEventLoop


_workers: dict[Callable[[], None], _Worker] = {}
_received = threading.Event()


def put_off_for(stop: Callable[[], None]) -> None:
    """The signal calls `stop`, and the process dies after `release`, or at a second signal."""
    if threading.current_thread() is threading.main_thread():
        _workers[stop] = _Worker(os.getpid(), asyncio.get_running_loop())
        if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL and not _received.is_set():
            signal.signal(signal.SIGTERM, handle)


def release(stop: Callable[[], None]) -> None:
    if _workers.pop(stop, None) and not _alive():
        if signal.getsignal(signal.SIGTERM) is handle:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if _received.is_set():
            signal.raise_signal(signal.SIGTERM)


def handle(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _received.set()
    if not (workers := _alive()):
        signal.raise_signal(signal.SIGTERM)
    for stop, worker in workers.items():
        worker.loop.call_soon_threadsafe(stop)


def _alive() -> dict[Callable[[], None], _Worker]:
    """A forked child has its parent's, which it cannot stop."""
    return {s: w for s, w in _workers.items() if w.pid == os.getpid() and w.loop.is_running()}
