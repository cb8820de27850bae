"""Who gets the next free slot. Tenants take turns, and every other slot goes to the common lane."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile, zip_longest
from math import ceil

from ..commit.commit import Commit
from ..commit.lanes import START, TENANTS
from ..store.rows import TurnRow

LANES_AT_ONCE = 16  # at least, so that tenants at their limit are passed over in few queries


@dataclass
class RoundRobin:
    last_lane: str = TENANTS
    common_lane_first: bool = True

    def next_turns(
        self, commit: Commit, free: int, rooms_in: Callable[[list[str]], Iterable[tuple[str, int]]]
    ) -> tuple[list[TurnRow], bool]:
        """Picks turns for the free slots, and says whether more may be waiting.

        `rooms_in` gives those of some lanes that may start turns, each with how many.
        """
        common = commit.tx.claim_due(START, free)
        waiting = self._lanes(commit, max(free, LANES_AT_ONCE))
        if not (first := next(waiting, None)):
            return common, len(common) == free
        pages = map(rooms_in, chain([first], waiting))
        rooms = dict(islice(chain.from_iterable(pages), free))
        theirs = _in_turn(
            commit.tx.claim_first(lane, min(room, ceil(free / len(rooms))))
            for lane, room in rooms.items()
        )
        rows = _in_turn((common, theirs) if self.common_lane_first else (theirs, common))[:free]
        for row in rows:
            self.common_lane_first = row.lane in rooms
            self.last_lane = row.lane if row.lane in rooms else self.last_lane
        if rooms and not theirs:  # another writer holds them, and the rest need not wait
            self.last_lane = list(rooms)[-1]
        return rows, True

    def _lanes(self, commit: Commit, at_once: int) -> Iterator[list[str]]:
        """Yields the tenants' lanes that are not empty, once round from the last one served."""
        start = self.last_lane
        for after, wanted in (start, start.__lt__), (TENANTS, start.__ge__):
            while page := list(takewhile(wanted, commit.tx.tenant_lanes(after, at_once))):
                yield page
                if len(page) < at_once:
                    break
                after = page[-1]
            if start == TENANTS:
                return


def _in_turn(queues: Iterable[list[TurnRow]]) -> list[TurnRow]:
    return [row for rows in zip_longest(*queues) for row in rows if row]
