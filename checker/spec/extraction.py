"""Extracts a transition system from the real machine, by firing it on symbolic numbers.

Only the numbers that change are unknown. The rest of the state is part of the place, so that code
sees real Enums, texts, flags and None.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ...model import DesignError
from ..machine.firing import Firing
from ..rules import Rule
from ..smt.merging import when_true
from ..smt.solving import OutOfTime, Solver
from ..smt.symbolic import Decisions, Symbol, Unfollowable, condition, lift, ways_through
from ..smt.system import Path, Place, System
from ..smt.terms import FALSE, Term, conjoin, constant, disjoin, variable
from .choices import is_choice, unknown_way
from .harness import ImpureProperty
from .heap import Field, State
from .model import WithData
from .printing import printing_no_symbols
from .steps import StepResult

MOST_PLACES = 1_000
TOO_MANY = (
    f"z3 cannot follow more than {MOST_PLACES:,} combinations of states, flags, strings and"
    " collections"
)
CHOICE = variable("choice", int)
"""Of a path: its trigger, its arguments and what the skipped conditions say."""


class _NotConstant(Exception):
    """Raised when a number that was taken for a constant turns out to change."""


class SpecExtraction:
    """Extracts a Spec's transition system, or raises `Unfollowable` or `OutOfTime`."""

    def __init__(
        self, model: WithData, rules: Sequence[Rule], seen: Sequence[State], deadline: float
    ) -> None:
        """The states that a search has `seen` may show at once that there are too many places."""
        self._model, self._rules, self._deadline = model, rules, deadline
        self._harness, self._layout = model.harness, model.harness.layout
        self._solver = Solver(deadline)
        self._counters: dict[Field, Term] = {}
        racing = (r for r in rules if r.kind in ("state", "step") and model.harness.now.callers > 1)
        self._at_rest = {rule for rule in racing if not model.judge.applies_mid_trigger(rule)}
        numbers = [each for each in self._layout.moving if each.owner]  # the first is the world
        if len({self._known_part(state, numbers) for state in seen}) > MOST_PLACES:
            raise Unfollowable(TOO_MANY)
        while True:
            try:
                with printing_no_symbols():
                    self._extract()
                return
            except _NotConstant as found:
                for each in found.args:
                    self._counters[each] = variable(f"model.{each.owner}.{each.name}", int)

    def _extract(self) -> None:
        self.firings: dict[Path, Firing] = {}
        self.doubts: dict[str, None] = {}
        """Each is a claim of the system: that no run gets to the step that it is about."""
        self.unjudged: dict[Rule, str] = {}
        self._places: dict[State, Place] = {}
        self._states: list[tuple[Place, State]] = []
        self.system = System(self._place_of(0), self._numbers_in(0), [], [CHOICE])
        harness = self._harness
        for place, state in self._states:
            if time.monotonic() > self._deadline:
                raise OutOfTime
            self.system.breaks[place] = self._breaks(
                "state", {}, harness.is_transient(state), state
            )
            for call in (*harness.calls, *harness.others):
                for decisions, outcome in ways_through(
                    partial(harness.fire, state, call, unknown_way)
                ):
                    if outcome and outcome.firing.is_step:
                        self._add(place, state, decisions, outcome)

    def _add(self, place: Place, state: State, decisions: Decisions, outcome: StepResult) -> None:
        decisions = {term: holds for term, holds in decisions.items() if not is_choice(term)}
        when = condition(decisions)
        if not self._solver.allows(when):
            return
        firing, after, event, doubt, _ = outcome
        # An unknown number may be what makes it crash, so where it goes on from is not known.
        if doubt := doubt or (firing.error and f"{firing.trigger} {firing.error}"):
            breaks = self.system.breaks[place]
            breaks[doubt] = disjoin([breaks.get(doubt, FALSE), when])
            self.doubts[doubt] = None
            return
        known = (each for each in self._layout.moving if each.owner and each not in self._counters)
        if counting := [each for each in known if _counts(each, state, after)]:
            raise _NotConstant(*counting)
        path = Path(
            source=place,
            event=firing.trigger,
            condition=conjoin([("==", CHOICE, constant(len(self.firings))), when]),
            target=self._place_of(after),
            fired=(),
            updates={var: new for var, new in self._numbers_in(after).items() if new != var},
            breaks=self._breaks("step", decisions, not firing.owed, after, state, event)
            if event
            else {},
        )
        self.system.paths.append(path)
        self.firings[path] = firing

    def _breaks(
        self, kind: str, given: Decisions, is_transient: bool, *subject: Any
    ) -> dict[Any, Term]:
        breaks = {}
        for rule in self._rules:
            if (
                rule.kind == kind
                and rule not in self.unjudged
                and not (is_transient and rule in self._at_rest)
            ):
                try:
                    breaks[rule] = when_true(partial(self._is_broken, rule, *subject), given)
                except (Unfollowable, ImpureProperty) as why:
                    self.unjudged[rule] = str(why)
        return {rule: term for rule, term in breaks.items() if term != FALSE}

    def _is_broken(self, rule: Rule, *subject: Any) -> bool:
        try:
            return not self._harness.holds(rule.holds, *subject)
        except ImpureProperty as why:
            raise Unfollowable(str(why)) from None
        except DesignError:  # no run may get here; if one does, its replay raises this again
            return True

    def samples(self, states: Iterable[State]) -> dict[Place, dict[tuple[int, ...], int]]:
        """Groups the numbers of these states by place, each with its state's position."""
        found: dict[Place, dict[tuple[int, ...], int]] = defaultdict(dict)
        for at, state in enumerate(states):
            if place := self._places.get(self._known_part(state, self._counters)):
                found[place][tuple(term[1] for term in self._numbers_in(state).values())] = at
        return found

    def _known_part(self, state: State, numbers: Iterable[Field]) -> State:
        for each in (each for each in numbers if each.number_in(state) is not None):
            state = self._layout.put(state, each, ("symbol", self._counters.get(each)))
        return state

    def _place_of(self, state: State) -> Place:
        if (key := self._known_part(state, self._counters)) not in self._places:
            if len(self._places) == MOST_PLACES:
                raise Unfollowable(TOO_MANY)
            self._places[key] = place = (f"place{len(self._places)}",)
            self._states.append((place, key))
        return self._places[key]

    def _numbers_in(self, state: State) -> dict[Term, Term]:
        """Returns a state's numbers as terms. One that is None or missing counts as 0."""
        numbers = {var: each.number_in(state) for each, var in self._counters.items()}
        return {var: lift(0 if value is None else value).term for var, value in numbers.items()}


def _counts(field: Field, before: State, after: State) -> bool:
    old, new = field.number_in(before), field.number_in(after)
    return type(new) is Symbol or (type(old) is type(new) is int and old != new)
