"""Plays a run on a fresh model, from start to end, and tells it with its repeats folded."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple, Self

from ..machine.firing import Firing
from ..machine.trace import MachineTrace, TraceStep
from ..smt.solving import OutOfTime
from .callers import PAUSE
from .calls import CRASH, TIMEOUT, TriggerCall
from .clock import spelt_duration
from .deadlines import Deadlines
from .formatting import described
from .harness import Harness
from .heap import State
from .steps import StepResult

LONGEST_LAP = 8  # steps
FEWEST_LAPS = 3


class RepeatedSteps(NamedTuple):
    firings: tuple[Firing, ...]
    times: int

    @property
    def length(self) -> int:
        return len(self.firings) * self.times


class LiveModel:
    """A fresh model for a replay. A state is loaded into it only to resume a paused trigger.

    Its clock really runs. Afterwards, all that it shares with the search is as it was.
    """

    def __init__(self, harness: Harness) -> None:
        self._harness, self.stepper = harness, harness.fresh()
        self.state = self.before = State(0)
        self.last: StepResult | None = None
        self.callers: list[int] = []
        """Of those that have paused, each one's number."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._harness.watch.restore()
        self._harness.set_clock(0)
        self._harness.heap.forget()

    def take(self, call: TriggerCall, choices: Iterable[str], caller: int = 0) -> StepResult | None:
        """Takes one step. Where none of the `choices` is on offer, it takes the default."""
        left = list(choices)

        def choose(options: Sequence[str]) -> str:
            offered = next((at for at, each in enumerate(left) if each in options), None)
            return options[0] if offered is None else left.pop(offered)

        self.last = outcome = self.stepper.take(self.state, call, choose)
        if outcome:
            self.before, self.state = self.state, outcome.after
            change = len(self.stepper.callers_in(self.state)) - len(self.callers)
            if change > 0:
                self.callers.append(caller)
            elif change < 0:
                del self.callers[call.at if call.kind == "resume" else slice(None)]
        return outcome

    def wait(self, ms: int) -> None:
        heap = self.stepper.instance.heap
        heap.load(self.state)
        self._harness.set_clock(self._harness.clock.ms + ms)
        heap.forget()
        self.before, self.state, self.last = self.state, heap.save(), None


class SpecReplay(LiveModel):
    def __init__(self, harness: Harness, deadlines: Deadlines, deadline: float = inf) -> None:
        super().__init__(harness)
        self._deadlines, self._deadline = deadlines, deadline
        self._start_at = self.stepper.configuration()
        self.moves: list[TraceStep] = []
        self.strayed = False
        """A step has gone otherwise than its firing says."""
        self._script: list[str] = []

    def play(self, firings: Sequence[Firing]) -> Self:
        told: list[tuple[TraceStep, State, tuple[str, int] | None, int]] = []
        for loop in _folded(firings):
            before, first = self.state, loop.firings[0].call
            if loop.times > 1:
                told.append((self._play_lap(loop), before, None, 0))
                continue
            move, line, stretch, ms = self._step(loop.firings[0])
            self._script.append(line)
            # A wait goes on into the next, and so does a caller whom nobody interrupts.
            if stretch and told and told[-1][2] == stretch and first.kind in ("wait", "resume"):
                earlier, before, _, earlier_ms = told.pop()
                move, ms = _joined(earlier, move), ms + earlier_ms
            if first.kind == "wait":
                move, before = replace(move, words=f"{spelt_duration(ms)} later"), self.state
            told.append((replace(move, state=self._described(before)), before, stretch, ms))
        self.moves += (move for move, *_ in told)
        return self

    def story(self, breaks: str, repeats: int | None = None) -> MachineTrace:
        start = described(self._harness, 0, self._harness.outline.spell_all(self._start_at))
        moves, script = (*self.moves,), (*self._script,)
        return MachineTrace(
            breaks, repeats, start=start, start_at=self._start_at, moves=moves, script=script
        )

    def _play_lap(self, loop: RepeatedSteps) -> TraceStep:
        before = self.state
        for _ in range(loop.times - 1):
            if time.monotonic() > self._deadline:
                raise OutOfTime
            for firing in loop.firings:
                self._fire(firing, firing.call)
        moves, lines, *_ = zip(*map(self._step, loop.firings), strict=True)
        self._script += [f"for _ in range({loop.times:_}):", *(f"    {each}" for each in lines)]
        return replace(moves[-1], times=loop.times, ahead=moves[:-1], state=self._described(before))

    def _step(self, firing: Firing) -> tuple[TraceStep, str, tuple[str, int] | None, int]:
        """Returns a step for the trace, with its line for a test, its segment and its time."""
        call, choices = firing.call, [repr(each) for each in firing.choices if each != PAUSE]
        if call.kind == "wait":
            ms = self._deadlines.length_ms(call, self.state)
            self.strayed |= ms is None
            self.wait(ms := ms or 0)
            return TraceStep(firing, ""), f"run.wait(ms={ms:_})", ("wait", 0), ms
        paused = self.stepper.callers_in(self.state)
        if call.kind == "resume" and call.at < len(paused):
            caller, words = self.callers[call.at], f"{_words(paused[call.at].call)} goes on"
            line = f"run.go_on({', '.join([*choices, f'{caller=}'])})"
        else:
            is_racing = call is not CRASH and (paused or PAUSE in firing.choices)
            free = min(set(range(1, len(paused) + 2)).difference(self.callers))
            caller, words = free if is_racing else 0, _words(call)
            given = [repr(str(call)), *choices, *[f"{caller=}"] * bool(caller)]
            line = f"run.call({', '.join(given)})"
        self._fire(firing, call, caller)
        words = f"caller {caller}: {words}" if caller else words
        return TraceStep(firing, "", words=words), line, ("caller", caller) if caller else None, 0

    def _fire(self, firing: Firing, call: TriggerCall, caller: int = 0) -> None:
        outcome = self.take(call, firing.choices, caller)
        real = outcome.firing if outcome else None
        is_alike = real and (real.after, bool(real.error)) == (firing.after, bool(firing.error))
        self.strayed |= not is_alike

    def _described(self, before: State) -> str:
        machines = self._harness.outline.spell_all(self.stepper.configuration())
        return described(self._harness, self.state, machines, before)


def _words(call: TriggerCall) -> str:
    return {CRASH: "the process dies and restarts", TIMEOUT: "a timer fires"}.get(call, str(call))


def _joined(first: TraceStep, then: TraceStep) -> TraceStep:
    one, other = first.firing, then.firing
    notes = (each for each in one.note.split(", ") if not each.startswith(PAUSE))
    note = ", ".join(filter(None, (*notes, other.note)))
    firing = other._replace(
        note=note, taken=one.taken + other.taken, fault=one.fault or other.fault
    )
    return replace(first, firing=firing)


def _folded(firings: Sequence[Firing]) -> Iterator[RepeatedSteps]:
    at = 0
    while at < len(firings):
        loops = (_lap_at(firings, at, size) for size in range(1, LONGEST_LAP + 1))
        worthwhile = [loop for loop in loops if loop.times >= FEWEST_LAPS and _is_plain(loop)]
        yield (
            loop := max(
                worthwhile, key=lambda loop: loop.length, default=RepeatedSteps((firings[at],), 1)
            )
        )
        at += loop.length


def _is_plain(loop: RepeatedSteps) -> bool:
    """Returns whether each step of a loop is a whole trigger, and so reads the same every time."""
    return all(each.owed and each.call.kind == "trigger" for each in loop.firings)


def _lap_at(firings: Sequence[Firing], start: int, size: int) -> RepeatedSteps:
    end = start + size
    while end < len(firings) and firings[end] is firings[end - size]:
        end += 1
    return RepeatedSteps(tuple(firings[start : start + size]), (end - start) // size)
