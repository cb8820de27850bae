"""Runs the app under uvicorn, with a shutdown in the order that a hand-over needs.

Left to itself uvicorn waits for every stream to end before it lets the runtime leave.
"""

import asyncio
import logging
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn
from starlette.types import ASGIApp

from ..runtime import Runtime

STRAGGLERS_S = 2  # for clients that have stopped reading, once the turns are handed over
CUT_STREAM = "ASGI callable returned without completing response."


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._loop, self.signalled = asyncio.get_running_loop(), asyncio.Event()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this does not raise the signal again, which would cut the hand-over."""
        self.should_exit = True
        self._loop.call_soon_threadsafe(self.signalled.set)


async def run(
    app: ASGIApp, runtime: Runtime, listener: socket.socket, on_ready: Callable[[], object]
) -> None:
    """On SIGTERM or SIGINT: accept no more, drain, hand over, and only then cut the streams."""
    logging.getLogger("uvicorn.error").addFilter(lambda record: record.msg != CUT_STREAM)
    # asyncio does this only for sockets of its own making. Each chunk should leave at once.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = _Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    with server.capture_signals():
        async with runtime:
            serving = asyncio.create_task(server.serve([listener]))
            serving.add_done_callback(lambda _: server.signalled.set())
            on_ready()
            await server.signalled.wait()
        await asyncio.wait([serving], timeout=STRAGGLERS_S)
        if serving.done():
            serving.result()
