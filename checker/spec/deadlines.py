"""Finds the durations that a Spec's code tells apart, and lets time pass to each side of them.

Nothing is read from the code. A stored time is moved back and forth while the code runs on it,
and wherever the code then goes another way, there is a deadline.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import count, islice, pairwise
from math import gcd, inf
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ..model import RestartSearch
from ..smt.solving import OutOfTime
from .calls import TriggerCall
from .clock import DAY_MS, Instant, spelt_duration
from .harness import Harness
from .heap import Field, State, mask_of
from .values import with_instants

Trial = Callable[[State], Sequence[tuple[Hashable, State]]]
"""Runs some code in a state. For each way that it goes: what it did, and the state after."""

HOUR_MS = 3_600_000
PERIODS_MS = (1_000, 60_000, HOUR_MS, DAY_MS, 7 * DAY_MS, 365 * DAY_MS)
MARKS_MS = {0, *(times * period for period in PERIODS_MS for times in (1, 2, 3, 4))}
"""They show up code that goes round, as `timedelta.seconds` does."""
FARTHEST_MS, AGES_MS = max(MARKS_MS), 150 * 365 * DAY_MS
MOST_NUMBERS = 60  # of the code's own, that are tried as durations
MOST_DEADLINES = 16  # that one piece of code sets on one stored time
OTHER_DATES_MS = (-56 * 365 * DAY_MS, 10 * HOUR_MS + 1_861_000, DAY_MS + 15 * HOUR_MS, 193 * DAY_MS)


class TimeBoundary(NamedTuple):
    """A value of a stored time at which the code takes another path."""

    since: int | None
    """The other stored time that it is counted from, if not from now."""
    ms: int


class Probe(NamedTuple):
    trace: tuple[int, ...]
    way: Hashable
    """Also what it gave, and left in the fields that never hold a time."""
    path: Hashable
    """All that the code did, but for the times that it stored."""
    stored: list[int]
    used: frozenset[Field]


Mover = Callable[..., Probe]
"""Runs the code with some of the stored times, by their number, put elsewhere."""


class Deadlines:
    def __init__(self, harness: Harness) -> None:
        self._harness, self._layout = harness, harness.layout
        self._timers = self._layout.field(0, "timers")
        starts, parts = self._layout.instants(0), harness.now.objects.parts
        timeouts = (vars(part)["timeout"] for part in parts if "runner" in vars(part))
        self.durations = {
            0,
            *(abs(each.ms) for each in starts),
            *(round(t * 1000) for t in timeouts),
        }
        self.matter = harness.analysis.has_timers
        """Something depends on how much time has passed. Until then, none does."""
        self.doubt = ""
        self._grain_ms = max((each.grain_ms for each in starts), default=1)
        self.until = inf
        numbers = sorted(harness.analysis.numbers)[:MOST_NUMBERS]
        spelt = (round(number * unit) for number in numbers for unit in (1, *PERIODS_MS))
        self._marks = MARKS_MS | {ms for ms in spelt if ms < FARTHEST_MS}
        """Where to look. To either side of a window, as in `days == 30`, the code goes one way."""
        self._grains: set[int] = set()
        """Of the stored times that have a deadline."""
        self._sharp, self._blunt = set[int](), set[int]()
        """The deadlines on whole times that pass at once, and those that wait for the next whole.
        Between one of each lies a moment that no whole number of ticks reaches."""
        self._probed: set[Hashable] = set()
        self._edges: dict[Hashable, list[list[TimeBoundary]]] = {}
        self._wait = cache(lambda at, ms: TriggerCall("wait", "(time)", at, ms=ms))

    def __str__(self) -> str:
        spans = ", ".join(map(spelt_duration, sorted(self.durations - {0})))
        return "each stored time" + f", and {spans} from one" * bool(spans)

    def wait_from(self, state: State) -> tuple[TriggerCall, State] | None:
        """Lets time pass to the next moment that is just before, at or just after a deadline."""
        timers = self._layout.instants(state, [self._timers])
        if not self.matter or any(each.ms <= 0 for each in timers):
            return None
        moments, tick = self._moments(state), self._tick_ms
        spans = {sign * each for each in self.durations for sign in (1, -1)}
        ahead = (
            (moment + span + side, abs(side), at, span + side)
            for at, moment in enumerate(moments)
            for span in spans
            for side in (0, -tick, tick)
            if moment + span + side > 0
        )
        if not (nearest := min(ahead, default=None)):
            return None
        later = self._layout.retimed(state, lambda each: replace(each, ms=each.ms - nearest[0]))
        return self._wait(*nearest[2:]), self.simplest(later)

    def length_ms(self, wait: TriggerCall, state: State) -> int | None:
        moments = self._moments(state)
        return max(0, moments[wait.at] + wait.ms) if wait.at < len(moments) else None

    def simplest(self, state: State) -> State:
        """Normalises a state's times as far as no deadline can tell, to keep states finite."""
        moments, tick, step = self._moments(state), self._tick_ms, gcd(*self.durations)
        moved = {moment: moment for moment in moments}
        if step > 2 * (len(moments) + 1) * tick:
            # Of how far each is off a whole step, only the order counts.
            offs = {moment: (moment + step // 2) % step - step // 2 for moment in moments}
            order = sorted({0, *offs.values()})
            moved = {
                m: m - off + (order.index(off) - order.index(0)) * tick for m, off in offs.items()
            }
        past = sorted({0, *(each for each in moved.values() if each < 0)}, reverse=True)
        closer, longest = {0: 0}, max(self.durations) + tick
        for newer, older in pairwise(past):
            closer[older] = closer[newer] - min(newer - older, longest)
        return self._layout.retimed(
            state, lambda each: replace(each, ms=closer.get(moved[each.ms], moved[each.ms]))
        )

    def probe(self, name: str, trial: Trial, state: State) -> None:
        """Looks for new deadlines, and raises `RestartSearch` if it finds any."""
        if self.doubt:
            return
        known, self._harness.is_probing = self._knowledge, True
        try:
            self._probe(name, trial, state)
        except OutOfTime:
            self.doubt = f"finding the deadlines of {name} timed out; raise --timeout-ms"
        finally:
            self._harness.is_probing = False
        if self._knowledge != known:
            raise RestartSearch

    def _probe(self, name: str, trial: Trial, state: State) -> None:
        base = self._look(trial, state)
        fields = sorted(base.used - {self._timers})
        data = [(each, with_instants(each.code_in(state), lambda _: None)) for each in fields]
        if (key := (name, base.path, *data)) in self._probed:
            return
        self._probed.add(key)
        instants = self._layout.instants(state, fields)

        def moved(to: dict[int, int], later_ms: int = 0) -> Probe:
            numbers = count()

            def move(each: Instant) -> Instant:
                ms = to.get(next(numbers), each.ms)
                return replace(each, ms=ms - ms % each.grain_ms)

            return self._look(trial, self._layout.retimed(state, move, fields), later_ms)

        way = name, base.trace, len(instants)
        dates = OTHER_DATES_MS if way not in self._edges else ()
        if any(moved({}, ms).path != base.path for ms in dates):
            self.doubt = f"{name} depends on the date or the time of day, or keeps it as a text"
            return
        # The same instructions have mostly the same deadlines, whatever the data.
        edges = self._edges.get(way)
        if edges is None or not _are_all(edges, instants, moved):
            self._edges[way] = [
                self._edges_of(name, instants, at, moved) for at in range(len(instants))
            ]
        self._learn_what_is_stored(
            instants, self._layout.instants(state, [self._timers]), base, moved
        )
        has_gaps = len(self._grains) > 1 or any(each % self._grain_ms for each in self.durations)
        if self.matter and (has_gaps or not self._sharp.isdisjoint(self._blunt)):
            self.doubt = f"{name} mixes times that are whole days or seconds with finer ones"

    @property
    def missed_sleep(self) -> str:
        if self.matter and self._harness.clock.has_missed_a_sleep:
            return "a deadline may pass while one caller sleeps and another runs; try callers=1"
        return ""

    @property
    def _knowledge(self) -> object:
        return self.matter and (len(self.durations), self._grain_ms)

    def _edges_of(
        self, name: str, instants: Sequence[Instant], at: int, moved: Mover
    ) -> list[TimeBoundary]:
        look = cache(lambda ms: moved({at: ms}).path)
        origins = {0, *(each.ms for each in instants if len(instants) <= 3)}
        marks = sorted({o + sign * ms for o in origins for ms in self._marks for sign in (1, -1)})
        stretches = sorted(pairwise(marks), key=lambda stretch: abs(sum(stretch)))
        found = (ms for stretch in stretches for ms in _changes(look, *stretch))
        moments = [*islice(found, MOST_DEADLINES + 1)]
        if (
            len(moments) > MOST_DEADLINES
            or max(Counter(map(look, moments)).values(), default=0) > 2
        ):
            self.doubt = f"{name} computes a number from the elapsed time"
            del moments[4:]  # which may be enough to show a fault
        edges = [_counted_from(instants, at, ms, moved) for ms in moments]
        for sign in (1, -1):
            if moved({at: sign * AGES_MS}).way != moved({at: sign * FARTHEST_MS}).way:
                self.doubt = f"{name} has a deadline that is more than four years off"
        for edge in edges:
            self._grains.add(grain := instants[at].grain_ms)
            if grain > 1 and edge.since is None:
                is_sharp = moved({at: edge.ms}, grain // 2).way != moved({at: edge.ms}).way
                (self._sharp if is_sharp else self._blunt).add(edge.ms)
            spans = (abs(edge.ms - back) for back in (0, instants[at].grain_ms))
            self.durations.add(max(spans, key=_roundness))
            self.matter = True
        return edges

    def _learn_what_is_stored(
        self, instants: Sequence[Instant], timers: Sequence[Instant], base: Probe, moved: Mover
    ) -> None:
        """Learns the durations in new times, counted from a time they move with, or from now."""
        fresh = set(base.stored).difference([0], (each.ms for each in (*instants, *timers)))
        for at, instant in enumerate(instants):
            for shift in (DAY_MS, -DAY_MS, 1000, -1000):
                if fresh and (there := moved({at: instant.ms + shift})).path == base.path:
                    along = {ms for ms in fresh - {*there.stored} if ms + shift in there.stored}
                    self.durations.update(abs(ms - instant.ms) for ms in along)
                    fresh -= along
        self.durations.update(map(abs, fresh))

    def _look(self, trial: Trial, state: State, later_ms: int = 0) -> Probe:
        if time.monotonic() > self.until:
            raise OutOfTime
        self._harness.set_clock(later_ms)
        heap, layout, is_read = self._harness.heap, self._layout, self._harness.analysis.is_read
        try:
            with _tracing(self._harness.analysis.codes) as trace:
                ways = trial(state)
        finally:
            self._harness.set_clock(0)
        paths, stored, fields = [], [], sorted(heap.used - {self._timers})
        for what, after in ways:
            codes = (each.code_in(after) for each in fields if is_read(each.name))
            paths.append((what, *(with_instants(code, lambda _: None) for code in codes)))
            instants = layout.instants(after, heap.used)
            self._grain_ms = max(self._grain_ms, *(each.grain_ms for each in instants), 1)
            stored += (each.ms for each in instants)
        untimed = mask_of(
            each for each in fields if each not in layout.timed and is_read(each.name)
        )
        way = (*trace,), *((what, after & untimed) for what, after in ways)
        return Probe((*trace,), way, ((*trace,), *paths), stored, frozenset(heap.used))

    def _moments(self, state: State) -> list[int]:
        return sorted({each.ms for each in self._layout.instants(state)})

    @property
    def _tick_ms(self) -> int:
        """Returns the distance that "just before" and "just after" stand for."""
        step = gcd(*self.durations) or 10_000
        return max(self._grain_ms, next(t for t in (1000, 100, 10, 1) if t == 1 or step >= 10 * t))


def _changes(look: Callable[[int], Hashable], low: int, high: int) -> Iterator[int]:
    """Finds by bisection each time at which the code's path changes. Each path has one interval."""
    if look(low) != look(high):
        if high - low == 1:
            yield high
        else:
            yield from _changes(look, low, middle := (low + high) // 2)
            yield from _changes(look, middle, high)


def _counted_from(instants: Sequence[Instant], at: int, ms: int, moved: Mover) -> TimeBoundary:
    """Expresses a boundary relative to the stored time that moves it, or else to now."""

    def is_edge(other: int, other_ms: int, edge_ms: int) -> bool:
        return len({moved({other: other_ms, at: edge_ms + side}).path for side in (-1, 0)}) == 2

    for other, instant in enumerate(instants):
        shift = max(1000, instant.grain_ms, instants[at].grain_ms)
        there = other, instant.ms + shift
        if other != at and is_edge(*there, ms + shift) and not is_edge(*there, ms):
            return TimeBoundary(other, ms - instant.ms)
    return TimeBoundary(None, ms)


def _are_all(
    edges: Sequence[Sequence[TimeBoundary]], instants: Sequence[Instant], moved: Mover
) -> bool:
    """Returns whether the code takes one path between each of these boundaries and the next."""
    for at, own in enumerate(edges):
        moments = sorted(ms + (0 if since is None else instants[since].ms) for since, ms in own)
        for low, high in pairwise((-FARTHEST_MS, *moments, FARTHEST_MS)):
            if low < high and moved({at: low}).path != moved({at: high - 1}).path:
                return False
    return True


def _roundness(ms: int) -> int:
    return gcd(ms, 420 * DAY_MS)


@contextmanager
def _tracing(codes: Collection[CodeType]) -> Iterator[list[int]]:
    """Records each instruction that the user's code runs."""
    trace: list[int] = []

    def note(frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code not in codes:
            return None
        frame.f_trace_opcodes, frame.f_trace_lines = True, False
        trace.append(frame.f_lasti)
        return note

    was, sys._getframe().f_trace_opcodes = sys.gettrace(), True  # which Python 3.12 needs first
    sys.settrace(note)
    try:
        yield trace
    finally:
        sys.settrace(was)
