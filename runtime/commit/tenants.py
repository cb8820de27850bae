"""The limits on a tenant's queued and running turns.

Under a limit, a turn takes one of its tenant's places. Whether it still holds that place is read
from its record, so nobody has to give one back, and no crash can leak one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ..errors import Busy
from ..extras import TENANT
from ..store.rows import TurnRow
from ..values import to_json
from .commit import Commit
from .lanes import tenant_lane

QUEUED, RUNNING = "queued ", "running "  # and then the tenant's lane


class Tenant(NamedTuple):
    """Of a new turn."""

    name: str | None
    most_queued: int | None = None

    @property
    def lock(self) -> str | None:
        """If its queue has a limit: the name of its places, which a commit locks at its start."""
        return QUEUED + tenant_lane(self.name) if self.name and self.most_queued else None

    def expect_room(self, commit: Commit) -> None:
        if (limit := self.most_queued) and self.lock and not _has_room(commit, self.lock, limit):
            raise Busy(f"the tenant's queue is at its limit of {limit:,} turns", tenant=self.name)

    def add(self, commit: Commit, row: TurnRow) -> None:
        commit.tenants[row.id] = self.name
        if self.name:
            commit.set_extra(row, TENANT, to_json(self.name))
        if self.lock:
            commit.tx.add_place(self.lock, row.id)


NO_TENANT = Tenant(None)


def take_place_to_run(commit: Commit, row: TurnRow, lane: str, limit: int) -> bool:
    """It never waits for the lock, which could deadlock: the turn stays in its lane instead."""
    place = RUNNING + lane
    if taken := commit.tx.try_lock(place) and _has_room(commit, place, limit):
        commit.tx.add_place(place, row.id)
    return taken


def room_in(commit: Commit, lanes: list[str], limit: int) -> Iterable[tuple[str, int]]:
    """Those whose tenant could start turns, with how many. Without the lock this is a forecast."""
    held = commit.tx.places_held(RUNNING + lane for lane in lanes)
    return ((lane, room) for lane in lanes if (room := limit - held.get(RUNNING + lane, 0)) > 0)


def _has_room(commit: Commit, place: str, limit: int) -> bool:
    if place in commit.full_places:  # a flood of refusals costs one count
        return False
    if commit.tx.places_taken(place) >= limit:
        commit.flush()
        commit.tx.drop_left_places(place)
        if commit.tx.places_taken(place) >= limit:
            commit.full_places.add(place)
    return place not in commit.full_places
