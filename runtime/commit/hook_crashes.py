"""Finds the call of a hook that kills its process, and sets it aside. No turn changes here.

A call costs no write until a worker dies while it is owed. From then on it stores that it has
begun, first in a group and then alone, so that a further death counts only against calls that
were under way. A call that comes to any other end is cleared.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...model import Turn
from ...model.budget import is_suspect
from ..errors import Conflict
from ..store.extras import CRASH_RECORD
from ..store.rows import SET_ASIDE, TurnRow
from ..store.transaction import Transaction
from ..text import to_json
from .commit import Commit
from .lanes import owes_notice

HOOKS = {"announce": "on_outcome", "review": "on_recovery"}
"""The hook for each duty. The handler of a design's own duty goes by that duty's name."""

ALONE_AFTER_DEATHS = 2
MOST_DEATHS, MOST_DEATHS_BESIDE_OTHER_WORK = 4, 7


class CrashRecord(NamedTuple):
    hook: str
    deaths: int = 0
    worker: str | None = None  # in which the call is under way
    since_ms: int = 0
    is_guilty: bool = False


def hook_of(turn: Turn) -> str:
    return "on_waiting" if owes_notice(turn) else HOOKS.get(turn.duty, turn.duty)


def records_of(tx: Transaction, turns: dict[str, Turn]) -> dict[str, CrashRecord]:
    stored, found = tx.extras(turns, CRASH_RECORD), {}
    for turn_id, turn in turns.items():
        record = CrashRecord(*stored[turn_id].get(CRASH_RECORD, [""]))
        found[turn_id] = record if record.hook == hook_of(turn) else CrashRecord(hook_of(turn))
    return found


def note_death(commit: Commit, worker: str | None, rows: Sequence[TurnRow]) -> None:
    """`rows` are what the worker held. To be told of the same death again changes nothing."""
    commit.flush()
    turns = {row.id: commit.turn(row) for row in rows}
    records = records_of(commit.tx, {key: turn for key, turn in turns.items() if not turn.leased})
    had_other_work = len(records) < len(turns) or not all(each.deaths for each in records.values())
    most = MOST_DEATHS_BESIDE_OTHER_WORK if had_other_work else MOST_DEATHS
    had_a_suspect = any(turn.leased and is_suspect(turn) for turn in turns.values())
    latest_ms = max((r.since_ms for r in records.values() if r.worker == worker), default=0)
    for turn_id, (hook, deaths, running_in, since_ms, _) in records.items():
        if not deaths or running_in == worker:
            # A call that hangs is not waited for for ever, and must not pay for those after it.
            counts = deaths < ALONE_AFTER_DEATHS or (since_ms == latest_ms and not had_a_suspect)
            is_guilty = counts and deaths + 1 >= most
            store(commit, turn_id, CrashRecord(hook, deaths + counts, is_guilty=is_guilty))


def begin(commit: Commit, turn_id: str, record: CrashRecord) -> None:
    store(
        commit, turn_id, record._replace(worker=commit.row(turn_id).owner, since_ms=commit.now_ms)
    )


def set_aside(commit: Commit, turn_id: str) -> None:
    """Like any claim, this one ends with the turn's next step."""
    commit.row(turn_id).owner = SET_ASIDE
    commit.save(commit.row(turn_id))


def calls_set_aside(tx: Transaction) -> dict[str, str]:
    """Returns the hook of each call that is set aside, by its turn, oldest first."""
    stored = tx.extras(tx.owned_by(SET_ASIDE), CRASH_RECORD)
    return {turn_id: CrashRecord(*stored[turn_id][CRASH_RECORD]).hook for turn_id in sorted(stored)}


def put_back(commit: Commit, turn_id: str) -> None:
    if (row := commit.row(turn_id)).owner != SET_ASIDE:
        raise Conflict(f"no call of a hook is set aside for turn {turn_id}")
    store(commit, turn_id, CrashRecord(hook_of(commit.turn(row)), ALONE_AFTER_DEATHS))
    commit.release(row)


def store(commit: Commit, turn_id: str, record: CrashRecord) -> None:
    commit.set_extra(commit.row(turn_id), CRASH_RECORD, to_json(list(record)))
