"""Keeps a conversation's turns in order, and likewise the calls of `on_outcome` for them.

Of its unended turns, those that wait for a person stand aside. Of the others, one is not `blocked`.
"""

from collections.abc import Collection

from ..store.extras import RESUMED_AFTER
from ..store.places import Places
from ..store.rows import TurnRow
from ..text import to_json
from .commit import Commit
from .lanes import START


def advance_queues(commit: Commit) -> list[TurnRow]:
    """Unblocks the next turn wherever one has ended, begun or ceased to wait, or been announced."""
    vacated, announced = commit.vacated, commit.announced
    if not (vacated or announced):
        return []
    commit.vacated, commit.announced = {}, []
    released = [row for conversation in vacated for row in _next_in_line(commit, conversation)]
    for row in released:
        row.lane = START  # also if only another design can read it
    commit.delete([row for row in announced if row.deleted])
    owed = first_owed(commit, {row.conversation for row in announced})
    released += (row for row in owed if row.blocked)
    for row in released:
        row.blocked, row.due_at_ms = False, row.ended_at_ms or row.due_at_ms
        commit.save(row)
    return released


def note_overtakers(commit: Commit, row: TurnRow) -> None:
    """What a turn does from now on comes, for the model, after all that others have done."""
    if not row.started:
        return
    commit.flush()
    places = Places(commit.tx, row.conversation)
    started = commit.tx.last_started(row.conversation, after=row.position) or row.position
    if (last := max([(started, 0), *places.moved.values()])) > places.of(row):
        commit.set_extra(row, RESUMED_AFTER, to_json([last[0], last[1] + 1]))


def first_owed(commit: Commit, conversations: Collection[str]) -> list[TurnRow]:
    if conversations:
        commit.flush()
    return commit.adopt(commit.tx.first_owed(conversations))


def _next_in_line(commit: Commit, conversation: str) -> list[TurnRow]:
    line = commit.in_line(conversation)
    if not (going := [row for row in line if not row.blocked]):
        return line[:1]
    if going[0] is not line[0]:  # it has overtaken one that is ready again, and must wake that
        going[0].followed = True
        commit.save(going[0])
    return []
