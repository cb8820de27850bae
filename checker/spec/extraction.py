"""Takes a system of terms from the real machine, by firing it on unknown numbers.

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
from .harness import Harness, Outcome, Unjudged, is_choice
from .printing import printing_no_symbols
from .values import Values

MOST_PLACES = 1_000
CHOICE = variable("choice", int)
"""Of a path: its trigger, its arguments and what the skipped conditions say."""


class _Counts(Exception):
    """A number that was taken for a constant."""


class Extraction:
    """Raises `Unfollowable` or `OutOfTime`."""

    def __init__(self, harness: Harness, rules: Sequence[Rule], deadline: float) -> None:
        self._harness, self._rules, self._deadline = harness, rules, deadline
        self._solver = Solver(deadline)
        self._counters: dict[str, Term] = {}
        while True:
            try:
                with printing_no_symbols():
                    self._extract()
                return
            except _Counts as found:
                self._counters |= {name: variable(f"model.{name}", int) for name in found.args}

    def _extract(self) -> None:
        self.firings: dict[Path, Firing] = {}
        self.doubts: dict[str, None] = {}
        """Each is a claim of the system: that no run gets to the step that it is about."""
        self.unjudged: dict[Rule, str] = {}
        self._places: dict[Values, Place] = {}
        self._states: list[tuple[Place, Values]] = []
        start = self._harness.start
        self.system = System(self._place_of(start), self._numbers_in(start), [], [CHOICE])
        for place, state in self._states:
            if time.monotonic() > self._deadline:
                raise OutOfTime
            self.system.breaks[place] = self._breaks("state", {}, state)
            for number in range(len(self._harness.calls)):
                for decisions, outcome in ways_through(partial(self._fire, state, number)):
                    if outcome and outcome.firing.is_step:
                        self._add(place, state, decisions, outcome)

    def _fire(self, state: Values, number: int) -> Outcome | None:
        if not (outcome := self._harness.fire(state, number)):
            return None
        after = {name: _decided(value) for name, value in outcome.after.attributes.items()}
        return outcome._replace(after=Values.of(after))

    def _add(self, place: Place, state: Values, decisions: Decisions, outcome: Outcome) -> None:
        decisions = {term: holds for term, holds in decisions.items() if not is_choice(term)}
        when = condition(decisions)
        if not self._solver.allows(when):
            return
        firing, after = outcome.firing, outcome.after
        # An unknown number may be what makes it crash, so where it goes on from is not known.
        if doubt := outcome.doubt or (firing.error and f"{firing.trigger} {firing.error}"):
            breaks = self.system.breaks[place]
            breaks[doubt] = disjoin([breaks.get(doubt, FALSE), when])
            self.doubts[doubt] = None
            return
        if counting := [
            n for n in after.names if n not in self._counters and _counts(n, state, after)
        ]:
            raise _Counts(*counting)
        path = Path(
            source=place,
            event=firing.trigger,
            condition=conjoin([("==", CHOICE, constant(len(self.firings))), when]),
            target=self._place_of(after),
            fired=(),
            updates={var: new for var, new in self._numbers_in(after).items() if new != var},
            breaks=self._breaks("step", decisions, after, state, firing.trigger),
        )
        self.system.paths.append(path)
        self.firings[path] = firing

    def _breaks(self, kind: str, given: Decisions, *subject: Any) -> dict[Any, Term]:
        breaks = {}
        for rule in self._rules:
            if rule.kind == kind and rule not in self.unjudged:
                try:
                    breaks[rule] = when_true(partial(self._is_broken, rule, *subject), given)
                except (Unfollowable, Unjudged) as why:
                    self.unjudged[rule] = str(why)
        return {rule: term for rule, term in breaks.items() if term != FALSE}

    def _is_broken(self, rule: Rule, *subject: Any) -> bool:
        try:
            return not self._harness.holds(rule.holds, *subject)
        except Unjudged as why:
            raise Unfollowable(str(why)) from None
        except DesignError:  # no run may get here; if one does, its replay raises this again
            return True

    def samples(self, states: Iterable[Values]) -> dict[Place, dict[tuple[int, ...], int]]:
        """By place: the numbers that these states have, each with the state's position."""
        found: dict[Place, dict[tuple[int, ...], int]] = defaultdict(dict)
        for at, state in enumerate(states):
            if place := self._places.get(self._known_part(state)):
                found[place][tuple(term[1] for term in self._numbers_in(state).values())] = at
        return found

    def _known_part(self, state: Values) -> Values:
        numbers = (name for name in self._counters if _is_number(state.get(name)))
        return Values.of(state.attributes | dict.fromkeys(numbers, ...))

    def _place_of(self, state: Values) -> Place:
        if (key := self._known_part(state)) not in self._places:
            if len(self._places) == MOST_PLACES:
                raise Unfollowable(
                    f"z3 cannot follow more than {MOST_PLACES:,} mixes of states, flags and texts"
                )
            self._places[key] = place = (f"place{len(self._places)}",)
            numbers = (name for name in self._counters if key.get(name) is ...)
            unknown = {name: Symbol(self._counters[name], "int") for name in numbers}
            self._states.append((place, Values.of(state.attributes | unknown)))
        return self._places[key]

    def _numbers_in(self, state: Values) -> dict[Term, Term]:
        """One that is None or missing there counts as 0."""
        values: Iterable[Any] = map(state.get, self._counters)
        terms = (lift(value if _is_number(value) else 0).term for value in values)
        return dict(zip(self._counters.values(), terms, strict=True))


def _decided(value: Any) -> Any:
    return bool(value) if type(value) is Symbol and value.sort == "bool" else value


def _is_number(value: Any) -> bool:
    return type(value) in (int, Symbol)


def _counts(name: str, before: Values, after: Values) -> bool:
    old, new = before.get(name), after.get(name)
    return type(new) is Symbol or (type(old) is type(new) is int and old != new)
