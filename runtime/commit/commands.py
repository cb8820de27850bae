"""What a service asks of the store. Each raises before it changes anything, or not at all."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...model import Event, Refused
from .. import limits
from ..errors import Busy, Conflict, NotFound
from ..store.rows import MessageRow, TurnRow, new_turn_id
from .commit import Batch
from .journal import call_key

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


def submit(batch: Batch, new: Submission) -> TurnRow:
    """Store the message, or return the turn that its key already has."""
    row = TurnRow(new_turn_id(batch.now_ms), new.conversation, 1, new.key, record="")
    latest = batch.latest.get(new.conversation)
    if latest and new.key is not None:
        batch.flush()
        if known := batch.adopt(batch.tx.by_key(new.conversation, new.key)):
            return known[0]
    if new.replaces is not None and (latest is None or latest.id != new.replaces):
        raise Conflict(f"replaces must name the conversation's latest turn, not {new.replaces!r}")
    if latest:
        _make_room(batch, new, row, latest)
    batch.add(row, MessageRow(row.id, new.text, new.context))
    return row


def _make_room(batch: Batch, new: Submission, row: TurnRow, latest: TurnRow) -> None:
    row.position = latest.position + 1
    if new.if_busy == "supersede":
        ahead, displaced = [], batch.unended(new.conversation)
    else:
        ahead = [r for r in batch.unended(new.conversation, 1) if r.id != new.replaces]
        displaced = [latest] if new.replaces and latest.ended_at_ms is None else []
    if ahead and new.if_busy == "reject":
        raise Busy(f"the conversation is busy with turn {ahead[0].id}")
    if ahead and row.position - ahead[0].position > limits.QUEUED_TURNS:
        raise Busy(f"the conversation's queue is at its limit of {limits.QUEUED_TURNS:,} turns")

    for old in _in_parts(batch, displaced):
        batch.step(old, Event("supersede", by=row.id, newer_message=True))
    if new.replaces or latest.ended_at_ms is None:
        latest.followed, latest.replaced = True, new.replaces is not None
        batch.save(latest)
    row.blocked = bool(ahead)


def cancel(batch: Batch, turn_id: str) -> None:
    row = batch.row(turn_id)
    with suppress(Refused):  # it has ended already
        batch.step(row, Event("cancel", newer_message=bool(row.followed)))


def decide(batch: Batch, turn_id: str, key: str, approve: bool) -> None:
    row = batch.row(turn_id)
    turn = batch.turn(row)
    for position, call in enumerate(turn.calls):
        if call.state == "awaiting_approval" and call_key(row.id, turn.batches, position) == key:
            name, followed = "approve" if approve else "deny", bool(row.followed)
            event = Event(name, batch=turn.batches, position=position, newer_message=followed)
            batch.step(row, event)
            return
    _check_repeat(batch, row, key, approve)


def _check_repeat(batch: Batch, row: TurnRow, key: str, approve: bool) -> None:
    """No such call waits, so only a decision that has been made already is in order."""
    call = batch.calls_of(row).get(key)
    if call is None:
        raise NotFound(f"turn {row.id} has no call with the key {key!r:.80}")
    if call.approved is approve or (call.status == "denied" and not approve):
        return
    if call.approved is not None:
        raise Conflict(f"call {key} was {'approved' if call.approved else 'denied'} already")
    why = "its turn has ended" if call.status == "denied" else "it needs no approval"
    raise Conflict(f"call {key} takes no decision: {why}")


def stop_waiting(batch: Batch, conversation: str) -> None:
    """Supersede a turn that waits for an approval while a later message waits for it."""
    rows = batch.unended(conversation, 2)
    if len(rows) == 2 and batch.turn(rows[0]).status == "waiting":
        batch.step(rows[0], Event("supersede", by=rows[1].id, newer_message=True))


def delete(batch: Batch, conversation: str) -> int:
    for row in _in_parts(batch, batch.unended(conversation)):
        cancel(batch, row.id)
    rows = batch.tx.conversation(conversation)
    batch.delete(rows)
    return len(rows)


def prune(batch: Batch, older_than_ms: int) -> int:
    batch.flush()
    rows = batch.adopt(batch.tx.claim_prunable(batch.now_ms - older_than_ms, PRUNED_AT_ONCE))
    batch.tx.delete_steps([row.id for row in rows])
    for row in rows:
        row.pruned = True
        batch.save(row)
    return len(rows)


def _in_parts(batch: Batch, rows: list[TurnRow]) -> Iterator[TurnRow]:
    """A whole queue ends in one transaction, which must not fall silent and be taken for frozen."""
    for count, row in enumerate(rows, 1):
        yield row
        if count % ENDED_AT_ONCE == 0:
            batch.flush()
