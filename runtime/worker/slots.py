"""A worker's slots for turns, and how many of them one tenant may take."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ...model import Turn
from ...model.budget import is_suspect
from ..commit.lanes import tenant_lane
from ..store.rows import TurnRow

TAKEN_FOR_EACH_LEFT = 7  # a tenant leaves one slot free for every so many that it holds


class Slot(NamedTuple):
    suspect: Turn | None
    tenant_lane: str | None

    @staticmethod
    def of(row: TurnRow, turn: Turn) -> "Slot":
        return Slot(turn if is_suspect(turn) else None, row.tenant and tenant_lane(row.tenant))


class Slots:
    """Each commit works on its own copy."""

    def __init__(self, size: int, taken: dict[str, Slot]) -> None:
        self.size, self.taken = size, taken

    @property
    def free(self) -> int:
        return self.size - len(self.taken)

    def take(self, turn_id: str, slot: Slot) -> None:
        if "_held" in vars(self):
            self._held[slot.tenant_lane] += 1
        self.taken[turn_id] = slot

    def share_of(self, lane: str) -> int:
        """Returns how many more that tenant may take. Its first may be the last that is free."""
        held = self._held[lane]
        room = (TAKEN_FOR_EACH_LEFT * self.free - held) // (TAKEN_FOR_EACH_LEFT + 1)
        return max(room, 0 if held else 1)

    @cached_property
    def _held(self) -> Counter[str | None]:
        return Counter(slot.tenant_lane for slot in self.taken.values())
