"""The queues in which stored duties wait for a worker. They are an index: `step` still decides."""

import hashlib

from ...model import Turn
from ...model.budget import is_suspect
from ..store.rows import TurnRow
from ..text import encode

START, START_APART, REVIEW, ANNOUNCE = "start", "start_apart", "review", "announce"
NOTIFY, EXPIRE = "notify", "expire"
NEVER = 2**61
TENANTS = "start "
"""Begins the name of each tenant's lane, in which its queued turns wait instead."""


def tenant_lane(tenant: str) -> str:
    return TENANTS + hashlib.sha256(encode(tenant)).hexdigest()[:32]


def own_lane(duty: str) -> str:
    return f"duty {duty}"


def owes_notice(turn: Turn) -> bool:
    return turn.notice_owed and turn.state == "waiting"


def place_in_lane(row: TurnRow, turn: Turn, now_ms: int) -> None:
    row.lane, row.due_at_ms = lane(row, turn), max(turn.due_at_ms, turn.accepted_at_ms)
    # A worker that has `on_waiting` takes a notice whatever its time.
    if (row.lane == NOTIFY and turn.duty != "expire") or (row.lane == ANNOUNCE and row.blocked):
        row.due_at_ms = NEVER
    starts = row.lane in (START, START_APART) and turn.due_at_ms <= now_ms
    if row.tenant and starts and turn.state == "queued":
        # One that has run before, and waited for a person, goes ahead of its tenant's new ones.
        row.lane, row.due_at_ms = tenant_lane(row.tenant), 0 if turn.lease else row.due_at_ms


def lane(row: TurnRow, turn: Turn) -> str | None:
    if turn.calls and turn.leased and any(call.state == "requested" for call in turn.calls):
        return row.owner  # approved meanwhile, for the worker that runs the batch to dispatch
    if row.owner is None and owes_notice(turn):
        return NOTIFY
    if turn.duty == "expire":
        return EXPIRE  # also while `on_waiting` is being called, which may take for ever
    if row.owner is not None or turn.duty == "none":
        return None
    if (state := turn.vocabulary.state(turn.state)) and turn.duty == state.duty:
        return own_lane(turn.duty)
    if turn.duty != "start":
        return ANNOUNCE if turn.ended else REVIEW
    if row.blocked:
        return None
    return START_APART if is_suspect(turn) else START


def is_in_its_lane(row: TurnRow, turn: Turn) -> bool:
    if row.lane and row.lane.startswith(TENANTS):
        return lane(row, turn) in (START, START_APART)
    return row.lane == lane(row, turn)
