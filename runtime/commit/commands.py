"""What a service asks of the store. Each raises before it changes anything, or not at all."""

from typing import Any

from ...model.vocabulary import OwnEvent
from ..errors import Conflict
from ..store.extras import SUMMARY
from ..store.rows import TurnRow
from ..text import to_json
from ..transcript.text import text_to_restore
from .commit import Commit

PRUNED_AT_ONCE = 200  # keeps a write short


def supersede_waiting(commit: Commit, conversation: str) -> bool:
    commit.flush()
    ended = [
        commit.offer(row, commit.event(row, "supersede", by=latest.id, if_waiting=True))
        for latest in commit.tx.latest([conversation])
        for row in commit.adopt(commit.tx.overtaken(latest))
        if row.state == "waiting"
    ]
    return any(ended)


def cancel(commit: Commit, turn_id: str, read: int | str | None = None) -> None:
    if (row := commit.row(turn_id)).ended_at_ms is None:
        text = "" if read is None else text_to_restore(commit.frames_of(row), read)
        commit.send(row, commit.event(row, "cancel", text=text))


def cancel_all(commit: Commit, conversation: str) -> list[str]:
    expect_readable(commit, rows := commit.unended(conversation))
    for row in commit.in_parts(rows):
        cancel(commit, row.id)
    return [row.id for row in reversed(rows)]


def expect_readable(commit: Commit, rows: list[TurnRow]) -> None:
    """Raises for another design's record, before a command has changed anything."""
    for row in rows:
        commit.turn(row)


def prune(commit: Commit, older_than_ms: int) -> int:
    commit.flush()
    rows = commit.adopt(commit.tx.claim_prunable(commit.now_ms - older_than_ms, PRUNED_AT_ONCE))
    commit.tx.delete_steps([row.id for row in rows])
    for row in rows:
        row.pruned = True
        commit.save(row)
    return len(rows)


def summarize(commit: Commit, turn_id: str, text: str) -> None:
    if (row := commit.row(turn_id)).ended_at_ms is None or row.replaced:
        raise Conflict("a summary must end at a turn that has ended and has not been replaced")
    if any(first.position < row.position for first in commit.unended(row.conversation, 1)):
        raise Conflict("a summary cannot cover an earlier turn that has not ended")
    commit.set_extra(row, SUMMARY, to_json(text))


def send(commit: Commit, turn_id: str, event: OwnEvent, fields: dict[str, Any]) -> None:
    row = commit.row(turn_id)
    turn, made = commit.turn(row), commit.event(row, event.name, **fields)
    if turn.state in event.during:
        commit.send(row, made)
    elif not commit.offer(row, made):
        raise Conflict(f"turn {row.id} is {turn.status}, and takes no {event.name} now")
