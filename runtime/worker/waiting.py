"""Waiting for clean-up that a cancel should not cut short."""

import asyncio
from contextlib import suppress
from typing import Any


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
