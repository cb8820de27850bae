"""The limits on a tenant's queued and running turns.

Under a limit, a turn takes one of its tenant's places. Whether it still holds that place is read
from its record, so nobody has to give one back, and no crash can leak one.
"""

from collections.abc import Iterable

from ..errors import Busy
from ..store.rows import TurnRow
from .commit import Commit
from .lanes import tenant_lane

QUEUED, RUNNING = "queued ", "running "  # and then the tenant's lane


def queue_place(tenant: str | None, limit: int | None) -> str | None:
    """Names the places of a tenant whose queue has a limit. A commit locks it at its start."""
    return QUEUED + tenant_lane(tenant) if tenant and limit else None


def expect_room_in_queue(commit: Commit, place: str, tenant: str | None, limit: int) -> None:
    if not _has_room(commit, place, limit):
        raise Busy(f"the tenant's queue is at its limit of {limit:,} turns", tenant=tenant)


def take_place_to_run(commit: Commit, row: TurnRow, lane: str, limit: int) -> bool:
    """It never waits for the lock, which could deadlock: the turn stays in its lane instead."""
    place = RUNNING + lane
    if taken := commit.tx.try_lock(place) and _has_room(commit, place, limit):
        commit.tx.run("add_place", place, row.id)
    return taken


def room_in(commit: Commit, lanes: list[str], limit: int) -> Iterable[tuple[str, int]]:
    """Gives the lanes that may start turns, with how many. Without the lock it is a forecast."""
    held = dict(commit.tx.run_over("places_held", [RUNNING + lane for lane in lanes]))
    return ((lane, room) for lane in lanes if (room := limit - held.get(RUNNING + lane, 0)) > 0)


def _has_room(commit: Commit, place: str, limit: int) -> bool:
    if place in commit.full_places:  # a flood of refusals costs one count
        return False
    if commit.tx.run("places_taken", place)[0][0] >= limit:
        commit.flush()
        commit.tx.run("drop_left_places", place)
        if commit.tx.run("places_taken", place)[0][0] >= limit:
            commit.full_places.add(place)
    return place not in commit.full_places
