"""Erases a conversation's turns. Three things stay for a while, and none holds what was said.

- A tombstone for each key and turn id, as hashes, so that a late request is known for one.
- A turn that `on_outcome` has yet to hear of, with its usage and its calls' names and statuses.
- A row of `cut_tools` for each turn whose tool may still be at work, until its worker says not.
"""

import hashlib
import logging
from collections.abc import Iterable
from typing import NamedTuple

from ..logs import log
from ..store.extras import IMPORTED, SYSTEM
from ..store.rows import TurnRow
from ..store.transaction import EVERYTHING
from ..text import encode, to_json
from ..transcript.calls import StoredCall
from ..transcript.steps import StoredStep, calls_in, encode_steps, steps_of
from .commands import cancel_all
from .commit import Commit

TOMBSTONE_MS = 30 * 24 * 3_600_000
IMPORT_KEY = ""  # stands for an import, and is no message's key
EXPIRED_AT_ONCE = 1_000  # keeps a write short


class Erased(NamedTuple):
    turns: int
    unheard: list[str]
    """Those for which no call of `on_outcome` has begun."""


def delete(commit: Commit, conversation: str, most: int = EVERYTHING) -> Erased:
    """The latest turn goes last, so that a message which arrives meanwhile finds its place."""
    cut_short = commit.adopt(commit.tx.turns(cancel_all(commit, conversation)))
    commit.flush()
    for row in cut_short:
        _log_cut(row)
    rows = commit.adopt(commit.tx.oldest_turns(conversation, most))
    _leave_tombstones(commit, conversation, rows)
    is_heard = "on_outcome" in commit.tx.hooks()
    owed = {row.id: row for row in rows if is_heard and row.owes_outcome}
    commit.delete([row for row in rows if row.id not in owed])
    _empty(commit, owed.values())
    return Erased(len(rows), [row.id for row in owed.values() if row.owner is None])


def was_deleted(commit: Commit, conversation: str, key: str) -> bool:
    if commit.with_tombstones is None:  # few have any, and one query tells of all
        names = {_hash(name): name for name in commit.growing}
        found = commit.tx.run_over("with_tombstones", [(hashed,) for hashed in names])
        commit.with_tombstones = {names[hashed] for (hashed,) in found}
    return conversation in commit.with_tombstones and bool(
        commit.tx.run("tombstone", _hash(conversation), _hash(conversation, key), commit.now_ms)
    )


def expire_tombstones(commit: Commit) -> None:
    [(first_ms,)] = commit.tx.run("first_expiry")
    if first_ms is not None and first_ms <= commit.now_ms:
        commit.tx.run("expire_tombstones", commit.now_ms, EXPIRED_AT_ONCE)


def _leave_tombstones(commit: Commit, conversation: str, rows: list[TurnRow]) -> None:
    keys = {key for row in rows for key in (row.id, row.key) if key is not None}
    if commit.tx.extras([row.id for row in rows[:1] if row.pruned], IMPORTED, SYSTEM):
        keys.add(IMPORT_KEY)
    hashed, expires_at_ms = _hash(conversation), commit.now_ms + TOMBSTONE_MS
    tombstones = [(hashed, _hash(conversation, key), expires_at_ms) for key in keys]
    commit.tx.run_over("add_tombstones", tombstones)
    commit.with_tombstones = None


def _empty(commit: Commit, rows: Iterable[TurnRow]) -> None:
    ids = []
    for row in rows:
        steps = [StoredStep(list(map(_bare, step.calls)), []) for step in steps_of(row.transcript)]
        row.key, row.reply, row.transcript = None, "", encode_steps(steps)
        row.deleted = row.replaced = row.pruned = True
        row.in_doubt = False
        commit.save(row)
        commit.frames.pop(row.id, None)
        commit.emptied.add(row.id)
        ids.append(row.id)
    commit.flush()
    commit.tx.delete_contents(ids)


def _bare(call: StoredCall) -> StoredCall:
    return StoredCall(
        call.key,
        call.key,
        call.name,
        None,
        parent=call.parent,
        status=call.status,
        reason=call.reason,
    )


def _log_cut(row: TurnRow) -> None:
    """A service without `on_outcome` must still be able to find an effect that is in doubt."""
    calls = calls_in(steps_of(row.transcript))
    log.log(
        logging.WARNING if row.in_doubt else logging.INFO,
        "turn %s is cut short by a deletion, after %d tokens in and %d out. Its calls: %s",
        *(row.id, row.input_tokens, row.output_tokens),
        ", ".join(f"{call.name!r:.80} ({call.status})" for call in calls) or "none",
    )


def _hash(*names: str) -> bytes:
    return hashlib.sha256(encode(to_json(names))).digest()[:16]
