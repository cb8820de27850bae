"""One response that follows one turn, as server-sent events."""

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from dataclasses import replace

from starlette.types import Scope

from .. import Closed, Exchange, NotFound, Runtime, StoreError
from .chunks import Chunks
from .messages import metadata
from .parts import Json
from .responses import LONG_WRITE_CHARACTERS, EventStream, ResponseWriter, StillAllowed, events
from .steps import Client, MustResume

HEADERS = {"x-vercel-ai-ui-message-stream": "v1"}
REPLY_HEADER = "turnproof-reply"  # names the reply that a stream carries, or that a resume wants
DELETED = metadata("failed", "deleted", "The conversation was deleted.")
INTERRUPTED = "The connection was interrupted. The reply goes on, and can be resumed."


class TurnStream(EventStream):
    """Ends in good order only after `finish` or `error`: a client takes that for success."""

    def __init__(
        self,
        runtime: Runtime,
        conversation: str,
        turn: Exchange,
        shown_steps: int,
        client: Client,
        keep_alive_ms: int,
        still_allowed: StillAllowed,
        room: AbstractAsyncContextManager[None],
    ) -> None:
        super().__init__(keep_alive_ms, still_allowed, HEADERS | {REPLY_HEADER: turn.turn_id})
        self._runtime, self._turn_id, self._seq = runtime, turn.turn_id, turn.seq
        self._chunks = Chunks(client, shown_steps)
        self._conversation, self._room = conversation, room
        # A reply that has begun may be long, so it is read again once its caller has room.
        has_begun = turn.text or turn.steps or turn.parts
        self._new_turn = (
            None if has_begun else replace(turn, question="", attachments=(), metadata=None)
        )

    async def before_cutting(self, scope: Scope, out: ResponseWriter) -> None:
        if "app_root_path" in scope:
            # Mounted, where middleware may end in good order what is left unfinished here.
            await out.write(events([{"type": "error", "errorText": INTERRUPTED}]))

    async def write_events(self, out: ResponseWriter) -> bool:
        """Returns whether all was said. If not, the client must resume."""
        try:
            await self._replay(out)
            if self._chunks.finished:
                return True
            own = self._runtime.follow(self._turn_id, self._seq, onward=False)
            async with aclosing(own) as frames:
                async for frame in frames:
                    if frame.kind == "end":
                        await self._read_totals()
                    await _write(out, self._chunks.of(frame))
                    if self._chunks.finished:
                        return True
        except NotFound:
            ending = {"type": "message-metadata", "messageMetadata": DELETED}
            await out.write(events([ending, {"type": "error", "errorText": DELETED["error"]}]))
            return True
        except (MustResume, Closed, StoreError):
            pass
        return False

    async def _replay(self, out: ResponseWriter) -> None:
        if self._new_turn:
            await _write(out, self._chunks.replay(self._new_turn))
            return
        async with self._room:
            turn = await self._runtime.exchange(self._conversation, turn_id=self._turn_id)
            if not turn:
                raise NotFound(self._turn_id)
            self._seq = turn.seq
            await _write(out, self._chunks.replay(turn))

    async def _read_totals(self) -> None:
        """No frame holds the usage. A reply that ends during a shutdown goes out without it."""
        with suppress(Closed, StoreError, NotFound):
            self._chunks.note_totals(await self._runtime.get(self._turn_id))


async def _write(out: ResponseWriter, chunks: Iterable[Json]) -> None:
    text = ""
    for chunk in chunks:
        if len(text := text + events([chunk])) > LONG_WRITE_CHARACTERS:
            await out.write(text)
            text = ""
    await out.write(text)
