"""The store's time: the wall clock, without its jumps.

The time is counted from the host's boot, which nobody sets. A row of `clocks` ties that count to
the wall clock, so that all processes agree. It is written only after a boot or a jump.
"""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..transaction import Transaction

JUMP_MS = 250
CATCH_UP = 0.1  # by this much the store's time runs fast or slow, until it meets the wall clock
MOST_AHEAD_MS = 24 * 3_600_000


class Anchor(NamedTuple):
    uptime_ms: int
    wall_ms: int
    ahead_ms: int = 0  # of the wall clock

    def moved_to(self, uptime_ms: int) -> "Anchor":
        """Returns what holds by then, if the wall clock has not jumped."""
        passed_ms = uptime_ms - self.uptime_ms
        left_ms = max(abs(self.ahead_ms) - int(passed_ms * CATCH_UP), 0)
        return Anchor(
            uptime_ms, self.wall_ms + passed_ms, int(math.copysign(left_ms, self.ahead_ms))
        )

    @property
    def now_ms(self) -> int:
        return self.wall_ms + self.ahead_ms


class StoreClock:
    def __init__(self) -> None:
        self._boot = boot()
        self._is_this_boots = bool(self._boot)
        """Whether a stored anchor is known to be, which without a name takes one that fits."""

    def now_ms(self, tx: Transaction, *, writes: bool) -> int:
        found = tx.run("clock", self._boot)  # before the clocks are read, so that it is older
        now = Anchor(uptime_ms(), wall_ms := wall_clock_ms())
        if (stored := self._trusted(Anchor(*found[0]), now) if found else None) is None:
            # Nothing says how long the host was down. But no unfinished work may lie in the future.
            [(latest_ms,)] = tx.run("latest_unfinished")
            anchor = now._replace(ahead_ms=max((latest_ms or 0) - wall_ms, 0))
        elif abs(stored.wall_ms - wall_ms) > JUMP_MS:
            anchor = now._replace(ahead_ms=stored.now_ms - wall_ms)
        else:
            anchor = stored
        if writes:
            # Being a little ahead is borne, since to go back would put new ids before old ones.
            if not 0 <= anchor.ahead_ms <= MOST_AHEAD_MS and not tx.run("has_unfinished")[0][0]:
                anchor = now
            if anchor != stored:
                tx.run("set_clock", self._boot, *anchor)
        return anchor.now_ms

    def _trusted(self, stored: Anchor, now: Anchor) -> Anchor | None:
        moved = stored.moved_to(now.uptime_ms)
        self._is_this_boots |= abs(moved.wall_ms - now.wall_ms) <= JUMP_MS
        return moved if self._is_this_boots and stored.uptime_ms <= now.uptime_ms else None


def wall_clock_ms() -> int:
    return time.time_ns() // 1_000_000


def uptime_ms() -> int:
    if hasattr(time, "CLOCK_BOOTTIME"):  # unlike Linux's monotonic clock, it counts a suspension
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1_000_000
    return time.monotonic_ns() // 1_000_000


def boot() -> str:
    """Returns a name for what `uptime_ms` counts from, which only Linux gives."""
    name = ""
    with suppress(OSError):
        name += Path("/proc/sys/kernel/random/boot_id").read_text()
        name += Path("/proc/self/timens_offsets").read_text()  # a container may have its own count
    return name
