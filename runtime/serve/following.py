"""One response that follows a whole conversation, by sending each message that has changed."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial
from itertools import dropwhile
from typing import NamedTuple, Self

from starlette.requests import Request

from .. import Closed, StoreError, TurnOutline
from . import bodies
from .history import HistoryJson
from .messages import to_json
from .responses import EventStream, ResponseWriter, StillAllowed, write_items

# A reply is drawn and sent whole each time. So the more that costs, the less often it is done.
SHORTEST_REST_MS, LONGEST_REST_MS = 50, 5_000
CHARACTERS_A_MS = 50
REST_FOR_WORK = 4

Outline = list[TurnOutline]


class StreamCursor(NamedTuple):
    """How far a client has got. Only its tail can change: the last turn and those not ended."""

    first: str
    last: str
    seqs: str  # their sum, which grows with any of them

    @classmethod
    def after(cls, turns: Outline) -> Self | None:
        if tail := list(dropwhile(lambda turn: turn.ended, turns)) or turns[-1:]:
            return cls(tail[0].turn_id, tail[-1].turn_id, str(sum(turn.seq for turn in tail)))
        return None

    @classmethod
    def of(cls, request: Request) -> Self | None:
        fields = request.headers.get("last-event-id", "").split(".")
        return cls(*fields) if len(fields) == len(cls._fields) else None


class HistoryStream(EventStream):
    """Each event has the changed `messages`, and the `ids` of all if those have changed.

    It ends after `keep_alive_ms`, so that it does not outlast the server's wish to stop. Its last
    event's id is the place from which the next one goes on, in any process.
    """

    def __init__(
        self, history: HistoryJson, keep_alive_ms: int, still_allowed: StillAllowed
    ) -> None:
        super().__init__(keep_alive_ms, still_allowed)
        self._history = history
        self._sent: Outline | None = None
        self._rest_ms = 0.0

    async def open(self, request: Request) -> Self:
        """Reads the outline, while a failing store can still be told by the status."""
        self._cursor = StreamCursor.of(request)
        self._outlines = self._follow(bodies.limit(request))
        self._first = await anext(self._outlines)
        return self

    async def write_events(self, out: ResponseWriter) -> bool:
        ends_at = asyncio.get_running_loop().time() + self._keep_alive_ms / 1000
        with suppress(Closed, StoreError):
            async with aclosing(self._outlines):
                if self._first is not None:
                    await self._write_event(out, self._first)
                while (turns := await self._next_before(ends_at)) is not None:
                    await self._write_event(out, turns)
            place = self._cursor if self._sent is None else StreamCursor.after(self._sent)
            await out.write(f"id: {'.'.join(place or ())}\n", ends_event=False)
            return True
        return False

    async def _next_before(self, deadline: float) -> Outline | None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await asyncio.sleep(self._rest_ms / 1000)
                return await anext(self._outlines)

    async def _follow(self, limit: int | None) -> AsyncGenerator[Outline | None, None]:
        """Begins with None if the client is up to date, and then reads no more than the tail."""
        follow = partial(self._history.runtime.follow_outline, self._history.conversation)
        if self._cursor:
            async with aclosing(follow(limit=1)) as tails:
                if StreamCursor.after(await anext(tails)) == self._cursor:
                    yield None
                    await anext(tails)
        async with aclosing(follow(limit=limit)) as outlines:
            async for turns in outlines:
                yield turns

    async def _write_event(self, out: ResponseWriter, turns: Outline) -> None:
        began, before, had = time.monotonic(), self._sent, self._had(turns)
        changed = [turn for turn in turns if had.get(turn.turn_id) != turn.seq]
        await out.write('data: {"messages":[', ends_event=False)
        # Of a turn that the client has already, only the reply can have changed.
        length = await write_items(out, self._history.pieces(changed, only_replies=had))
        if before is None or [t.turn_id for t in turns] != [t.turn_id for t in before]:
            await out.write(f'],"ids":{to_json(await self._history.message_ids(turns))}}}\n\n')
        else:
            await out.write("]}\n\n")
        self._sent, work_ms = turns, (time.monotonic() - began) * 1000
        is_paced = before is not None and all(turn.turn_id in had for turn in changed)
        paced_ms = max(length / CHARACTERS_A_MS, work_ms * REST_FOR_WORK) if is_paced else 0
        self._rest_ms = min(max(SHORTEST_REST_MS, paced_ms), LONGEST_REST_MS)

    def _had(self, turns: Outline) -> dict[str, int | None]:
        """Returns the turns that the client has, each with its `seq` if that is known."""
        if self._sent is not None:
            return {turn.turn_id: turn.seq for turn in self._sent}
        turn_ids = [turn.turn_id for turn in turns]
        if not self._cursor or not {self._cursor.first, self._cursor.last} <= set(turn_ids):
            return {}  # a turn was replaced or deleted, and older ones may have come into view
        first, last = turn_ids.index(self._cursor.first), turn_ids.index(self._cursor.last)
        return {t.turn_id: t.seq if at < first else None for at, t in enumerate(turns[: last + 1])}
