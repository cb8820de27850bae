"""Takes one step of the real machines, from any state."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

from transitions.extensions.asyncio import AsyncMachine

from ...model import DesignError
from ..machine.firing import CRASH as CRASH_FAULT
from ..machine.firing import Firing
from ..machine.outline import Configuration, Outline, Path, TransitionRow, active, lineage
from ..machine.reader import configuration_of
from ..machine.stub_machine import ENDLESS
from ..smt.symbolic import Symbol
from .callers import TimeSlice
from .calls import CRASH, Caller, TriggerCall
from .choices import Choose
from .declaration import Spec
from .heap import State
from .instance import Instance
from .locks import Lock
from .members import within
from .static_analysis import StaticAnalysis
from .trigger_log import TriggerLog
from .values import frozen

RAISING, RACE = "an outside call that raises", "a race"
DEADLOCK = "waits for ever for a lock that nobody will release"


class StepResult(NamedTuple):
    firing: Firing
    after: State
    event: str = ""
    """The trigger's name, unless the process dies in it."""
    doubt: str = ""
    """Why nothing can pass, if this can happen."""
    is_whole: bool = True
    """`after` has all that the step changed."""


class Stepper:
    def __init__(
        self,
        spec: Spec,
        instance: Instance,
        analysis: StaticAnalysis,
        outline: Outline,
        outlines: Sequence[Outline],
    ) -> None:
        self._spec, self.instance, self._analysis, self._outline = spec, instance, analysis, outline
        self._heap, self._hooks, self._world = instance.heap, instance.hooks, instance.world
        self._outlines, self._hooks.errors = outlines, analysis.errors
        self._hooks.on_stop = self._note_stop
        members, layout = instance.members, instance.heap.layout
        self._members = {(id(m.machine), id(m.model)): at for at, m in enumerate(members)}
        models = (m.model for m, each in zip(members, outlines, strict=True) for _ in each.rows)
        rows = zip(models, outline.rows, strict=True)
        self._rows = {(id(model), id(row.transition)): row for model, row in rows}
        self._callers, self._crashes, self._timers = (
            layout.field(0, name) for name in ("callers", "crashes", "timers")
        )
        self._exits = _exits(outline)
        self._of_member = cache(self._configuration_of)
        self._firing = cache(self._make_firing)
        self.seen = TriggerLog()
        self.doubt = ""
        """About the first step that could not be taken."""

    def callers_in(self, state: State) -> tuple[Caller, ...]:
        return self._heap.value(self._callers, state) if state & self._callers.mask else ()

    def configuration(self) -> Configuration:
        states = self.instance.machine_states
        if len(states) == 1:
            return self._of_member(0, states[0])
        return tuple(path for each in enumerate(states) for path in self._of_member(*each))

    def take(
        self, state: State, call: TriggerCall, choose: Choose, *, alone: bool = False
    ) -> StepResult | None:
        """Takes a step, or returns None if it is impossible. The heap's `used` then has its inputs.

        With `alone`, nothing interrupts it.
        """
        heap, has_races = self._heap, self.instance.callers > 1 and not alone
        heap.held.clear()
        heap.load(state)
        self._began_ms = self._hooks.clock.ms
        before, callers = self.configuration(), self.callers_in(state)
        needed = {self._callers, self._crashes, *(heap.touched() if has_races else ())}
        may_crash = not alone and self._crashes.code_in(state) < self._spec.crashes
        if not (start := self._start(state, call, callers, may_crash)):
            heap.used |= needed | {self._timers}
            return None
        past = callers[call.at] if call.kind == "resume" else None
        others = [each for at, each in enumerate(callers) if not past or at != call.at]
        turn = self._turn = None
        if has_races and call is not CRASH:
            turn = self._turn = TimeSlice(
                heap, state, past.call if past else call, past, others, self._analysis.is_rebound
            )
        with turn.with_other_tasks(self.instance.models) if turn and others else nullcontext():
            self.seen = seen = self._hooks.run(start, choose, turn, may_crash and not callers)
        self.doubt = self.doubt or (turn.doubt if turn else "")
        if seen.stop == "lock" and all(each.is_blocked for each in others):
            seen.stop = "deadlock"
        if seen.stop in ("block", "lock", "deadlock"):
            outcome = self._stay(state, call, callers, before)
        else:
            outcome = self._go_on(state, call, callers, before, choose)
        heap.used |= needed
        heap.held.clear()
        return outcome

    def _stay(
        self, state: State, call: TriggerCall, callers: Sequence[Caller], at: Configuration
    ) -> StepResult | None:
        """Records that a blocked caller has tried to go on, so that a deadlock can be detected."""
        seen, past = self.seen, callers[call.at] if call.kind == "resume" else None
        self._stopped_in = state
        self._recover(seen)
        if seen.stop == "lock" and past and not past.is_blocked:
            blocked = replace(past, is_blocked=True)
            self._world.callers = (*callers[: call.at], blocked, *callers[call.at + 1 :])
        elif seen.stop != "deadlock":
            return None
        error = DEADLOCK * (seen.stop == "deadlock")
        how = call, past.call if past else call, (*seen.choices,), (*seen.notes, "waits for a lock")
        firing = self._firing(how, (at,), (), frozenset(), error, True, RACE * bool(callers), False)
        return StepResult(firing, self._heap.save())

    def _go_on(
        self,
        state: State,
        call: TriggerCall,
        callers: Sequence[Caller],
        before: Configuration,
        choose: Choose,
    ) -> StepResult | None:
        heap, seen, turn = self._heap, self.seen, self._turn
        is_resumed, has_crashed = call.kind == "resume", call is CRASH or seen.stop == "crash"
        begun, is_raced = callers[call.at].call if is_resumed else call, len(callers) > is_resumed
        if seen.stop:
            self._recover(seen)
        if has_crashed:
            self.seen = seen = self._restart(seen, choose)
        elif turn and (callers or seen.stop == "pause"):
            paused = [self._paused] if seen.stop == "pause" else []
            place = call.at if is_resumed else len(callers)
            self._world.callers = (*turn.others[:place], *paused, *turn.others[place:])
        at, after = self.configuration(), self._save()
        is_idle = not (
            is_resumed or seen.stop or has_crashed or (after ^ state) & ~self._callers.mask
        )
        if is_idle and (seen.is_invalid or (is_raced and not seen.is_taken and not seen.escaped)):
            return None
        is_alone = not (callers or has_crashed or seen.stop == "pause")
        fault = RACE if is_raced or seen.arrived else RAISING * bool(seen.injected)
        error = self.crash(seen, call)
        is_step = not is_alone or seen.is_taken or call.kind == "timeout" or bool(error)
        firing = self._firing(
            (call, begun, (*seen.choices,), (*seen.notes,)),
            (before, *self._trail(seen), at),
            tuple(filter(None, (self._rows.get((id(m), id(row))) for m, row in seen.taken))),
            frozenset(filter(None, map(self._exits.get, seen.lists))),
            error,
            is_step or self._differ(state, after),
            CRASH_FAULT if has_crashed else fault,
            is_alone,
        )
        event = begun.trigger if begun.kind == "trigger" else _first_trigger(seen)
        problem = heap.problem and f"{firing.trigger} {heap.problem}"
        doubt = problem or self._oddity(firing, seen, state)
        return StepResult(
            firing, after, event * (not has_crashed), doubt, not problem and error != ENDLESS
        )

    def _save(self) -> State:
        """Saves the state, ageing every stored time by any sleep."""
        if self._hooks.clock.ms != self._began_ms:
            self._heap.forget()
            self._heap.used |= self._heap.layout.timed
        return self._heap.save()

    def crash(self, seen: TriggerLog, call: TriggerCall) -> str:
        if seen.never_ends:
            return ENDLESS
        # An async timer only logs what nobody handles.
        is_logged = call.kind == "timeout" and seen.event and _only_logs(seen.event.machine)
        error = seen.escaped or (seen.raised[-1] if is_logged and seen.raised else None)
        if error and seen.is_own(error) and not seen.is_invalid and not seen.unlisted:
            return f"raises {_told(error)} in {self._analysis.blame(error)}"
        return ""

    def _start(
        self, state: State, call: TriggerCall, callers: Sequence[Caller], may_crash: bool
    ) -> Any:
        # A task that is cancelled wakes before any other does.
        first = next((at for at, each in enumerate(callers) if each.is_cancelled), None)
        if first is not None and call is not CRASH and (call.kind, call.at) != ("resume", first):
            return None
        if call.kind == "resume":
            if call.at >= len(callers):
                return None
            call = callers[call.at].call
        elif call is CRASH:
            return may_crash and (lambda: None)
        elif len(callers) == self.instance.callers:
            return None
        elif call.kind == "timeout":
            dues = self._heap.layout.instants(state, [self._timers])
            if not any(each.ms <= 0 for each in dues):
                return None
        return self._time_out if call.kind == "timeout" else partial(self._hooks.start, call)

    def _time_out(self) -> Any:
        world, clock, due = self._world, self._hooks.clock, {}
        for at, each in enumerate(world.timers):
            if (instant := clock.instant_of(each.due)) and instant.ms <= 0:
                due[each.words + f" (timer {at + 1})" * (each.words in due)] = at
        self._hooks.seen.notes.append(words := self._hooks.choose([*due]))
        timer, at = world.timers[due[words]], due[words]
        world.timers = world.timers[:at] + world.timers[at + 1 :]
        return timer.fire()

    def _note_stop(self) -> None:
        """Saves the state where a trigger stops, since a real one would not unwind its stack."""
        if self._turn and self._hooks.seen.stop == "pause":
            self._paused = self._turn.paused()
        self._stopped_in = self._save()

    def _recover(self, seen: TriggerLog) -> None:
        if seen.stop != "endless":
            used = self._heap.used
            self._heap.load(self._stopped_in)
            self._heap.used = used
        for part in self.instance.objects.parts:
            if vars(part).get("_scope"):
                part._scope = []  # which a nested state forgets to reset

    def _restart(self, dying: TriggerLog, choose: Choose) -> TriggerLog:
        world, restart = self._world, self._spec.restart
        assert restart
        world.callers, world.timers, world.crashes = (), (), world.crashes + 1
        for lock in (each for each in self._heap.residents if isinstance(each, Lock)):
            lock.depth = 0
        seen = self._hooks.run(partial(restart, self.instance.subject), choose)
        seen.event = None  # so that no trigger in it passes for a caller's
        for name in "choices", "notes", "taken", "trail":
            getattr(seen, name)[:0] = getattr(dying, name)
        return seen

    def _trail(self, seen: TriggerLog) -> list[Configuration]:
        places = ((self._members.get(each[:2]), each[2]) for each in seen.trail)
        return [self._of_member(at, frozen(state)) for at, state in places if at is not None]

    def _configuration_of(self, at: int, state: Any) -> Configuration:
        return within(self.instance.members[at].name, configuration_of(state, self._outlines[at]))

    def _make_firing(
        self,
        how: tuple[TriggerCall, TriggerCall, tuple[str, ...], tuple[str, ...]],
        trail: tuple[Configuration, ...],
        taken: tuple[TransitionRow, ...],
        exited: frozenset[Path],
        error: str,
        is_step: bool,
        fault: str,
        is_alone: bool,
    ) -> Firing:
        (call, begun, choices, notes), before, after = how, trail[0], trail[-1]
        visited, taken = active(tuple(p for each in trail for p in each)), (*dict.fromkeys(taken),)
        # A state that is left and entered again looks the same before and after.
        anew = [row.origin for row in taken if row.dest and self._outline.target(row) == row.origin]
        gone = exited.union(visited.keys() - active(after).keys())
        left = (p for p in visited if p in gone or not {*anew}.isdisjoint(lineage(p)))
        return Firing(
            begun.trigger,
            after,
            taken,
            left=tuple(left),
            entered=tuple(path for path in visited if path not in active(before)),
            error=error,
            note=", ".join(notes),
            is_step=is_step,
            fault=fault,
            call=call,
            choices=choices,
            owed=begun.name * is_alone,
        )

    def _differ(self, one: State, other: State) -> bool:
        if one == other:
            return False
        changed = (each for each in self._heap.layout.moving if (one ^ other) & each.mask)
        pairs = ((each.number_in(one), each.number_in(other)) for each in changed)
        return any(a is None or b is None or a != b for a, b in pairs)

    def _oddity(self, firing: Firing, seen: TriggerLog, state: State) -> str:
        if firing.error == ENDLESS:
            return f"{firing.trigger} {ENDLESS}"
        if seen.unawaited:
            return f"{seen.unawaited} gives a coroutine, which only an `AsyncMachine` awaits"
        if seen.unlisted:
            return f"{firing.trigger} uses {seen.unlisted}, which `outcomes` must list too"
        if seen.misfit and firing.call.kind == "trigger" and not self._sends_event(firing.call):
            raise DesignError(
                f"{firing.trigger} is fired with the arguments {firing.call.arguments!r}, but"
                f" {seen.misfit}. Give them as arguments={{{firing.trigger!r}: [(...), ...]}},"
                " with a dict in place of a tuple for keywords"
            )
        # An unknown number may be what caused one of these, so it is no use that it was handled.
        for error in filter(seen.is_own, seen.raised):
            numbers = (each.number_in(state) for each in self._heap.layout.moving)
            if isinstance(error, TypeError | AttributeError) and Symbol in map(type, numbers):
                return f"{self._analysis.blame(error)} raises {_told(error)}"
        return ""

    def _sends_event(self, call: TriggerCall) -> bool:
        return self.instance.members[call.at].machine.send_event


def _only_logs(machine: Any) -> bool:
    return isinstance(machine, AsyncMachine) and not machine.on_exception


def _exits(outline: Outline) -> dict[int, Path]:
    """Maps the id of each `on_exit` list to its state, except for lists that states share."""
    lists = {path: id(vars(node.state).get("on_exit")) for path, node in outline.states.items()}
    owners = Counter(lists.values())
    return {key: path for path, key in lists.items() if owners[key] == 1}


def _first_trigger(seen: TriggerLog) -> str:
    """Names the first trigger that fired, which is also the name of a timeout's step."""
    return next(
        (each.event.name for each in seen.events if each.event and each.transition), "timeout"
    )


def _told(error: BaseException) -> str:
    is_plain = all(type(argument) is not Symbol for argument in error.args)
    return repr(error) if is_plain else type(error).__name__
