"""A Spec's machine, set up so that both engines can take a step from any state."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from transitions import MachineError

from ....model import DesignError
from ....model.table import truth_of
from ...engine.symbolic import Symbol
from ..reader import read
from .declaration import Spec, check_names
from .firing import Call, Happenings
from .instance import Instance
from .parts import callbacks_of
from .reach import located
from .steps import Action, Outcome, Step, either_way
from .surroundings import watch_over
from .survey import Survey
from .values import Values, frozen
from .watch import changing_frame

NO_STATE = "which is no part of the model's state"


class Unjudged(Exception):
    """A property did more than look at the model."""


class Rig:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.now, self._before = spec, Instance(spec), Instance(spec)
        if self.now.model is self._before.model:
            raise DesignError("a Spec's factory must give a fresh model each time it is called")
        machine = self.now.machine
        outline = read(machine, "the machine")
        triggers = dict.fromkeys(row.trigger for row in outline.rows if not row.automatic)
        callbacks = callbacks_of(machine)
        check_names("arguments", spec.arguments, "trigger", triggers)
        check_names("skip", spec.skip, "callback", dict.fromkeys(c.name for c in callbacks))
        self.calls = [Call(t, each) for t in triggers for each in spec.arguments.get(t, [()])]

        self.survey = survey = Survey(spec, outline, callbacks, self.now, self._before)
        self.now.fixed |= survey.differing
        self._before.fixed |= survey.differing
        self.start = self.now.save()
        self.watch = watch_over(self.now, {*triggers, *survey.of_steps.names}, survey.reaches)
        is_stored = self.now.state_attribute in self.start.names
        self._goes_by_state_alone = is_stored and not survey.of_steps.overrides
        self._culprits: dict[str, str] = {}
        self._invalid: set[tuple[str, Any]] = set()
        self.moves: dict[tuple[Any, str, Any], None] = {}
        """Each change of the machine's state that a run has made: from, on and to."""

    def witness(self, trigger: str, trail: Sequence[Any]) -> None:
        """Only for a step of a real run, which one on unknown numbers need not be."""
        for before, after in pairwise(trail):
            if before != after:
                self.moves[frozen(before), trigger, frozen(after)] = None

    def fire(self, state: Values, number: int) -> Outcome:
        """To be called within `ways_through`, which takes each skipped condition both ways."""
        call, now = self.calls[number], self.now

        def run() -> Happenings:
            now.load(state)
            return now.hooks.fire(now.model, call, either_way)

        where = call.trigger, state.get(now.state_attribute)
        if where in self._invalid:
            return Outcome(Action(number, call.trigger, ()), state, is_step=False)
        try:
            seen = run()
            after, hidden = now.save(), self._hidden_change(run)
        except BaseException:
            self.watch.restore()
            raise
        if seen.misfit:
            raise DesignError(
                f"{call.trigger} is fired with the arguments {call.arguments!r}, but"
                f" {seen.misfit}. Give them as arguments={{{call.trigger!r}: [(...), ...]}},"
                " with a dict in place of a tuple for keywords"
            )
        is_invalid = self._is_invalid(seen)
        if is_invalid and self._goes_by_state_alone and not seen.ran_callbacks:
            self._invalid.add(where)  # which spares most of a search's triggers
        doubt = hidden or ("" if is_invalid else self._failure(call, seen, Symbol in state.kinds))
        taken = seen.is_taken or bool(doubt)
        action = Action(number, call.trigger, (*seen.answers,))
        return Outcome(action, after, taken or _differ(state, after), doubt, not hidden, seen.trail)

    def holds(self, test: Callable[[Any], bool], state: Values, *came_by: Any) -> bool:
        """Of a state, or of a step if `came_by` gives the state before it and the trigger."""

        def run() -> bool:
            self.now.load(state)
            return self.ask(test, self.now, *came_by)

        try:
            answer = run()
            if hidden := self._hidden_change(run):
                raise Unjudged(hidden)
        except BaseException:
            self.watch.restore()
            raise
        if _differ(state, self.now.save()):
            raise DesignError(f"the property {test.__name__} changes the model")
        return answer

    def ask(self, test: Callable[[Any], bool], instance: Instance, *came_by: Any) -> bool:
        subject = instance.model
        if came_by:
            self._before.load(came_by[0])
            subject = Step(self._before.model, came_by[1], subject)
        with self._before.hooks as earlier, instance.hooks as seen:
            try:
                answer = truth_of(test, subject, "property")
            except DesignError:
                raise
            except Exception as error:
                raise DesignError(
                    f"the property {self.survey.blame(error)} raised {error!r}"
                ) from error
        for name, _ in (*earlier.answers, *seen.answers):
            raise Unjudged(f"{test.__name__} depends on {name}, which is skipped")
        return answer

    def close(self) -> None:
        self.now.hooks.close()

    def _hidden_change(self, run: Callable[[], object]) -> str:
        """What `run` has just changed beyond the state, which is then put back."""
        if not (cells := self.watch.changed()):
            return ""
        what = str(cells[0].change())
        self.watch.restore()
        if what not in self._culprits:
            found = changing_frame(run, cells[0].change, self.survey.codes)
            self.watch.restore()
            culprit = found and located(found[0].co_name, found[0].co_filename, found[1])
            self._culprits[what] = culprit or "a trigger"
        return f"{self._culprits[what]} changes {what}, {NO_STATE}"

    def _is_invalid(self, seen: Happenings) -> bool:
        """The state has no transition for the trigger."""
        error = seen.escaped
        has_none = seen.event is not None and seen.event.transition is None
        return isinstance(error, MachineError) and has_none and not seen.raised

    def _failure(self, call: Call, seen: Happenings, on_symbols: bool) -> str:
        if seen.is_endless:
            return f"{call.trigger} fires other triggers without end"
        if seen.unawaited:
            return f"{seen.unawaited} gives a coroutine, which only an `AsyncMachine` awaits"
        # An unknown number may be what caused one of these, so it is no use that it was handled.
        odd = (e for e in seen.raised if on_symbols and isinstance(e, TypeError | AttributeError))
        if error := seen.escaped or next(odd, None):
            return f"{self.survey.blame(error)} raises {_told(error)} on {call.trigger}"
        return ""


def _differ(one: Values, other: Values) -> bool:
    if Symbol not in one.kinds and Symbol not in other.kinds:
        return one != other
    pairs = zip(one.values, other.values, strict=True)
    return one.names != other.names or any(_sort(a) != _sort(b) or a != b for a, b in pairs)


def _sort(value: Any) -> str:
    return value.sort if type(value) is Symbol else type(value).__name__


def _told(error: BaseException) -> str:
    is_plain = all(type(argument) is not Symbol for argument in error.args)
    return repr(error) if is_plain else type(error).__name__
