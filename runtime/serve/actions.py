"""From what a client asks to calls on the runtime. Asking twice has the effect of asking once."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from typing import Literal

from ..errors import Closed, Conflict, NotFound, StoreError
from ..runtime import Runtime
from .bodies import Decisions, Question
from .stored import Exchange, Stored, replacement_key

IfBusy = Literal["queue", "supersede", "reject"]

LOOK_AHEAD_MS = 250
UNDER_WAY = ("queued", "running", "recovering")
ID_IN_USE = "This message's id is stored with another text. To edit it, name it in `messageId`."


@dataclass(frozen=True)
class Actions:
    runtime: Runtime
    stored: Stored
    if_busy: IfBusy

    async def ask(self, conversation: str, caller: str | None, question: Question) -> Exchange:
        known = await self.stored.answering(conversation, question.id)
        if known and not _asks_afresh(question, known):
            if known.question != question.text:
                raise Conflict(ID_IN_USE)
            return known
        if known:
            latest = await self.stored.latest(conversation)
            if not latest or latest.message_id != question.id:
                raise Conflict("Only the last message can be edited or regenerated.")
        turn = await self.runtime.submit(
            conversation,
            question.text,
            key=replacement_key(question.id, known.turn_id) if known else question.id,
            context={"caller": caller, "body": question.extras},
            if_busy=await self._if_busy(conversation),
            replaces=known.turn_id if known else None,
        )
        if await self.stored.question(turn.id) != question.text:  # another request came between
            raise Conflict(ID_IN_USE)
        return Exchange(turn.id, question.id, question.text)

    async def decide(self, conversation: str, decisions: Decisions) -> tuple[Exchange, int]:
        """Returns the turn, and how many of its steps the client has on its screen."""
        before = await self.stored.turn(conversation, decisions.turn_id)
        calls = {c.key: (n, c) for n, step in enumerate(before.steps, 1) for c in step.calls}
        for key, approve in decisions.approved.items():  # all first, so that a refusal stores none
            if key not in calls:
                raise NotFound(f"This reply asked for no approval {key!r:.80}.")
            call = calls[key][1]
            made = call.approved if approve else call.status == "denied"
            if not made and call.status != "awaiting_approval":
                raise Conflict(f"The call to {call.name} no longer waits for this decision.")
        decide = partial(self.runtime.decide, before.turn_id)
        await asyncio.gather(*starmap(decide, decisions.approved.items()))
        shown = max(calls[key][0] for key in decisions.approved)
        return await self.stored.turn(conversation, before.turn_id), shown

    async def cancel(self, conversation: str) -> list[str]:
        """Newest first, or a queued turn would start as the one before it ends."""
        newest_first = reversed(await self.stored.unended(conversation))
        turns = await asyncio.gather(*map(self.runtime.cancel, newest_first))
        return [turn.id for turn in turns if turn.status == "cancelled"]

    async def clear_the_way(self, conversation: str) -> None:
        """For a queued message. The turn ahead may yet ask for an approval that nobody will see."""
        while self.if_busy == "queue":
            await asyncio.sleep(LOOK_AHEAD_MS / 1000)
            with suppress(StoreError, Closed):
                if await self.stored.next_statuses(conversation) == ["waiting", "queued"]:
                    await self.stored.stop_waiting(conversation)

    async def _if_busy(self, conversation: str) -> IfBusy:
        """Whoever writes on instead of deciding has moved on, and would queue for ever."""
        if self.if_busy == "queue" and await self.stored.next_statuses(conversation) == ["waiting"]:
            return "supersede"
        return self.if_busy


def _asks_afresh(question: Question, known: Exchange) -> bool:
    """Whether this is an edit or a regeneration, and no repeat of one."""
    if question.text != known.question:
        return question.regenerate or question.target == question.id
    if not question.regenerate:
        return False
    if not known.replacement or question.target == known.turn_id:
        return True
    # It names a reply that has been replaced already, or else no reply at all.
    return question.target in (None, question.id) and known.status not in UNDER_WAY
