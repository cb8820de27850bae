"""A Spec's machine, set up so that both engines can take a step from any state."""

import random
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

from transitions import Machine, MachineError

from ....model import DesignError
from ....model.table import truth_of
from ....vetting.bytecode import nested
from ....vetting.values import shown
from ...language import Rule
from ...prover.symbolic import Symbol
from ...prover.terms import Term, variable
from ..reader import read
from .declaration import Spec, check_names
from .firing import Call, Happenings
from .instance import SCRATCH, Instance
from .objections import beyond_the_state
from .parts import callbacks_of, parts_of
from .reach import Reach, is_library, located
from .surroundings import watch_over
from .values import Values
from .watch import changing_frame

NO_STATE = "which is not an int, bool, str or Enum attribute of the model"


@dataclass(frozen=True, slots=True)
class Step:
    """What `on_each_step` is given."""

    before: Any
    event: str
    after: Any


class Action(NamedTuple):
    """All that it takes to repeat a step."""

    number: int
    """Of its call."""
    trigger: str
    answers: tuple[tuple[str, bool], ...]

    @property
    def fault(self) -> str:
        return ""

    @property
    def discharges(self) -> str:
        return self.trigger


class Outcome(NamedTuple):
    action: Action
    after: Values
    is_step: bool
    """A trigger that is refused and changes nothing is none."""
    doubt: str = ""
    """Why nothing can pass, if this can happen."""
    is_whole: bool = True
    """`after` has all that the step changed."""


class Unjudged(Exception):
    """A property did more than look at the model."""


def either_way(number: int) -> bool:
    return bool(Symbol(variable(f"answer {number}", bool), "bool"))


def is_answer(term: Term) -> bool:
    return term[0] == "var" and term[1].startswith("answer ")


class Rig:
    def __init__(self, spec: Spec) -> None:
        dice = random.getstate()
        self.spec, self.now, self._before = spec, Instance(spec), Instance(spec)
        self._starts_at_random = random.getstate() != dice
        if self.now.model is self._before.model:
            raise DesignError("a Spec's factory must give a fresh model each time it is called")
        machine = self.now.machine
        rows = read(machine, "the machine").rows
        triggers = dict.fromkeys(row.trigger for row in rows if not row.automatic)
        callbacks = callbacks_of(machine)
        check_names("arguments", spec.arguments, "trigger", triggers)
        check_names("skip", spec.skip, "callback", dict.fromkeys(c.name for c in callbacks))
        self.calls = [Call(t, each) for t in triggers for each in spec.arguments.get(t, [()])]

        running = [c.target for c in callbacks if c.name not in spec.skip]
        extended = [part for part in parts_of(machine) if not is_library(type(part))]
        self.reach = Reach([*self._given(), *map(self._imported, running), *extended])
        self.reach_of = {rule: Reach([*self._given(), *_code_of(rule)]) for rule in spec.rules}
        self._reaches = [self.reach, *self.reach_of.values()]

        self._differing = self._find_differing()
        for instance in (self.now, self._before):
            instance.fixed |= self._differing  # such as an id
        self.start = self.now.save()
        self.watch = watch_over(self.now, {*triggers, *self.reach.names}, self._reaches)
        self._culprits: dict[str, str] = {}
        self._invalid: set[tuple[str, Any]] = set()

    def objection(self, rule: Rule | None = None) -> str:
        """Why the callbacks, or else this rule, must not be run."""
        if rule:
            return next(beyond_the_state(self.reach_of[rule], self._machines), "")
        for why in beyond_the_state(self.reach, self._machines):
            return f"{why}, which the check cannot follow; `skip` leaves a callback out"
        return next(self._objections_to_the_model(), "")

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
                f" {seen.misfit}. Give them as arguments={{{call.trigger!r}: [(...), ...]}}"
            )
        is_invalid = self._is_invalid(seen)
        if is_invalid and self._goes_by_state_alone and not seen.ran_callbacks:
            self._invalid.add(where)  # which spares most of a search's triggers
        doubt = hidden or ("" if is_invalid else self._failure(call, seen, Symbol in state.kinds))
        taken = bool(seen.raised or doubt or (seen.event and seen.event.result))
        action = Action(number, call.trigger, (*seen.answers,))
        return Outcome(action, after, taken or _differ(state, after), doubt, not hidden)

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
                raise DesignError(f"the property {self.blame(error)} raised {error!r}") from error
        for name, _ in (*earlier.answers, *seen.answers):
            raise Unjudged(f"{test.__name__} depends on {name}, which is skipped")
        return answer

    def blame(self, error: BaseException) -> str:
        """The user's innermost line on its way."""
        frames = list(traceback.walk_tb(error.__traceback__))
        for frame, line in reversed(frames):
            if frame.f_code in self._codes:
                return located(frame.f_code.co_name, frame.f_code.co_filename, line)
        return "the machine"

    def close(self) -> None:
        self.now.hooks.close()

    @property
    def _machines(self) -> list[Machine]:
        return [self.now.machine, self._before.machine]

    @cached_property
    def _codes(self) -> set[CodeType]:
        functions = (function for reach in self._reaches for function in reach.functions)
        return {code for function in functions for code in nested(function.__code__)}

    @cached_property
    def _goes_by_state_alone(self) -> bool:
        return self.now.state_attribute in self.start.names and not self.reach.overrides

    def _given(self) -> list[Any]:
        """What any callback or property can get from its arguments."""
        now = self.now
        states = [vars(part).get("_name") for part in parts_of(now.machine, ())]
        enums = [state for state in states if isinstance(state, Enum)]
        arguments = (argument for call in self.calls for argument in call.arguments)
        return [now.model, now.machine, now.state_attribute, *enums, *arguments]

    def _imported(self, callback: Any) -> Any:
        """A name with dots is that of a function in a module."""
        if not isinstance(callback, str) or "." not in callback:
            return callback
        try:
            event: Any = SimpleNamespace(model=None)
            return Machine.resolve_callable(callback, event)
        except AttributeError as error:
            raise DesignError(str(error)) from error

    def _find_differing(self) -> set[str]:
        """The attributes that two fresh models do not agree on."""
        one, other = self.now.own, self._before.own
        data = (name for name in {**one, **other} if not callable(one.get(name)))
        return {n for n in data if n not in SCRATCH and shown(one.get(n)) != shown(other.get(n))}

    def _objections_to_the_model(self) -> Iterator[str]:
        if self._starts_at_random:
            yield "the factory draws random numbers"
        for name in sorted(self._differing):
            for reach in (reach for reach in self._reaches if reach.mentions(name)):
                yield f"{reach.where(name)} uses {name}, which differs in each fresh model"
        for name, value in self.now.own.items():
            owner = getattr(value.func, "__self__", None) if type(value) is partial else None
            if isinstance(owner, Machine) and owner is not self.now.machine:
                yield f"the model has {name} from a second machine"
        for part in parts_of(self.now.machine, ()):
            if _is_timed(part):
                yield f"the state {part.name} has a timeout, which needs a clock"

    def _hidden_change(self, run: Callable[[], object]) -> str:
        """What `run` has just changed beyond the state, which is then put back."""
        if not (cells := self.watch.changed()):
            return ""
        what = str(cells[0].change())
        self.watch.restore()
        if what not in self._culprits:
            found = changing_frame(run, cells[0].change, self._codes)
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
        # An unknown number may be what caused one of these, so it is no use that it was handled.
        odd = (e for e in seen.raised if on_symbols and isinstance(e, TypeError | AttributeError))
        if error := seen.escaped or next(odd, None):
            return f"{self.blame(error)} raises {_told(error)} on {call.trigger}"
        return ""


def _is_timed(state: Any) -> bool:
    return "runner" in vars(state) and bool(vars(state).get("timeout"))


def _code_of(rule: Rule) -> list[Any]:
    return [rule.holds, rule.given]


def _differ(one: Values, other: Values) -> bool:
    """Without comparing an unknown number, which would be a branch."""
    if Symbol not in one.kinds and Symbol not in other.kinds:
        return one != other
    pairs = zip(one.values, other.values, strict=True)
    return one[:2] != other[:2] or any(_term_of(a) != _term_of(b) for a, b in pairs)


def _term_of(value: Any) -> Any:
    return value.term if type(value) is Symbol else value


def _told(error: BaseException) -> str:
    is_plain = all(type(argument) is not Symbol for argument in error.args)
    return repr(error) if is_plain else type(error).__name__
