"""A person's decision on a call, or a client's answer to one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...model import Event, Refused
from .. import limits
from ..errors import DESCRIPTION_CHARACTERS, Conflict, NotFound
from ..store.rows import TurnRow
from ..tools import encode_result
from ..values import to_json
from .commit import Commit


class Decision(NamedTuple):
    approve: bool
    details: str = ""
    """JSON: the `reason`, or an answer's `result` or `error`."""
    is_answer: bool = False


def verdict(approve: bool, reason: str | None) -> Decision:
    if type(approve) is not bool:
        raise TypeError(f"approve must be True or False, not {approve!r:.80}")
    if reason is not None and limits.check_text("reason", reason, limits.REASON_CHARACTERS):
        return Decision(approve, to_json({"reason": reason}))
    return Decision(approve)


def answer(result: Any, error: str | None) -> Decision:
    if error is None:
        return Decision(True, f'{{"result":{encode_result(result)}}}', is_answer=True)
    error = limits.check_text("error", error)[:DESCRIPTION_CHARACTERS]
    return Decision(True, to_json({"error": error}), is_answer=True)


def decide(commit: Commit, turn_id: str, decisions: Mapping[str, Decision]) -> None:
    row = commit.row(turn_id)
    expire_overdue(commit, row)
    events = [_event(commit, row, key, decision) for key, decision in decisions.items()]
    for event in filter(None, events):
        commit.send(row, event)


def expire_overdue(commit: Commit, row: TurnRow) -> bool:
    """Whether any timeout had passed. A decision must not revive a call that no worker has seen."""
    steps = row.steps
    while (turn := commit.turn(row)).duty == "expire" and turn.due_at_ms <= commit.now_ms:
        commit.send(row, commit.event(row, "deny", batch=turn.batches, expired=True))
        if commit.turn(row) == turn:  # a design may take it and do nothing
            break
    return row.steps > steps


def _event(commit: Commit, row: TurnRow, key: str, decision: Decision) -> Event | None:
    """None for a decision that has been made already. The machines judge, and this says why."""
    approve, details, is_answer = decision
    call, place = commit.calls_of(row, fresh=False).get(key), re.fullmatch(r"(.*)-(\d+)-(\d+)", key)
    if call is None or place is None:
        raise NotFound(f"turn {row.id} has no call with the key {key!r:.80}")
    if approve and is_answer != call.client:
        raise Conflict(f"call {key} takes {'an answer' if call.client else 'no answer'}")
    name, batch, position = "approve" if approve else "deny", int(place[2]), int(place[3])
    event = commit.event(row, name, batch=batch, position=position, text=details)
    if place[1] == row.id:  # and not inherited
        with suppress(Refused):
            commit.preview(row, event)
            return event
    call = commit.calls_of(row)[key]
    if call.status == "awaiting_approval" and event.approval_timeout_ms:
        raise Conflict(f"call {key} takes no decision: its time is up")
    if call.status == "awaiting_approval":
        return event  # the design is at fault
    if call.approved is approve or (call.status == "denied" and not approve):
        return None
    if call.approved is not None:
        raise Conflict(f"call {key} was {'approved' if call.approved else 'denied'} already")
    closed = "its time is up" if call.reason == "approval_timeout" else "its turn has ended"
    why = closed if call.status == "denied" else "it needs no approval"
    raise Conflict(f"call {key} takes no decision: {why}")
