"""Keeps a conversation's turns in order, and likewise the calls of `on_outcome` for them."""

from collections.abc import Collection

from ..store.rows import TurnRow
from .commit import Commit
from .lanes import START


def advance_queues(commit: Commit) -> list[TurnRow]:
    """Unblocks the next turn wherever the one before it has ended or been announced."""
    vacated, announced = commit.vacated, commit.announced
    if not (vacated or announced):
        return []
    commit.vacated, commit.announced = {}, []
    released = [row for conversation in vacated for row in commit.unended(conversation, 1)]
    for row in released:
        row.lane = START  # also if only another design can read it
    commit.delete([row for row in announced if row.deleted])
    owed = first_owed(commit, {row.conversation for row in announced})
    released += (row for row in owed if row.blocked)
    for row in released:
        row.blocked, row.due_at_ms = False, row.ended_at_ms or row.due_at_ms
        commit.save(row)
    return released


def first_owed(commit: Commit, conversations: Collection[str]) -> list[TurnRow]:
    if conversations:
        commit.flush()
    return commit.adopt(commit.tx.first_owed(conversations))
