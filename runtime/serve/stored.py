"""What HTTP needs of the store beyond `Runtime`'s methods. Only this file reaches inside it.

Every read starts from a conversation's name. Only `history` costs more as a conversation grows.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from ..commit import commands
from ..commit.journal import decode_event
from ..errors import NotFound, StoreError
from ..limits import check_turn_id
from ..runtime import Runtime
from ..store.rows import TurnRow
from ..store.transaction import Transaction
from ..transcript import SAFE_RESULTS, ModelStep

T = TypeVar("T")

HEALTH_TIMEOUT_MS = 2_000
KEYLESS = "-user"  # after a turn's id, stands in for the id of a message submitted without a key


@dataclass(frozen=True)
class Exchange:
    """A user's message and its reply, as of frame `seq`."""

    turn_id: str
    message_id: str
    question: str
    status: str = "queued"
    reason: str | None = None
    failure: str | None = None
    steps: Sequence[ModelStep] = ()  # those that ended in tool calls
    text: str = ""  # of the step after them
    seq: int = 0
    replacement: bool = False


def replacement_key(message_id: str, replaced: str) -> str:
    """A turn is replaced once, however often that is asked. No message's id has a line break."""
    return f"{message_id}\n{replaced}"


class Stored:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def is_healthy(self) -> bool:
        try:
            async with asyncio.timeout(HEALTH_TIMEOUT_MS / 1000):
                await self._read(lambda tx: tx.hooks())
        except (StoreError, TimeoutError):
            return False
        return not self._runtime._writer.failing

    async def latest(self, conversation: str) -> Exchange | None:
        return await self._first(lambda tx: tx.latest([conversation]))

    async def turn(self, conversation: str, turn_id: str) -> Exchange:
        check_turn_id(turn_id)
        found = await self._first(lambda tx: _own(tx, conversation, turn_id))
        if found is None:
            raise NotFound(f"there is no turn {turn_id!r:.80}")
        return found

    async def answering(self, conversation: str, message_id: str) -> Exchange | None:
        """The turn that answers this message now, after any edits and regenerations."""

        def find(tx: Transaction) -> list[TurnRow]:
            rows = tx.by_key(conversation, message_id) or _keyless(tx, conversation, message_id)
            while rows and rows[0].replaced:
                if not (newer := tx.by_key(conversation, replacement_key(message_id, rows[0].id))):
                    break
                rows = newer
            return rows

        return await self._first(find)

    async def question(self, turn_id: str) -> str | None:
        message = await self._read(lambda tx: tx.messages([turn_id]).get(turn_id))
        return message and message.text

    async def unended(self, conversation: str) -> list[str]:
        return await self._read(lambda tx: [row.id for row in tx.unended(conversation)])

    async def next_statuses(self, conversation: str) -> list[str]:
        """Of the first two turns that have not ended."""
        rows = await self._read(lambda tx: tx.unended(conversation, 2))
        return [self._runtime._reader.turn_type.from_json(row.record).status for row in rows]

    async def stop_waiting(self, conversation: str) -> None:
        if self._runtime._open:
            work = partial(commands.stop_waiting, conversation=conversation)
            await self._runtime._writer.run(work, conversation)

    async def history(self, conversation: str, render: Callable[[list[Exchange]], T]) -> T:
        """`render` runs beside the read, since a long history would hold up the event loop."""

        def read(tx: Transaction) -> T:
            rows = [row for row in tx.conversation(conversation) if not row.replaced]
            return render(self._exchanges(tx, rows))

        return await self._read(read)

    async def path(self, conversation: str) -> list[dict[str, Any]]:
        """The latest turn's changes of state. The journal's notes stay here: they quote errors."""
        leads_to = {row.name: row.dest for row in self._runtime._setup.design.turn.transitions}

        def read(tx: Transaction) -> list[dict[str, Any]]:
            journals = tx.journal(row.id for row in tx.latest([conversation]))
            return [
                {"event": decode_event(entry.event).name, "transition": name, "state": state}
                for journal in journals.values()
                for entry in journal
                for name in entry.transitions.split()
                if (state := leads_to.get(name))
            ]

        steps = await self._read(read)
        return [now for was, now in zip([None, *steps], steps, strict=False) if now != was]

    async def _first(self, find: Callable[[Transaction], list[TurnRow]]) -> Exchange | None:
        return next(iter(await self._read(lambda tx: self._exchanges(tx, find(tx)))), None)

    async def _read(self, work: Callable[[Transaction], T]) -> T:
        if not self._runtime._open:
            raise StoreError("the runtime has left, or the application's lifespan never entered it")
        return await self._runtime._store.read(work)

    def _exchanges(self, tx: Transaction, rows: list[TurnRow]) -> list[Exchange]:
        reader = self._runtime._reader
        questions, replies = tx.messages(row.id for row in rows), reader.replies(tx, rows)
        exchanges = []
        for row in rows:
            turn = reader.turn_type.from_json(row.record)
            message_id, _, replaced = (row.key or row.id + KEYLESS).partition("\n")
            exchange = Exchange(
                turn_id=row.id,
                message_id=message_id,
                question=questions[row.id].text,
                status=turn.status,
                reason=turn.reason or None,
                failure=reader.failure_message(turn.reason) if turn.status == "failed" else None,
                steps=[_safe(step) for step in replies[row.id].steps],
                text=replies[row.id].last_text,
                seq=row.last_seq,
                replacement=bool(replaced),
            )
            exchanges.append(exchange)
        return exchanges


def _keyless(tx: Transaction, conversation: str, message_id: str) -> list[TurnRow]:
    if not message_id.endswith(KEYLESS):
        return []
    return _own(tx, conversation, message_id.removesuffix(KEYLESS))


def _own(tx: Transaction, conversation: str, turn_id: str) -> list[TurnRow]:
    """A turn's id comes from the client, so it counts only within the caller's conversation."""
    return [row for row in tx.turns([turn_id]) if row.conversation == conversation]


def _safe(step: ModelStep) -> ModelStep:
    """What a tool raised is for the model, never for a browser."""
    calls = [
        replace(call, result=SAFE_RESULTS.get(call.reason, call.reason)) if call.reason else call
        for call in step.calls
    ]
    return ModelStep(step.text, [], calls)
