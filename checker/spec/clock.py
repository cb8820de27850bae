"""The clock that a Spec's code reads. Within a step, only a sleep moves it.

It shows a moment far from any number that code is likely to hold. So a reading is known by its
size wherever it is stored, and whatever was done to it: `int(time.time()) + 30` is one too.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from types import FunctionType
from typing import Any

from .patches import Patches, Stub, running

START = datetime(2056, 1, 1, tzinfo=UTC)
WALL_S, STEADY_S = int(START.timestamp()), 3_571_000_000
"""The two differ, as they really do, so that code which mixes them up is seen to."""
REACH_MS = 5 * 365 * 86_400_000  # from now, within which a value is a reading
DAY_MS = 86_400_000
UNITS = [(base, per_s) for per_s in (1, 10**3, 10**6, 10**9) for base in (WALL_S, STEADY_S)]
WALL_CLOCKS = (time.time, time.time_ns)
STEADY_CLOCKS = (time.monotonic, time.monotonic_ns, time.perf_counter, time.perf_counter_ns)


@dataclass(frozen=True, order=True)
class Instant:
    ms: int
    """From now. One that has passed is negative."""
    kind: Any
    unit: Any
    """A number's clock and its ticks in a second, or the zone of a `datetime`."""

    @property
    def grain_ms(self) -> int:
        return (
            DAY_MS if self.kind is date else 1000 if self.kind is int and self.unit[1] == 1 else 1
        )


class SpecClock:
    def __init__(self) -> None:
        self.ms = 0
        """Since `START`."""
        self.is_used = False
        self.has_missed_a_sleep = False
        """It cannot move while one caller sleeps and another runs."""
        self._travels: list[Any] = []

    def show(self) -> None:
        import time_machine  # which loads pytest, and most Specs need no clock

        self._travels.append(travel := time_machine.travel(self._now, tick=False))
        travel.start()

    def hide(self) -> None:
        self._travels.pop().stop()

    def instant_of(self, value: Any) -> Instant | None:
        kind = type(value)
        if kind in (int, float, Decimal) and value == value and value > WALL_S // 4:
            for base, per_s in UNITS:
                ms = float(value - base * per_s) * 1000 / per_s
                ms -= self.ms - self.ms % 1000 * (kind is int and per_s == 1)
                if abs(ms) < REACH_MS:
                    return Instant(round(ms), kind, (base, per_s))
        elif kind is datetime or kind is date:
            zone = getattr(value, "tzinfo", None)
            now = self._now.date() if kind is date else self._in(zone, self._now)
            ahead: timedelta = value - now
            if abs(whole_ms := round(ahead / timedelta(milliseconds=1))) < REACH_MS:
                return Instant(whole_ms, kind, zone)
        return None

    def value_of(self, instant: Instant) -> Any:
        if instant.kind in (date, datetime):
            moment = self._now + timedelta(milliseconds=instant.ms)
            return moment.date() if instant.kind is date else self._in(instant.unit, moment)
        base, per_s = instant.unit
        thousandths = (base * 1000 + self.ms + instant.ms) * per_s
        return thousandths // 1000 if instant.kind is int else instant.kind(thousandths) / 1000

    @property
    def _now(self) -> datetime:
        return START + timedelta(milliseconds=self.ms)

    @staticmethod
    def _in(zone: Any, moment: datetime) -> datetime:
        return moment.astimezone(zone) if zone else moment.replace(tzinfo=None)


class MonotonicClock(Stub):
    """Replaces the monotonic clocks, which `time_machine` leaves alone."""

    def __init__(self, real: Callable[[], Any]) -> None:
        self._real, self._in_ns = real, real.__name__.endswith("_ns")

    def __call__(self) -> Any:
        if not (hooks := running.get()):
            return self._real()
        ms = STEADY_S * 1000 + hooks.clock.ms
        return ms * 1_000_000 if self._in_ns else ms / 1000


class Sleep(Stub):
    """Replaces a sleep: the clock moves, and another caller may run meanwhile."""

    def __init__(self, real: Callable[..., Any]) -> None:
        self._real, self._is_async = real, real is REAL_SLEEPS[1]

    def __call__(self, delay: float, *args: Any, **named: Any) -> Any:
        if not (hooks := running.get()):
            return self._real(delay, *args, **named)
        until_ms = hooks.clock.ms + max(0, round(delay * 1000))
        if self._is_async:
            return self._later(hooks, delay, until_ms, *args, **named)
        hooks.point_within("in a sleep")
        return self._wake(hooks, until_ms)

    async def _later(self, hooks: Any, delay: float, until_ms: int, result: Any = None) -> Any:
        await hooks.wait_within("in a sleep", delay)
        self._wake(hooks, until_ms)
        return result

    def _wake(self, hooks: Any, until_ms: int) -> None:
        clock = hooks.clock
        if not clock.is_used or until_ms <= clock.ms or not hooks.is_in_a_step:
            return
        if hooks.can_pause:
            clock.has_missed_a_sleep = True
        else:
            clock.hide()
            clock.ms = until_ms
            clock.show()


REAL_SLEEPS = (time.sleep, asyncio.sleep)


def stand_in_for_time(patches: Patches, functions: list[FunctionType]) -> None:
    stand_ins = {id(real): MonotonicClock(real) for real in STEADY_CLOCKS}
    sleeps = {id(real): Sleep(real) for real in REAL_SLEEPS}
    known: dict[int, Stub] = {**stand_ins, **sleeps}
    for real in (*STEADY_CLOCKS, REAL_SLEEPS[0]):
        patches.add(vars(time), real.__name__, known[id(real)])
    patches.add(vars(asyncio), "sleep", known[id(REAL_SLEEPS[1])])
    patches.rebind(functions, lambda value: known.get(id(value), value))


def spelt_duration(ms: int) -> str:
    parts = []
    for unit, size in ("d", DAY_MS), ("h", 3_600_000), ("min", 60_000):
        count, ms = divmod(ms, size)
        parts += [f"{count:,} {unit}"] * bool(count)
    return " ".join([*parts, f"{ms / 1000:g} s"] if ms or not parts else parts)
