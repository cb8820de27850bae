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

from .. import Runtime
from .responses import STALL_MS

STRAGGLERS_S = 2  # for clients that have stopped reading, once the turns are handed over
CUT_STREAM = "ASGI callable returned without completing response."


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.closed = asyncio.Event()  # to new requests

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, this does not raise the signal again, which would cut the hand-over."""
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.closed.set()  # heard once uvicorn has closed the listener and waits for the streams
        await super().shutdown(sockets)


async def run(
    app: ASGIApp, runtime: Runtime, listener: socket.socket, on_ready: Callable[[], object]
) -> None:
    """On SIGTERM or SIGINT: accept no more, drain, hand over, and only then cut the streams."""
    logging.getLogger("uvicorn.error").addFilter(lambda record: record.msg != CUT_STREAM)
    # asyncio does this only for sockets of its own making. Each chunk should leave at once.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # or closing would wait for a client that never reads
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALL_MS)
    server = _Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    with server.capture_signals():
        async with runtime:
            serving = asyncio.create_task(server.serve([listener]))
            serving.add_done_callback(lambda _: server.closed.set())
            on_ready()
            await server.closed.wait()
        await asyncio.wait([serving], timeout=STRAGGLERS_S)
        if serving.done():
            serving.result()
