"""From what a client asks to calls on the runtime. Asking twice has the effect of asking once."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from .. import Closed, Conflict, Exchange, NotFound, Runtime, StoreError
from .bodies import Decisions, Question
from .ids import answering, is_replacement, message_id_of, replacement_key

IfBusy = Literal["queue", "supersede", "reject"]

LOOK_AHEAD_MS = 250
UNDER_WAY = ("queued", "running", "recovering")
ID_IN_USE = "This message's id is stored with another text. To edit it, name it in `messageId`."


@dataclass(frozen=True)
class Actions:
    runtime: Runtime
    if_busy: IfBusy

    async def ask(self, conversation: str, caller: str | None, question: Question) -> Exchange:
        known = await answering(self.runtime, conversation, question.id)
        if known and not _asks_afresh(question, known):
            if known.question != question.text:
                raise Conflict(ID_IN_USE)
            return known
        if known:
            latest = await self.runtime.exchange(conversation)
            if not latest or message_id_of(latest) != question.id:
                raise Conflict("Only the last message can be edited or regenerated.")
        turn = await self.runtime.submit(
            conversation,
            question.text,
            key=replacement_key(question.id, known.turn_id) if known else question.id,
            context={"caller": caller, "body": question.extras},
            if_busy=self.if_busy,
            replaces=known.turn_id if known else None,
        )
        stored = await self.runtime.exchange(conversation, turn_id=turn.id)
        if not stored or stored.question != question.text:  # another request came between
            raise Conflict(ID_IN_USE)
        if stored.status == "queued":
            await self._nudge(conversation)
        return Exchange(turn.id, stored.key, question.text)

    async def decide(self, conversation: str, decisions: Decisions) -> tuple[Exchange, int]:
        """Returns the turn, and how many of its steps the client has on its screen."""
        await self._own(conversation, decisions.turn_id)
        await self.runtime.decide_all(decisions.turn_id, decisions.approved)
        turn = await self._own(conversation, decisions.turn_id)
        steps = {call.key: n for n, step in enumerate(turn.steps, 1) for call in step.calls}
        return turn, max(steps[key] for key in decisions.approved)

    async def clear_the_way(self, conversation: str) -> None:
        """For a queued message. The turn ahead may yet ask for an approval that nobody will see."""
        while self.if_busy == "queue":
            await asyncio.sleep(LOOK_AHEAD_MS / 1000)
            await self._nudge(conversation)

    async def _nudge(self, conversation: str) -> None:
        if self.if_busy == "queue":
            with suppress(StoreError, Closed):
                await self.runtime.supersede_waiting(conversation)

    async def _own(self, conversation: str, turn_id: str) -> Exchange:
        """A turn's id comes from the client, so it counts only within the caller's conversation."""
        if found := await self.runtime.exchange(conversation, turn_id=turn_id):
            return found
        raise NotFound(f"there is no turn {turn_id!r:.80}")


def _asks_afresh(question: Question, known: Exchange) -> bool:
    """Whether this is an edit or a regeneration, and no repeat of one."""
    if question.text != known.question:
        return question.regenerate or question.target == question.id
    if not question.regenerate:
        return False
    if not is_replacement(known) or question.target == known.turn_id:
        return True
    # It names a reply that has been replaced already, or else no reply at all.
    return question.target in (None, question.id) and known.status not in UNDER_WAY
