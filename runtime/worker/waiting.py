"""The waits of a worker that is leaving, and what may cut them short."""

import asyncio
import multiprocessing
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from types import FrameType
from typing import Any

from .. import sigterm

STOP_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGINT", "SIGBREAK") if hasattr(signal, n)]


@asynccontextmanager
async def until_a_signal() -> AsyncIterator[None]:
    """Raises `TimeoutError` at a signal that the program handles, whose handler still runs.

    A server such as uvicorn would take a second one and go on waiting for its lifespan to end.
    """
    loop, is_over = asyncio.get_running_loop(), False
    is_main = threading.current_thread() is threading.main_thread()
    found = {number: signal.getsignal(number) for number in STOP_SIGNALS if is_main}
    handlers = {n: h for n, h in found.items() if callable(h) and h is not sigterm.handle}

    # A supervisor, such as that of uvicorn's workers, passes on a signal that its whole group got.
    echoes = [signal.SIGTERM] if multiprocessing.parent_process() else []

    def expire() -> None:
        if not (is_over or limit.expired()):
            limit.reschedule(loop.time())

    def handle(number: int, frame: FrameType | None) -> None:
        if number in echoes:
            echoes.clear()
        elif not is_over:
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
