"""A Spec's machine, set up so that both the search and z3 can take a step from any state."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from transitions import MachineError

from ...model import DesignError
from ...model.table import truth_of
from ..machine.firing import Firing
from ..machine.outline import Configuration, Outline, Path, Row, active, lineage
from ..machine.reader import configuration_of, read
from ..machine.standin import ENDLESS
from ..machine.triggers import callable_triggers
from ..smt.symbolic import Symbol
from ..smt.terms import Term, variable
from .arguments import ArgumentWatch
from .declaration import Spec, Step, check_names
from .hooks import Call, Choose, Happenings
from .instance import Instance
from .parts import callbacks_of
from .reading import located
from .surroundings import watch_over
from .survey import Survey, check_skip
from .values import Values, frozen, thawed
from .watch import changing_frame

NO_STATE = "which is no part of the model's state"
RAISING = "a skipped callback that raises"


class Unjudged(Exception):
    """A property did more than look at the model."""


class Outcome(NamedTuple):
    firing: Firing
    after: Values
    doubt: str = ""
    """Why nothing can pass, if this can happen."""
    is_whole: bool = True
    """`after` has all that the step changed."""


def either_way(number: int) -> bool:
    """A step's nth choice, within `ways_through`."""
    return bool(Symbol(variable(f"choice {number}", bool), "bool"))


def is_choice(term: Term) -> bool:
    return term[0] == "var" and term[1].startswith("choice ")


class Harness:
    def __init__(self, spec: Spec, name: str) -> None:
        self.spec, self.now, self._before = spec, Instance(spec), Instance(spec)
        if self.now.model is self._before.model:
            raise DesignError("a Spec's factory must give a fresh model each time it is called")
        machine, model = self.now.machine, self.now.model
        self.outline: Outline = read(machine, [model], name)
        self.triggers, callbacks = callable_triggers(self.outline), callbacks_of(machine)
        check_names("arguments", spec.arguments, "trigger", self.outline.triggers)
        check_names("skip", spec.skip, "callback", dict.fromkeys(c.name for c in callbacks))
        check_skip(spec.skip, callbacks, model)
        self.calls = [Call(t, each) for t in self.triggers for each in spec.arguments.get(t, [()])]
        self.arguments = ArgumentWatch(spec.arguments, machine.send_event)

        self.survey = survey = Survey(spec, self.outline, callbacks, self.now, self._before)
        self.now.hooks.errors = survey.errors
        self.now.fixed |= survey.differing
        self._before.fixed |= survey.differing
        self.start = self.now.save()
        self.watch = watch_over(self.now, {*self.triggers, *survey.of_steps.names}, survey.readings)
        is_stored = self.now.state_attribute in self.start.names
        self._goes_by_state_alone = is_stored and not survey.of_steps.overrides
        self._rows = {id(row.transition): row for row in self.outline.rows}
        self._exits = _exits(self.outline)
        self._culprits: dict[str, str] = {}
        self._invalid: set[tuple[str, Any]] = set()
        self._configuration = cache(lambda state: configuration_of(thawed(state), self.outline))
        self._firing = cache(self._make_firing)

    def fresh(self) -> Instance:
        instance = Instance(self.spec)
        instance.fixed |= self.now.fixed
        instance.hooks.errors = self.survey.errors
        return instance

    def configuration(self, instance: Instance) -> Configuration:
        return self._configuration(frozen(instance.machine_state))

    def fire(self, state: Values, number: int, choose: Choose = either_way) -> Outcome | None:
        """None if the state has no transition for the trigger, and nothing comes of it."""
        call, now = self.calls[number], self.now
        if (where := (call.trigger, state.get(now.state_attribute))) in self._invalid:
            return None
        before: Configuration = ()

        def run() -> Happenings:
            nonlocal before
            now.load(state)
            before = self.configuration(now)
            return now.hooks.fire(call, choose)

        try:
            seen = run()
            after, at, hidden = now.save(), self.configuration(now), self._hidden_change(run)
        except BaseException:
            self.watch.restore()
            raise
        if seen.misfit and not now.machine.send_event:
            raise DesignError(
                f"{call.trigger} is fired with the arguments {call.arguments!r}, but"
                f" {seen.misfit}. Give them as arguments={{{call.trigger!r}: [(...), ...]}},"
                " with a dict in place of a tuple for keywords"
            )
        self.arguments.note(call.trigger, seen.ran)
        if _is_invalid(seen) and self._goes_by_state_alone and not seen.ran_callbacks:
            self._invalid.add(where)  # which spares most of a search's triggers
            return None
        error = self.crash(seen)
        doubt = hidden or self._oddity(call, seen, state)
        firing = self._firing(
            (number, (*seen.choices,), (*seen.notes,), bool(seen.injected)),
            (before, *map(self._configuration, map(frozen, seen.trail)), at),
            tuple(filter(None, map(self._rows.get, map(id, dict.fromkeys(seen.taken))))),
            frozenset(filter(None, map(self._exits.get, seen.lists))),
            error,
            seen.is_taken or bool(doubt or error) or _differ(state, after),
        )
        return Outcome(firing, after, doubt, not hidden)

    def _make_firing(
        self,
        how: tuple[int, tuple[bool, ...], tuple[str, ...], bool],
        trail: tuple[Configuration, ...],
        taken: tuple[Row, ...],
        exited: frozenset[Path],
        error: str,
        is_step: bool,
    ) -> Firing:
        (number, choices, notes, has_raised), before, after = how, trail[0], trail[-1]
        visited = active(tuple(path for each in trail for path in each))
        # A state that is left and entered again looks the same before and after.
        anew = [row.origin for row in taken if row.dest and self.outline.target(row) == row.origin]
        gone = exited.union(visited.keys() - active(after).keys())
        left = (p for p in visited if p in gone or not {*anew}.isdisjoint(lineage(p)))
        return Firing(
            self.calls[number].trigger,
            after,
            taken,
            left=tuple(left),
            entered=tuple(path for path in visited if path not in active(before)),
            error=error,
            note=", ".join(notes),
            is_step=is_step,
            fault=RAISING * has_raised,
            call=number,
            choices=choices,
        )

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
        for name in (*earlier.asked, *seen.asked):
            raise Unjudged(f"{test.__name__} depends on {name}, which is skipped")
        return answer

    def crash(self, seen: Happenings) -> str:
        if seen.never_ends:
            return ENDLESS
        if (error := seen.escaped) and seen.is_own(error) and not _is_invalid(seen):
            return f"raises {_told(error)} in {self.survey.blame(error)}"
        return ""

    def _oddity(self, call: Call, seen: Happenings, state: Values) -> str:
        if seen.never_ends:
            return f"{call.trigger} {self.crash(seen)}"
        if seen.unawaited:
            return f"{seen.unawaited} gives a coroutine, which only an `AsyncMachine` awaits"
        # An unknown number may be what caused one of these, so it is no use that it was handled.
        for error in filter(seen.is_own, seen.raised) if Symbol in state.kinds else ():
            if isinstance(error, TypeError | AttributeError):
                return f"{self.survey.blame(error)} raises {_told(error)}"
        return ""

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


def _exits(outline: Outline) -> dict[int, Path]:
    """The states by the id of their `on_exit`, but for those that share one."""
    lists = {path: id(node.state.on_exit) for path, node in outline.states.items()}
    owners = Counter(lists.values())
    return {key: path for path, key in lists.items() if owners[key] == 1}


def _is_invalid(seen: Happenings) -> bool:
    """The state has no transition for the trigger."""
    has_none = seen.event is not None and seen.event.transition is None
    is_of_a_callback = any(each is seen.escaped for each in seen.raised)
    # With parallel states inside parallel ones, `transitions` refuses by a `ValueError`.
    return isinstance(seen.escaped, MachineError | ValueError) and has_none and not is_of_a_callback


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
