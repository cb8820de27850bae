"""A Spec's machines, set up so that both the search and z3 can take a step from any state."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any, TypeVar

from ...model import DesignError
from ...model.table import truth_of
from ..machine.reader import read
from ..machine.triggers import callable_triggers
from .arguments import ArgumentWatch
from .calls import CRASH, TIMEOUT, Call
from .choices import Choose
from .declaration import Spec, Step, check_names
from .happenings import Happenings
from .heap import State, Tracer
from .instance import Factory, Instance
from .members import side_by_side
from .patches import Patches
from .reading import located
from .steps import Outcome, Stepper
from .surroundings import watch_over
from .survey import Survey
from .watch import changing_frame

T = TypeVar("T")
NO_STATE = "which is no part of the model's state"


class Unjudged(Exception):
    """A property did more than look at the model."""


class Harness:
    def __init__(self, spec: Spec, name: str, patches: Patches) -> None:
        self.spec, self._name, self._factory = spec, name, Factory(spec, patches)
        self.clock = self._factory.clock
        self._set_up()
        if self.survey.needs_a_clock:
            self.clock.is_used = True
            self._set_up()
        self.heap, self.layout, survey = self.now.heap, self._factory.layout, self.survey
        self.triggers = self._triggers()
        """The calls of each."""
        self.calls = [call for calls in self.triggers for call in calls]
        self.others = [Call("resume", "(resume)", at) for at in range(self.now.callers)]
        self.others = self.others * (self.now.callers > 1) + [TIMEOUT] * survey.has_timers
        self.others += [CRASH] * bool(spec.crashes)
        self.arguments = ArgumentWatch(spec.arguments)
        self._factory.shared |= survey.surroundings
        starts = [each.heap.begin(self._factory.shared) for each in (self.now, self._before)]
        self.refusal = next(survey.against_steps(*starts), "")
        """Why no trigger is to be fired."""
        if survey.can_be_traced:
            tracer = Tracer(patches)
            for each in self.now, self._before:
                each.heap.trace(tracer)
        self.watch = watch_over(self.now, {call.trigger for call in self.calls}, survey)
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
        self.survey = Survey(self._factory, self.outline, self.outlines, self.now)

    def _triggers(self) -> list[list[Call]]:
        given = self.spec.arguments
        return [
            [Call("trigger", trigger, at, each, member.name) for each in given.get(trigger, [()])]
            for at, member in enumerate(self.now.members)
            for trigger in callable_triggers(self.outlines[at])
        ]

    def _stepper(self, instance: Instance) -> Stepper:
        instance.hooks.calls = self.calls
        return Stepper(self.spec, instance, self.survey, self.outline, self.outlines)

    def is_passing(self, state: State) -> bool:
        """A trigger is under way."""
        return bool(self.stepper.callers_in(state))

    def set_clock(self, ms: int) -> None:
        """What is loaded was made for the time that the clock showed until now."""
        if ms != self.clock.ms:
            self.clock.ms = ms
            self.now.heap.forget()
            self._before.heap.forget()

    def fresh(self) -> Stepper:
        return self._stepper(self._factory.fresh())

    def fire(
        self, state: State, call: Call, way: Callable[[], Choose], *, alone: bool = False
    ) -> Outcome | None:
        def run(began_ms: int = self.clock.ms) -> Outcome | None:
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
        """Of a state, or of a step if `came_by` gives the state before it and the trigger."""

        def run() -> bool:
            self.heap.load(state)
            return self.ask(test, self.now, *came_by)

        answer, hidden = self._watching(run)
        if hidden:
            raise Unjudged(hidden)
        if self.heap.save() != state and not self.is_probing:
            raise DesignError(f"the property {test.__name__} changes the model")
        return answer

    def ask(self, test: Callable[[Any], bool], instance: Instance, *came_by: Any) -> bool:
        subject, earlier = instance.subject, self._before
        if came_by:
            earlier.heap.load(came_by[0])
            subject = Step(earlier.subject, came_by[1], subject)
        with (
            earlier.hooks if came_by else nullcontext(Happenings()) as then,
            instance.hooks as seen,
        ):
            try:
                answer = truth_of(test, subject, "property")
            except DesignError:
                raise
            except Exception as error:
                where = self.survey.blame(error, otherwise=test.__name__)
                raise DesignError(f"the property {where} raised {error!r}") from error
        for name in (*then.asked, *seen.asked):
            how = "skipped" if name in self.spec.skip else "replaced"
            raise Unjudged(f"{test.__name__} depends on {name}, which is {how}")
        return answer

    @property
    def used_before(self) -> Iterator[Any]:
        """By the last property of a step, of the model before it."""
        self._before.heap.touched()
        return iter(self._before.heap.used)

    def _watching(self, run: Callable[[], T]) -> tuple[T, str]:
        """Also what `run` has changed beyond the state, which is then put back."""
        try:
            result = run()
            if not (cells := self.watch.changed()):
                return result, ""
            what, used = str(cells[0].change()), {*self.heap.used}
            self.watch.restore()
            if what not in self._culprits:
                found = changing_frame(run, cells[0].change, self.survey.codes)
                self.watch.restore()
                culprit = found and located(found[0].co_name, found[0].co_filename, found[1])
                self._culprits[what], self.heap.used = culprit or "a trigger", used
            return result, f"{self._culprits[what]} changes {what}, {NO_STATE}"
        except BaseException:
            self.watch.restore()
            raise
