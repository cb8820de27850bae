"""The points within a step at which it chooses, pauses for another caller, or dies."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from transitions import Machine
from transitions.extensions import LockedMachine

from ..machine.discovery import own_attributes
from .callers import PAUSE, TimeSlice, be_cancelled, enqueue
from .calls import TriggerCall
from .choices import Choose
from .clock import REAL_SLEEPS
from .members import Member
from .trigger_log import AbortTrigger, TriggerLog

MOST_ROUNDS = 10_000  # of callbacks in one step; only triggers that fire each other come near it
SLOW_S = 1_000_000  # on the loop's own clock, which never really waits
BETWEEN = frozenset({"crash", "switch"})


class SwitchPoints:
    def __init__(self) -> None:
        self.calls: Sequence[TriggerCall] = ()
        self.on_stop: Callable[[], None] = lambda: None
        self._machines: Sequence[Machine] = ()
        self._members: Sequence[Member] = ()
        self._callers = 1
        self._reset()

    def _reset(self) -> None:
        self.seen, self._rounds, self._count = TriggerLog(), 0, 0
        self._choose: Choose | None = None
        self._turn: TimeSlice | None = None
        self._may_crash = self._is_async = False
        self._news = frozenset[str]()
        """The kinds of point that something has happened since."""
        self._places: Counter[str] | None = None
        self._last: object = None
        self._siblings = self._depth = 0
        """How many further callbacks are being awaited together, and how many triggers are open."""

    def start(self, call: TriggerCall) -> Any:
        _, model, machine = self._members[call.at]
        given = call.arguments
        args, named = ((), given) if isinstance(given, dict) else (given, {})
        # This is `model.trigger`, which a model may have a method of its own for.
        return machine._get_trigger(model, call.trigger, *args, **named)

    def choose(self, options: Sequence[str]) -> str:
        self.seen.entanglements += 1
        if self._turn and not self._turn.is_live:
            return self._turn.earlier_choice()
        choice = self._choose(options) if self._choose and len(options) > 1 else options[0]
        self.seen.choices += [choice] * bool(choice and len(options) > 1)
        if self._turn:
            self._turn.choices.append(choice)
        return choice

    def outcome(self, name: str, options: Sequence[str]) -> str:
        self._raise_if_stopped()
        choice = self.choose(options)
        if len(options) > 1:
            self.seen.asked.append(name)
        self.seen.notes += [choice] * (len(options) > 1 or " raises " in choice)
        return choice

    def injected(self, error: BaseException) -> BaseException:
        self.seen.injected.append(error)
        return error

    def point(self, where: str) -> None:
        """Marks a point at which the process may die, or another thread may run."""
        self._count_round()
        if self._turn and not self._is_async:
            self._switch(where)
        self._crash_point(where)

    async def suspension(self, where: str) -> None:
        """Marks a point at which the process may die, or another task may run."""
        self._count_round()
        if self._turn and self._switch(where):
            await be_cancelled(REAL_SLEEPS[1])
        self._crash_point(where)

    def point_within(self, where: str) -> None:
        """Marks a switch point inside a callback, whose code may do anything before and after."""
        self._news = BETWEEN
        self.point(where)
        self._news = BETWEEN

    async def wait_within(self, where: str, seconds: float | None = None) -> None:
        """Marks a wait in an outside call, which the other callbacks of its list may overtake."""
        self._news = BETWEEN
        await self.suspension(where)
        if seconds is None:
            ways = ["", *(f"it is slow {where}" + ", more so" * n for n in range(self._siblings))]
            self.seen.notes += filter(None, [way := self.choose(ways)])
            seconds = SLOW_S * ways.index(way)
        await REAL_SLEEPS[1](seconds)
        self._raise_if_stopped()
        self._news = BETWEEN

    def lock_point(self, where: str) -> None:
        if self._depth and self._turn and not self._is_async:
            self.point_within(where)

    @property
    def can_pause(self) -> bool:
        return self._turn is not None

    def block(self, why: str = "block") -> None:
        """Abandons the step, because another caller holds what this one needs."""
        self._stop(why)

    def _crash_point(self, where: str) -> None:
        if self._may_crash and "crash" in self._news:
            self._news -= {"crash"}
            places = self._places = self._places or Counter()
            places[where] += 1
            again = f", time {places[where]}" * (places[where] > 1)
            if words := self.choose(["", f"the process dies {where}{again}"]):
                self.seen.notes.append(words)
                self._stop("crash")

    def _switch(self, where: str) -> bool:
        """Lets another caller run, and returns whether this one has been cancelled meanwhile."""
        turn, seen = self._turn, self.seen
        seen.entanglements += 1
        if not turn or "switch" not in self._news:
            return False
        self._news -= {"switch"}
        if turn.is_live:
            if turn.may_run_through and self._choose and self._choose(["", PAUSE]) != PAUSE:
                self._turn = None
                return False
            seen.choices += [PAUSE] * turn.may_run_through
            seen.notes.append(f"{PAUSE} {where}")
            self._stop("pause")
        segment = turn.go_on()
        if turn.doubt:
            self.block()
        if turn.is_live:
            del seen.taken[:], seen.trail[:], seen.notes[:], seen.lists[:]
            seen.notes += ["is cancelled"] * segment.is_cancelled
        for call in self._arrivals(turn) if turn.is_live else segment.arrivals:
            seen.arrived.add(call.trigger)
            enqueue(self.start(call))
        return segment.is_cancelled

    def _arrivals(self, turn: TimeSlice) -> Iterator[TriggerCall]:
        """Yields the triggers that join a busy queue, which this caller then fires."""
        while self._choose and turn.arrivals + len(turn.others) + 1 < self._callers:
            waiting = {
                f"another caller queues {call}": call
                for call in self.calls
                for _, model, machine in [self._members[call.at]]
                if self._queue_of(machine, model) in turn.queues
                and not isinstance(machine, LockedMachine)
            }
            if not waiting or not (words := self._choose(["", *waiting])):
                return
            self.seen.choices.append(words)
            self.seen.notes.append(words)
            turn.arrive(waiting[words])
            yield waiting[words]

    def _queue_of(self, machine: Any, model: object) -> Any:
        """Identifies a model's queue, by a key that is the same for each call of the factory."""
        if not (queued := own_attributes(machine).get("_queued")):
            return None
        number = [*map(id, self._machines)].index(id(machine))
        return number, [*map(id, machine.models)].index(id(model)) if queued == "model" else 0

    @contextmanager
    def _working(self, machine: Any, model: object) -> Iterator[None]:
        self._raise_if_stopped()
        self.seen.entanglements += 1
        turn, queue = self._turn, self._queue_of(machine, model)
        if turn and turn.is_live and any(queue in other.queues for other in turn.others):
            self.block()
        queues = turn.queues if turn and queue else []
        queues.append(queue)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
            queues.remove(queue)

    def _stop(self, why: Any) -> None:
        self.seen.stop = why
        self.on_stop()
        raise AbortTrigger

    def _raise_if_stopped(self) -> None:
        if self.seen.stop:
            raise AbortTrigger

    def _count_round(self) -> None:
        self._raise_if_stopped()
        self._rounds += 1
        if self._rounds > MOST_ROUNDS:
            self.seen.stop = "endless"
            raise AbortTrigger
