"""A history from elsewhere, as turns that have ended and have no journal, like pruned ones."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from ...model import Event, Turn, step
from .. import limits
from ..errors import Conflict, Deleted, TooLarge
from ..store.extras import IMPORTED, SYSTEM, message_to_json
from ..store.rows import MessageRow, TurnRow, new_turn_id
from ..transcript.calls import StoredCall, call_key
from ..transcript.steps import StoredStep, calls_in, encode_steps
from ..transcript.text import SEPARATOR, needs_separator
from ..values import Message, ToolCall
from .commit import Commit
from .deleting import IMPORT_KEY, was_deleted

ROLES = ("system", "user", "assistant", "tool")
REASONS: dict[str | None, str | None] = {
    "ok": None,
    "error": "tool_error",
    "denied": "user_denied",
    "unknown": "interrupted",
}


class ImportedTurn(NamedTuple):
    question: str
    reply: str
    steps: list[StoredStep]
    extra: str
    messages: str
    file_bytes: int


def turns_of(messages: Iterable[Message]) -> list[ImportedTurn]:
    """Begins a turn at each user message. Leading system messages are a turn of their own."""
    groups: list[list[Message]] = []
    for message in _checked(messages):
        ends_preamble = groups and groups[-1][0].role == "system" != message.role
        if not groups or message.role == "user" or ends_preamble:
            groups.append([])
        groups[-1].append(message)
    return [
        ImportedTurn(
            group[0].text if group[0].role == "user" else "",
            *_reply_of(group),
            SYSTEM if group[0].role == "system" else IMPORTED,
            f"[{','.join(map(message_to_json, group))}]",
            sum(len(file.data) for message in group for file in message.attachments),
        )
        for group in groups
    ]


def import_history(commit: Commit, conversation: str, turns: list[ImportedTurn]) -> list[str]:
    latest = commit.latest.get(conversation)
    if latest and not latest.deleted:
        raise Conflict("history can be imported only into a conversation that has no turns")
    if was_deleted(commit, conversation, IMPORT_KEY):
        raise Deleted("this conversation was imported before, and has been deleted")
    started = "wake", "open"
    answered = _after(commit, *started, "chunk", "finish", "outcome_delivered")
    unanswered = _after(commit, *started, "cancel", "outcome_delivered")
    ids = []
    for position, turn in commit.in_parts(enumerate(turns, latest.position + 1 if latest else 1)):
        row = TurnRow(new_turn_id(commit.now_ms), conversation, position, None, "", pruned=True)
        row.ended_at_ms, row.reply, row.last_seq = commit.now_ms, turn.reply, 2
        for batch, each in enumerate(turn.steps, 1):
            for at, call in enumerate(each.calls):
                call.key = call_key(row.id, batch, at)
        row.transcript = encode_steps(turn.steps)
        row.in_doubt = any(call.status == "unknown" for call in calls_in(turn.steps))
        row.message_size, row.file_bytes = len(turn.question), turn.file_bytes
        message = MessageRow(row.id, turn.question, "null")
        commit.add(row, message, answered if turn.reply.strip() else unanswered)
        commit.set_extra(row, turn.extra, turn.messages)
        ids.append(row.id)
    return ids


def _reply_of(messages: list[Message]) -> tuple[str, list[StoredStep]]:
    """Returns a turn's text and its steps, so that they can be shown and inherited."""
    results = (message for message in messages if message.role == "tool")
    steps, texts, start = [], [""], 0
    for message in (message for message in messages if message.role == "assistant"):
        if message.text:
            texts.append(SEPARATOR * needs_separator(texts[-1], message.text) + message.text)
        if message.calls:
            calls = [_stored(call, next(results)) for call in message.calls]
            steps.append(StoredStep(calls, [], "".join(texts[start:])))
            start = len(texts)
    return "".join(texts), steps


def _stored(call: ToolCall, result: Message) -> StoredCall:
    outcome: Any = {"status": result.status, "reason": REASONS[result.status]}
    return StoredCall("", call.id or "", call.name, call.arguments, **outcome, result=result.result)


def _after(commit: Commit, *events: str) -> Turn:
    """Steps by the default design, since no rule of another had a say in these turns."""
    turn = commit.setup.design.turn_type(accepted_at_ms=commit.now_ms)
    for name in events:
        turn, _ = step(turn, Event(name, lease=turn.lease, text="text"), commit.now_ms)
    return turn


def _checked(messages: Iterable[Message]) -> Iterator[Message]:
    """Each call must be followed by its result, in any order. They come out in the calls' order."""
    pending = deque(enumerate(messages))
    if len(pending) > limits.IMPORTED_MESSAGES:
        raise TooLarge(f"at most {limits.IMPORTED_MESSAGES:,} messages can be imported")
    for at, message in pending:
        if not isinstance(message, Message):
            raise TypeError(f"message {at} must be a Message, not {type(message).__name__}")
        if message.role not in ROLES:
            raise ValueError(f"message {at} has the role {message.role!r:.40}, not one of {ROLES}")
        if not all(isinstance(call, ToolCall) for call in message.calls):
            raise TypeError(f"the calls of message {at} must be ToolCalls")
        if message.calls and message.role != "assistant":
            raise ValueError(f"message {at} has calls, which only the assistant's can")
    while pending:
        at, message = pending.popleft()
        if message.role == "tool":
            raise ValueError(f"message {at} is a tool's result, but answers no call")
        yield message
        results: dict[str | None, deque[Message]] = {}
        for _ in message.calls:
            if pending and pending[0][1].role == "tool":
                results.setdefault(pending[0][1].call_id, deque()).append(pending.popleft()[1])
        for call in message.calls:
            if not (candidates := results.get(call.id) or results.get(None)):
                raise ValueError(f"message {at} calls {call.name!r:.80}, but no result follows")
            yield _result(at, candidates.popleft(), call.id, call.name)


def _result(at: int, message: Message, call_id: str | None, name: str) -> Message:
    if (status := message.status or "ok") not in REASONS:
        raise ValueError(f"a result for message {at} has a status that is not one of {(*REASONS,)}")
    result = message.text if message.result is None else message.result
    return replace(message, call_id=call_id, name=name, status=status, result=result)
