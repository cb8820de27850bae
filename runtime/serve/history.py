"""A conversation's messages as JSON, read and drawn a few turns at a time."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Container, Iterable
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool

from .. import Exchange, Runtime, TurnOutline
from .ids import message_id_of
from .memory_limits import MemoryLimiter, batches
from .messages import has_question, has_reply, history, to_json
from .parts import Json

Draw = Callable[[list[Exchange], list[str]], Awaitable[list[list[Json]]]]
"""From turns and the ids of their user's messages, to each turn's messages."""


async def ui_messages(turns: list[Exchange], message_ids: list[str]) -> list[list[Json]]:
    pairs = zip(turns, message_ids, strict=True)
    return await run_in_threadpool(lambda: [[*history([turn], [id])] for turn, id in pairs])


@dataclass(frozen=True)
class HistoryJson:
    runtime: Runtime
    memory: MemoryLimiter
    caller: str | None
    conversation: str
    draw: Draw = ui_messages
    _ids: dict[str, list[str]] = field(default_factory=dict)

    async def pieces(
        self, turns: Iterable[TurnOutline], only_replies: Container[str] = ()
    ) -> AsyncGenerator[str, None]:
        """Each is some messages, joined by commas."""
        for turn_ids, size in batches(turns):
            async with self.memory.room_for(size, self.caller or self.conversation):
                yield await self._piece(turn_ids, only_replies)

    async def message_ids(self, turns: list[TurnOutline]) -> list[str]:
        """Only an imported turn has to be read for them, since it may lack either message."""
        async for _ in self.pieces(t for t in turns if t.imported and t.turn_id not in self._ids):
            pass
        for turn in (turn for turn in turns if turn.turn_id not in self._ids):
            self._ids[turn.turn_id] = [await self._question_id(turn), turn.turn_id]
        return [each for turn in turns for each in self._ids[turn.turn_id]]

    async def _piece(self, turn_ids: list[str], only_replies: Container[str]) -> str:
        turns = await self.runtime.exchanges(self.conversation, turn_ids=turn_ids)
        asked = [await self._question_id(turn) for turn in turns]
        self._ids.update({turn_id: [] for turn_id in turn_ids})  # for one that was just deleted
        for turn, question_id in zip(turns, asked, strict=True):
            ids = [question_id] * has_question(turn) + [turn.turn_id] * has_reply(turn)
            self._ids[turn.turn_id] = ids
        drawn = zip(turns, await self.draw(turns, asked), strict=True)
        wanted = [m for t, its in drawn for m in (its[-1:] if t.turn_id in only_replies else its)]
        return await run_in_threadpool(lambda: to_json(wanted)[1:-1])

    async def _question_id(self, turn: Exchange | TurnOutline) -> str:
        return await message_id_of(self.runtime, self.conversation, turn)
