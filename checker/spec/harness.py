"""A Spec's machines, set up so that both the search and z3 can take a step from any state."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, TypeVar

from ...model import DesignError
from ...model.table import truth_of
from ..machine.reader import read
from ..machine.triggers import callable_triggers
from .arguments import ArgumentWatch
from .calls import CRASH, TIMEOUT, TriggerCall
from .choices import Choose
from .declaration import Spec, Step, check_names
from .environment import watch_over
from .heap import State, Tracer
from .instance import Factory, Instance
from .members import side_by_side
from .patches import Patches
from .reading import located
from .side_effects import changing_frame
from .static_analysis import StaticAnalysis
from .steps import Stepper, StepResult
from .trigger_log import TriggerLog

T = TypeVar("T")
NO_STATE = "which is not part of the model's state"


class ImpureProperty(Exception):
    """Raised when a property does more than read the model."""


class Harness:
    def __init__(self, spec: Spec, name: str, patches: Patches) -> None:
        self.spec, self._name, self._factory = spec, name, Factory(spec, patches)
        self.clock = self._factory.clock
        self._set_up()
        if self.analysis.needs_a_clock:
            self.clock.is_used = True
            self._set_up()
        self.heap, self.layout, analysis = self.now.heap, self._factory.layout, self.analysis
        self.triggers = self._triggers()
        """The calls of each."""
        self.calls = [call for calls in self.triggers for call in calls]
        self.others = [TriggerCall("resume", "(resume)", at) for at in range(self.now.callers)]
        self.others = self.others * (self.now.callers > 1) + [TIMEOUT] * analysis.has_timers
        self.others += [CRASH] * bool(spec.crashes)
        self.arguments = ArgumentWatch(spec.arguments)
        self._factory.shared |= analysis.surroundings
        starts = [each.heap.begin(self._factory.shared) for each in (self.now, self._before)]
        self.refusal = next(analysis.why_uncheckable(*starts), "")
        """Why no trigger is to be fired."""
        if analysis.can_be_traced:
            tracer = Tracer(patches)
            for each in self.now, self._before:
                each.heap.trace(tracer)
        self.watch = watch_over(self.now, {call.trigger for call in self.calls}, analysis)
        self.stepper = self._stepper(self.now)
        self.is_probing = False
        """The times in a state may then be too far off to be known for such."""
        self._culprits: dict[str, str] = {}

    def _set_up(self) -> None:
        self.now, self._before = self._factory.first_two()
        members = self.now.members
        self.outlines = [read(machine, [model], self._name) for _, model, machine in members]
        self.outline = side_by_side(members, self.outlines)
        for where in "arguments", "strongly_fair":
            check_names(where, getattr(self.spec, where), "trigger", self.outline.triggers)
        self.analysis = StaticAnalysis(self._factory, self.outline, self.outlines, self.now)

    def _triggers(self) -> list[list[TriggerCall]]:
        given = self.spec.arguments
        return [
            [
                TriggerCall("trigger", trigger, at, each, member.name)
                for each in given.get(trigger, [()])
            ]
            for at, member in enumerate(self.now.members)
            for trigger in callable_triggers(self.outlines[at])
        ]

    def _stepper(self, instance: Instance) -> Stepper:
        instance.hooks.calls = self.calls
        return Stepper(self.spec, instance, self.analysis, self.outline, self.outlines)

    def is_transient(self, state: State) -> bool:
        """Returns whether a trigger is in progress."""
        return bool(self.stepper.callers_in(state))

    def set_clock(self, ms: int) -> None:
        """Sets the clock, and invalidates the loaded state, which was built for the old time."""
        if ms != self.clock.ms:
            self.clock.ms = ms
            self.now.heap.forget()
            self._before.heap.forget()

    def fresh(self) -> Stepper:
        return self._stepper(self._factory.fresh())

    def fire(
        self, state: State, call: TriggerCall, way: Callable[[], Choose], *, alone: bool = False
    ) -> StepResult | None:
        def run(began_ms: int = self.clock.ms) -> StepResult | None:
            try:
                return self.stepper.take(state, call, way(), alone=alone)
            finally:
                self.set_clock(began_ms)

        outcome, hidden = self._watching(run)
        if outcome and call.kind == "trigger":
            sends_event = self.outlines[call.at].machine.send_event
            self.arguments.note(call.trigger, self.stepper.seen.ran, sends_event)
        if outcome and hidden:
            firing = outcome.firing._replace(is_step=True)
            return outcome._replace(firing=firing, doubt=hidden, is_whole=False)
        return outcome

    def holds(self, test: Callable[[Any], bool], state: State, *came_by: Any) -> bool:
        """Evaluates a rule on a state, or on a step from the state and trigger in `came_by`."""

        def run() -> bool:
            self.heap.load(state)
            return self.ask(test, self.now, *came_by)

        answer, hidden = self._watching(run)
        if hidden:
            raise ImpureProperty(hidden)
        if self.heap.save() != state and not self.is_probing:
            raise DesignError(f"the property {test.__name__} changes the model")
        return answer

    def ask(self, test: Callable[[Any], bool], instance: Instance, *came_by: Any) -> bool:
        subject, earlier = instance.subject, self._before
        if came_by:
            earlier.heap.load(came_by[0])
            subject = Step(earlier.subject, came_by[1], subject)
        with (
            earlier.hooks if came_by else nullcontext(TriggerLog()) as then,
            instance.hooks as seen,
        ):
            try:
                answer = truth_of(test, subject, "property")
            except DesignError:
                raise
            except Exception as error:
                where = self.analysis.blame(error, otherwise=test.__name__)
                raise DesignError(f"the property {where} raised {error!r}") from error
        for name in (*then.asked, *seen.asked):
            how = "skipped" if name in self.spec.skip else "replaced"
            raise ImpureProperty(f"{test.__name__} depends on {name}, which is {how}")
        return answer

    @property
    def used_before(self) -> Iterator[Any]:
        """Yields the fields of `step.before` that the last step rule read."""
        self._before.heap.touched()
        return iter(self._before.heap.used)

    def _watching(self, run: Callable[[], T]) -> tuple[T, str]:
        """Calls `run`, and also returns what it changed outside the state, which is then undone."""
        try:
            result = run()
            if not (cells := self.watch.changed()):
                return result, ""
            what, used = str(cells[0].change()), {*self.heap.used}
            self.watch.restore()
            if what not in self._culprits:
                found = changing_frame(run, cells[0].change, self.analysis.codes)
                self.watch.restore()
                culprit = found and located(found[0].co_name, found[0].co_filename, found[1])
                self._culprits[what], self.heap.used = culprit or "a trigger", used
            return result, f"{self._culprits[what]} changes {what}, {NO_STATE}"
        except BaseException:
            self.watch.restore()
            raise
