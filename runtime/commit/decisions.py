"""A person's decision on a call, or a client's answer to one."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...model import Event, Refused
from .. import limits
from ..errors import DESCRIPTION_CHARACTERS, Conflict, NotFound
from ..limits import REASON_CHARACTERS
from ..store.rows import TurnRow
from ..text import to_json
from ..tools.tool import encode_result
from ..transcript.calls import StoredCall
from .commit import Commit


class Decision(NamedTuple):
    approve: bool
    details: dict[str, Any]
    """The `reason` and `by` whom, or an answer's `result` or `error`."""
    is_answer: bool = False


def verdict(approve: bool, reason: str | None, by: str | None) -> Decision:
    reason = reason if reason is None else limits.check_text("reason", reason, REASON_CHARACTERS)
    details = {name: value for name, value in (("reason", reason), ("by", by)) if value}
    return Decision(limits.check_flag("approve", approve), details)


def answer(result: Any, error: str | None) -> Decision:
    if error is None:
        return Decision(True, {"result": json.loads(encode_result(result))}, is_answer=True)
    return Decision(True, {"error": error[:DESCRIPTION_CHARACTERS]}, is_answer=True)


def decide(commit: Commit, turn_id: str, decisions: Mapping[str, Decision]) -> None:
    row = commit.row(turn_id)
    expire_overdue(commit, row)
    events = [_event(commit, row, key, decision) for key, decision in decisions.items()]
    for event in filter(None, events):
        commit.send(row, event)


def expire_overdue(commit: Commit, row: TurnRow) -> bool:
    """Denies calls whose time is up, so that no decision revives one. Returns whether any was."""
    steps = row.steps
    while (turn := commit.turn(row)).duty == "expire" and turn.due_at_ms <= commit.now_ms:
        commit.send(row, commit.event(row, "deny", batch=turn.batches, expired=True))
        if commit.turn(row) == turn:  # a design may take it and do nothing
            break
    return row.steps > steps


def _event(commit: Commit, row: TurnRow, key: str, decision: Decision) -> Event | None:
    """Returns None for a decision that has been made. The machines judge, and this says why."""
    approve, details, is_answer = decision
    if key not in (places := _places(commit, row, -commit.turn(row).batches)):
        raise NotFound(f"turn {row.id} has no call with the key {key!r:.80}")
    batch, position, call = places[key]
    if approve and is_answer != call.client:
        raise Conflict(f"call {key} takes {'an answer' if call.client else 'no answer'}")
    name, text = "approve" if approve else "deny", to_json(details) if details else ""
    event = commit.event(row, name, batch=batch, position=position, text=text)
    if batch > 0:
        with suppress(Refused):
            commit.preview(row, event)
            return event
    *_, call = _places(commit, row, row.last_seq)[key]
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


def _places(commit: Commit, row: TurnRow, version: int) -> dict[str, tuple[int, int, StoredCall]]:
    """Returns each call with its batch and position. Inherited ones come before batch 1.

    They are read once for each `version`, since a commit may hold hundreds of decisions.
    """
    if (row.id, version) not in commit.calls_read:
        steps = commit.steps_of(row)
        commit.calls_read[row.id, version] = {
            call.key: (batch, position, call)
            for batch, step in enumerate(steps, commit.turn(row).batches - len(steps) + 1)
            for position, call in enumerate(step.calls)
        }
    return commit.calls_read[row.id, version]
