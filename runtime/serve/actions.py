"""From what a client asks to calls on the runtime. Asking twice has the effect of asking once."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from starlette.exceptions import HTTPException

from .. import CallInfo, Conflict, Deleted, Exchange, NotFound, Runtime
from .access import Access, ToolNames
from .bodies import REGENERATE, Decisions, Question, Regeneration
from .ids import (
    KEYLESS,
    answering,
    is_replacement,
    message_id_of,
    replacement_key,
    turn_of,
    versions,
)
from .messages import has_ended

IfBusy = Literal["queue", "steer", "supersede", "reject"]

ID_IN_USE = "This message's id is stored with another text. To edit it, name it in `messageId`."
NOT_LAST = "This is not the last message. Reload the chat, or name its reply in `messageId`."
UNCHANGED = "This earlier message is unchanged. Reload the chat, or regenerate its reply."
MOVED_ON = "The chat has moved on: answering this again would drop the messages after it."
OLD_TEXT = (
    "This message has had this text before, so this may be a late repeat. To go back to that text,"
    " name the chat's last reply in `lastSeenId`."
)
NAMES_NOTHING = "Name the reply to regenerate in `messageId`, or send its `message`."
NOT_YOURS = "Somebody else has to decide on this."
GONE = "This message is no longer in the chat. Reload it."


@dataclass(frozen=True)
class Actions:
    runtime: Runtime
    access: Access
    if_busy: IfBusy
    quiet_ms: int

    async def ask(
        self,
        conversation: str,
        caller: str | None,
        tools: ToolNames,
        asked: Question | Regeneration,
        may_rewind: bool,
    ) -> Exchange:
        question = asked if isinstance(asked, Question) else await self._stored(conversation, asked)
        known, is_old_text = None, False
        async for known in versions(self.runtime, conversation, question.id):
            is_old_text |= question.is_that_of(known)
        is_last = bool(known) and await self._is_last(conversation, known)
        if known and not _asks_afresh(question, known, is_last):
            _check_repeat(question, known, is_last)
            return known
        if known and question.last_seen:
            if not await self._is_up_to_date(conversation, question.last_seen):
                if is_replacement(known) and question.is_that_of(known):
                    return known  # it has been done
                raise Conflict(MOVED_ON)
        elif known:
            _check_not_late(question, known, is_last, is_old_text)
        if known and not is_last:
            _check_rewind(question, known, may_rewind)
        context = {"caller": caller, "body": question.extras}
        if known and is_last and _can_retry(known) and question.is_that_of(known):
            turn = await self.runtime.retry(known.turn_id, context=context, tools=tools)
        else:
            turn = await self.runtime.submit(
                conversation,
                question.text,
                key=replacement_key(question.id, known.turn_id) if known else question.id,
                context=context,
                if_busy=self.if_busy,
                quiet_ms=0 if known else self.quiet_ms,
                replaces=known.turn_id if known else None,
                rewind=bool(known) and not is_last,
                tools=tools,
                attachments=question.attachments,
                metadata=question.metadata,
                tenant=caller,
                follows=_belongs_after(question),
            )
        stored = await self.runtime.exchange(conversation, turn_id=turn.id)
        if not stored:
            raise Deleted("the message has just been deleted")
        return Exchange(turn.id, stored.key, question.text)

    async def decide(
        self, conversation: str, caller: str | None, decisions: Decisions
    ) -> tuple[Exchange, int]:
        """Returns the turn, and how many of its steps the client has on its screen."""
        turn_id = decisions.turn_id
        turn = await self._own(conversation, turn_id)
        calls = {call.key: call for step in turn.steps for call in step.calls}
        for key in {*decisions.approved, *decisions.answers} - calls.keys():
            raise NotFound(f"this reply has no call with the key {key!r:.80}")
        for key, approve in decisions.approved.items():
            is_open = calls[key].status == "awaiting_approval" and not calls[key].client
            if is_open and not await self.access.lets_decide(caller, calls[key], approve=approve):
                raise HTTPException(403, NOT_YOURS)
        unanswered = _unanswered(calls, decisions.answers)
        if decisions.approved:
            await self.runtime.decide_all(
                turn_id, decisions.approved, reasons=decisions.reasons, by=caller
            )
        for key in unanswered:
            await self.runtime.answer(turn_id, key, **decisions.answers[key])
        turn = await self._own(conversation, turn_id)
        steps = {call.key: n for n, step in enumerate(turn.steps, 1) for call in step.calls}
        return turn, max(steps[key] for key in (*decisions.approved, *decisions.answers))

    async def cancel(
        self, conversation: str, message_ids: Collection[str], read: Mapping[str, int | str]
    ) -> list[str]:
        """Cancels these messages' turns, or all. The newest goes first, so that none starts."""
        if not message_ids:
            return await self.runtime.cancel_all(conversation)
        unended: dict[str, int | str | None] = {}
        for each in message_ids:
            turn = await turn_of(self.runtime, conversation, each)
            if turn and not has_ended(turn.status, turn.failure):
                unended[turn.turn_id] = read.get(each, unended.get(turn.turn_id))
        newest_first = sorted(unended, reverse=True)
        turns = [await self.runtime.cancel(each, read=unended[each]) for each in newest_first]
        return [turn.id for turn in turns if turn.status == "cancelled"]

    async def _stored(self, conversation: str, asked: Regeneration) -> Question:
        if asked.target is None:
            turn = await self.runtime.exchange(conversation)
            if turn and turn.status != "failed" and not asked.last_seen:
                raise Conflict(NAMES_NOTHING)  # if it came late, it would replace a newer reply
        else:
            turn = await turn_of(self.runtime, conversation, asked.target)
        if not turn or not (turn.question or turn.attachments):
            raise NotFound("there is no such message to answer again")
        message_id = await message_id_of(self.runtime, conversation, turn)
        turn = await answering(self.runtime, conversation, message_id) or turn  # it may be edited
        content = turn.question, turn.attachments, turn.metadata
        return Question(
            message_id, *content, REGENERATE, asked.target, asked.extras, asked.last_seen
        )

    async def _is_last(self, conversation: str, turn: Exchange) -> bool:
        """A turn also counts as last if a request like this one has replaced it just now."""
        latest = None if turn.replaced else await self.runtime.exchange(conversation)
        if not latest:
            return False
        return latest.turn_id == turn.turn_id or (latest.key or "").endswith(f"\n{turn.turn_id}")

    async def _is_up_to_date(self, conversation: str, last_seen: str) -> bool:
        return last_seen in (t.turn_id for t in await self.runtime.outline(conversation, limit=1))

    async def _own(self, conversation: str, turn_id: str) -> Exchange:
        """A turn's id comes from the client, so it counts only within the caller's conversation."""
        if found := await self.runtime.exchange(conversation, turn_id=turn_id):
            return found
        raise NotFound(f"there is no turn {turn_id!r:.80}")


def _asks_afresh(question: Question, known: Exchange, is_last: bool) -> bool:
    """Returns whether this is an edit or a regeneration, and no repeat of one."""
    if not question.is_that_of(known):
        return question.regenerate or question.target == question.id
    if question.trigger is None:  # a body of `id` and `message` alone has no other way to retry
        return is_last and known.status == "failed"  # but a late repeat must not undo a Stop
    if not question.regenerate:
        return False
    if not is_replacement(known) or question.target == known.turn_id:
        return True
    at_rest = known.status == "waiting" or has_ended(known.status, known.failure)
    # It names a reply that has been replaced already, or else no reply at all.
    return question.target in (None, question.id) and at_rest


def _can_retry(turn: Exchange) -> bool:
    return turn.status in ("failed", "cancelled") and not turn.imported


def _check_repeat(question: Question, known: Exchange, is_last: bool) -> None:
    if not question.is_that_of(known):
        raise Conflict(ID_IN_USE)
    # An edit that changes nothing looks like a late repeat, which must not drop what followed.
    as_edit = question.target == question.id and not question.regenerate
    if as_edit and not is_last and not known.replaced and has_ended(known.status, known.failure):
        raise Conflict(UNCHANGED)


def _check_not_late(question: Question, known: Exchange, is_last: bool, is_old_text: bool) -> None:
    """Refuses what cannot be told from a repeat of a request that others have since followed."""
    if question.target == known.turn_id or known.replaced:
        return
    if not question.is_that_of(known):
        if is_old_text:
            raise Conflict(OLD_TEXT)
        if question.target not in (None, question.id):  # it names a reply that has been replaced
            raise Conflict(MOVED_ON)
    elif is_replacement(known) and not is_last:
        raise Conflict(NOT_LAST)


def _belongs_after(question: Question) -> str | None:
    """A key or a turn's id by which to tell that the message's chat has been deleted."""
    named = question.last_seen or (question.first != question.id and question.first) or question.id
    return named.removesuffix(KEYLESS) or None


def _check_rewind(question: Question, known: Exchange, may_rewind: bool) -> None:
    """A client that names nothing means its last message, and has not seen those that would go."""
    if known.replaced:
        raise Conflict(GONE)
    if not may_rewind:
        raise Conflict(MOVED_ON)
    if question.target not in (question.id, known.turn_id):
        raise Conflict(NOT_LAST)


def _unanswered(calls: Mapping[str, CallInfo], keys: Collection[str]) -> list[str]:
    """Returns the calls that still wait. It raises before anything is stored."""
    for key in keys:
        if not (calls[key].client or calls[key].settled):
            raise Conflict(f"call {key} is run by the server, and takes no output from a client")
    return [key for key in keys if calls[key].status == "awaiting_approval"]
