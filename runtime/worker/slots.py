"""A worker's slots for turns, and how many of them one tenant may take."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ...model import Turn
from .suspects import if_suspect

TAKEN_FOR_EACH_LEFT = 7  # a tenant leaves one slot free for every so many that it holds


class Slot(NamedTuple):
    suspect: Turn | None
    lane: str | None
    """Its tenant's."""

    def with_record(self, turn: Turn) -> "Slot":
        return Slot(if_suspect(turn), self.lane)


NO_SLOT = Slot(None, None)


class Slots:
    """For the length of one commit."""

    def __init__(self, size: int, taken: dict[str, Slot]) -> None:
        self.size, self.taken = size, taken

    @property
    def free(self) -> int:
        return self.size - len(self.taken)

    def take(self, turn_id: str, slot: Slot) -> None:
        if slot.lane:
            self._held[slot.lane] += 1
        self.taken[turn_id] = slot

    def share_of(self, lane: str) -> int:
        """How many more that tenant may take. Its first may be the last that is free."""
        held = self._held[lane]
        room = (TAKEN_FOR_EACH_LEFT * self.free - held) // (TAKEN_FOR_EACH_LEFT + 1)
        return max(room, 0 if held else 1)

    @cached_property
    def _held(self) -> Counter[str | None]:
        return Counter(slot.lane for slot in self.taken.values())
