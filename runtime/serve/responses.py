"""The kinds of answer: JSON, whole or in pieces, and a stream of server-sent events."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing, suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from .. import Closed, StoreError
from .messages import to_json
from .parts import Json

log = logging.getLogger("turnproof")

PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
STREAMED = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache, no-store, no-transform",
    "x-accel-buffering": "no",
}
LONG_WRITE_CHARACTERS, SLICE_CHARACTERS = 4_096, 65_536
STALL_MS = 20_000  # a client that neither sends nor reads for so long is given up

StillAllowed = Callable[[], Awaitable[bool]]


def as_json(value: object, status: int = 200) -> Response:
    """Starlette's own encoder fails on a lone surrogate, which a message may hold."""
    return Response(to_json(value), status, PRIVATE, "application/json")


class ResponseWriter:
    """Writes in slices, so that the server buffers little for a client that does not read."""

    def __init__(self, send: Send) -> None:
        self._send = send
        self.is_between_events = True

    async def write(self, text: str, *, ends_event: bool = True) -> None:
        self.is_between_events = False
        for at in range(0, len(text), SLICE_CHARACTERS):
            await self._put(text[at : at + SLICE_CHARACTERS], more=True)
            if len(text) > LONG_WRITE_CHARACTERS:  # `send` need not pause, and more may be at hand
                await asyncio.sleep(0)
        self.is_between_events = ends_event

    async def keep_alive(self) -> None:
        if self.is_between_events:
            await self._put(": keep-alive\n\n", more=True)

    async def end(self, text: str) -> None:
        await self._put(text, more=False)

    async def _put(self, text: str, *, more: bool) -> None:
        async with asyncio.timeout(STALL_MS / 1000):
            await self._send(
                {"type": "http.response.body", "body": text.encode(), "more_body": more}
            )


class JsonList(Response):
    """Of items that come as JSON, a few at a time. If the store fails, the connection is cut."""

    def __init__(self, pieces: AsyncGenerator[str, None]) -> None:
        self.status_code, self.background, self._pieces = 200, None, pieces
        self.init_headers({"content-type": "application/json", **PRIVATE})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        with suppress(OSError, Closed, StoreError):
            await (out := ResponseWriter(send)).write("[")
            await write_items(out, self._pieces)
            await out.end("]")


class EventStream(Response, ABC):
    """No `StreamingResponse`, since that can be cut short only by an exception."""

    def __init__(
        self,
        keep_alive_ms: int,
        still_allowed: StillAllowed,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.status_code, self.background, self._keep_alive_ms = 200, None, keep_alive_ms
        self._still_allowed = still_allowed
        self.init_headers({**STREAMED, **(headers or {})})

    @abstractmethod
    async def write_events(self, out: ResponseWriter) -> bool:
        """Returns whether to end in good order. Otherwise the connection is cut."""

    async def before_cutting(self, scope: Scope, out: ResponseWriter) -> None:
        """A last word, if the client needs one."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        speaking = asyncio.create_task(self.write_events(out := ResponseWriter(send)))
        leaving = asyncio.create_task(_disconnect(receive))
        tasks = speaking, leaving, asyncio.create_task(self._until_signed_out())
        try:
            while not any(task.done() for task in tasks):
                done, _ = await asyncio.wait(
                    tasks, timeout=self._keep_alive_ms / 1000, return_when=asyncio.FIRST_COMPLETED
                )
                if not done:
                    await out.keep_alive()
            if speaking.done() and speaking.result():
                await out.end("data: [DONE]\n\n")
            elif not leaving.done() and out.is_between_events:
                speaking.cancel()
                await self.before_cutting(scope, out)
        except OSError:  # a stall, and how some servers tell of a disconnect
            pass
        finally:
            for task in tasks:
                task.cancel()

    async def _until_signed_out(self) -> None:
        try:
            while True:
                await asyncio.sleep(self._keep_alive_ms / 1000)
                async with asyncio.timeout(STALL_MS / 1000):
                    if not await self._still_allowed():
                        return
        except Exception:
            log.exception("authorize failed, so a stream is ended")


def events(chunks: Iterable[Json]) -> str:
    """The JSON is ASCII on one line, so no text can end an event or fail to be encoded."""
    return "".join(f"data: {to_json(chunk)}\n\n" for chunk in chunks)


async def write_items(out: ResponseWriter, pieces: AsyncGenerator[str, None]) -> int:
    """Joins them by commas, and returns their length."""
    length = 0
    async with aclosing(pieces):
        async for piece in pieces:
            if piece:
                await out.write("," * bool(length), ends_event=False)
                await out.write(piece, ends_event=False)
                length += len(piece)
            del piece  # or it would be held while the next waits for its turn
    return length


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
