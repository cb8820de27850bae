"""What a service asks of the store. Each raises before it changes anything, or not at all."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from ...model import Event, Refused
from .. import limits
from ..errors import Busy, Conflict, NotFound
from ..store.rows import MessageRow, TurnRow, new_turn_id
from .commit import Commit

PRUNED_AT_ONCE = 200  # keeps the write short
ENDED_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Submission:
    conversation: str
    text: str
    key: str | None
    context: str
    if_busy: str
    replaces: str | None


def submit(commit: Commit, new: Submission) -> TurnRow:
    """Store the message, or return the turn that its key already has."""
    row = TurnRow(new_turn_id(commit.now_ms), new.conversation, 1, new.key, record="")
    latest = commit.latest.get(new.conversation)
    if latest and new.key is not None:
        commit.flush()
        if known := commit.adopt(commit.tx.by_key(new.conversation, new.key)):
            return known[0]
    if new.replaces is not None and (latest is None or latest.id != new.replaces):
        raise Conflict(f"replaces must name the conversation's latest turn, not {new.replaces!r}")
    if latest:
        _make_room(commit, new, row, latest)
    commit.add(row, MessageRow(row.id, new.text, new.context))
    return row


def _make_room(commit: Commit, new: Submission, row: TurnRow, latest: TurnRow) -> None:
    row.position = latest.position + 1
    if new.if_busy == "supersede":
        ahead, displaced = [], commit.unended(new.conversation)
    else:
        ahead = [r for r in commit.unended(new.conversation, 1) if r.id != new.replaces]
        displaced = [latest] if new.replaces and latest.ended_at_ms is None else []
    if ahead and new.if_busy == "reject":
        raise Busy(f"the conversation is busy with turn {ahead[0].id}")
    if ahead and row.position - ahead[0].position > limits.QUEUED_TURNS:
        raise Busy(f"the conversation's queue is at its limit of {limits.QUEUED_TURNS:,} turns")

    commit.expect_readable(displaced)
    if new.replaces or latest.ended_at_ms is None:
        latest.followed, latest.replaced = True, new.replaces is not None
        commit.save(latest)
    for old in _in_parts(commit, displaced):
        commit.send(old, commit.event(old, "supersede", by=row.id))
    row.blocked = bool(ahead)


def supersede_waiting(commit: Commit, conversation: str) -> bool:
    match commit.unended(conversation, 2):
        case [ahead, behind]:
            event = commit.event(ahead, "supersede", by=behind.id, if_waiting=True)
            return commit.offer(ahead, event)
    return False


def cancel(commit: Commit, turn_id: str) -> None:
    if (row := commit.row(turn_id)).ended_at_ms is None:
        commit.send(row, commit.event(row, "cancel"))


def cancel_all(commit: Commit, conversation: str) -> list[str]:
    commit.expect_readable(rows := commit.unended(conversation))
    for row in _in_parts(commit, rows):
        cancel(commit, row.id)
    return [row.id for row in reversed(rows)]


def decide(commit: Commit, turn_id: str, decisions: Mapping[str, bool]) -> None:
    row = commit.row(turn_id)
    events = [_decision(commit, row, key, approve) for key, approve in decisions.items()]
    for event in filter(None, events):
        commit.send(row, event)


def _decision(commit: Commit, row: TurnRow, key: str, approve: bool) -> Event | None:
    """None for one that has been made already. The machines judge it, and this says why."""
    if not (place := re.fullmatch(rf"{row.id}-([1-9][0-9]{{0,9}})-(0|[1-9][0-9]{{0,9}})", key)):
        raise _no_call(row, key)
    name = "approve" if approve else "deny"
    event = commit.event(row, name, batch=int(place[1]), position=int(place[2]))
    with suppress(Refused):
        commit.preview(row, event)
        return event
    if (call := commit.calls_of(row).get(key)) is None:
        raise _no_call(row, key)
    if call.status == "awaiting_approval":
        return event  # the design is at fault
    if call.approved is approve or (call.status == "denied" and not approve):
        return None
    if call.approved is not None:
        raise Conflict(f"call {key} was {'approved' if call.approved else 'denied'} already")
    why = "its turn has ended" if call.status == "denied" else "it needs no approval"
    raise Conflict(f"call {key} takes no decision: {why}")


def _no_call(row: TurnRow, key: str) -> NotFound:
    return NotFound(f"turn {row.id} has no call with the key {key!r:.80}")


def delete(commit: Commit, conversation: str) -> int:
    cancel_all(commit, conversation)
    rows = commit.tx.conversation(conversation)
    commit.delete(rows)
    return len(rows)


def prune(commit: Commit, older_than_ms: int) -> int:
    commit.flush()
    rows = commit.adopt(commit.tx.claim_prunable(commit.now_ms - older_than_ms, PRUNED_AT_ONCE))
    commit.tx.delete_steps([row.id for row in rows])
    for row in rows:
        row.pruned = True
        commit.save(row)
    return len(rows)


def _in_parts(commit: Commit, rows: list[TurnRow]) -> Iterator[TurnRow]:
    """A whole queue ends in one transaction, which must not fall silent and be taken for frozen."""
    for count, row in enumerate(rows, 1):
        yield row
        if count % ENDED_AT_ONCE == 0:
            commit.flush()
