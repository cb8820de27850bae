"""How many suspects a worker runs together. Who may be among them is the model's to say.

Their lane is in the order of their latest crash, so a group that dies goes to the back of it, and
is divided again once the others have been answered.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil

from ...model import Turn
from ...model.budget import SUSPECT_AFTER_CRASHES, affords_a_crash
from ..commit.commit import Commit
from ..commit.lanes import START_APART

# After two crashes there is often no killer, and few parts are quickest. A third points to one.
FIRST_PARTS, LATER_PARTS = 3, 9


@dataclass
class SuspectGroup:
    """Suspects that have crashed equally often. As one leaves, the next takes its place."""

    crashes: int = 0
    size: int = 1

    def fit(self, commit: Commit, members: list[Turn]) -> None:
        """It never shrinks, or the last of the lane would go one at a time."""
        commit.flush()
        if members[0].crashes != self.crashes:
            self.crashes, self.size = members[0].crashes, 1
        parts = FIRST_PARTS if self.crashes == SUSPECT_AFTER_CRASHES else LATER_PARTS
        suspects = len(members) + commit.tx.run("lane_length", START_APART)[0][0]
        self.size = max(self.size, ceil(suspects / parts))

    def disband(self) -> None:
        self.crashes = 0

    def has_room_for(self, suspect: Turn, members: list[Turn]) -> bool:
        return suspect.crashes == members[0].crashes == self.crashes and len(members) < self.size


def facts_of_group(commit: Commit, members: Iterable[Turn]) -> dict[str, bool]:
    """Returns what a suspect's `wake` must say of those that are running.

    Only a lone one can have begun without a crash to spare. Since then they have only spent time.
    """
    oldest = min(members, key=lambda turn: turn.started_at_ms - turn.idle_ms)
    so_far = replace(oldest, idle_ms=oldest.idle_ms + commit.now_ms - oldest.started_at_ms)
    affords = affords_a_crash(so_far, commit.setup.policy, commit.now_ms)
    return {"grouped": affords, "crowded": not affords}
