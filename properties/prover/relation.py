"""The transition relation, taken from the real machines by firing them on unknown values.

It is wider than the explorer's world: any event may come at any time, with any lease and any
clock, and the rest of the conversation and `continue_partial` may differ at every step.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar

import z3

from ...model import Design, DesignError, Effect, Event, Fired, Refused, Turn, step
from ...model.events import EVENTS
from ...model.policy import AT_LEAST_ONE, LARGEST_VALUE
from ..history import History
from ..language import Change, Rule, State
from .symbolic import Decisions, Symbol, condition, lift, ways_through
from .terms import (
    FALSE,
    Term,
    conjoin,
    constant,
    disjoin,
    negate,
    primed,
    to_z3,
    variable,
    variables,
)

T = TypeVar("T")
Place = tuple[str, str]  # the turn's state and the incident's

NOW = variable("now_ms", int)
ACCEPTED = variable("turn.accepted_at_ms", int)
EVENT = variable("event.name", str)
FIXED = ("state", "incident", "name")  # known on every path, so they need no variable


@dataclass(frozen=True)
class Path:
    """One way through `step`."""

    source: Place
    event: str
    condition: Term
    target: Place
    fired: tuple[str, ...]
    updates: dict[Term, Term]  # only what changes
    breaks: dict[Rule, Term]  # only the rules that it can break


@dataclass
class Relation:
    design: Design
    start: Place
    initial: dict[Term, Term]  # the record and the history; a variable that maps to itself is free
    limits: list[Term]  # the policy's values, which hold for a whole run
    inputs: list[Term]  # free at every step
    paths: list[Path] = field(default_factory=list)
    breaks: dict[Place, dict[Rule, Term]] = field(default_factory=dict)

    @property
    def state(self) -> list[Term]:
        return [*self.initial, *self.limits]

    @property
    def valid_policy(self) -> Term:
        facts = []
        for limit in (limit for limit in self.limits if limit[2] == "int"):
            least = int(limit[1].removeprefix("policy.") in AT_LEAST_ONE)
            facts += [("<=", constant(least), limit), ("<=", limit, constant(LARGEST_VALUE))]
        return conjoin(facts)

    @property
    def valid_start(self) -> Term:
        return conjoin([self.valid_policy, ("<=", constant(0), ACCEPTED)])

    def violations(self, rules: Collection[Rule]) -> dict[Place, Term]:
        """For each place, when a state there or a step from it breaks one of `rules`."""
        ways: dict[Place, list[Term]] = defaultdict(list)
        for place, breaks in self.breaks.items():
            ways[place] += [breaks[rule] for rule in rules if rule in breaks]
        for path in self.paths:
            broken = disjoin(path.breaks[rule] for rule in rules if rule in path.breaks)
            ways[path.source].append(conjoin([path.condition, broken]))
        return {place: bad for place, terms in ways.items() if (bad := disjoin(terms)) != FALSE}

    def relevant(self, bad: Iterable[Term]) -> list[Term]:
        """The state variables that can influence a guard or `bad`. The rest would only slow z3."""
        read = set().union(*map(variables, (*bad, *(path.condition for path in self.paths))))
        feeds = {update for path in self.paths for update in path.updates.items()}
        while more := {v for var, value in feeds if var in read for v in variables(value)} - read:
            read |= more
        return [var for var in self.state if var in read]

    def steps(self, state: Sequence[Term]) -> dict[tuple[Place, Place], dict[Term, Term]]:
        """For each pair of places: the next values of `state`, and when it takes them."""
        ways: dict[tuple[Place, Place], dict[Term, list[Term]]] = defaultdict(dict)
        for path in self.paths:
            after = tuple(path.updates.get(var, var) for var in state)
            ways[path.source, path.target].setdefault(after, []).append(path.condition)
        return {
            edge: {after: disjoin(conditions) for after, conditions in steps.items()}
            for edge, steps in ways.items()
        }

    def formulas(self, state: Sequence[Term]) -> dict[tuple[Place, Place], Term]:
        """`steps` as one formula for each pair of places, with the next values primed."""

        def moves(steps: dict[Term, Term]) -> Iterator[Term]:
            for at, var in enumerate(state):
                conditions: dict[Term, list[Term]] = defaultdict(list)
                for after, guard in steps.items():
                    conditions[after[at]].append(guard)
                (value, _), *others = conditions.items()
                for other, when in others:
                    value = ("if", disjoin(when), other, value)
                yield ("==", primed(var), value)

        return {
            edge: conjoin([disjoin(steps.values()), *moves(steps)])
            for edge, steps in self.steps(state).items()
        }


def extract(design: Design, rules: Sequence[Rule]) -> Relation:
    new = design.turn_type()
    policy = dict(_variables("policy", design.policy_type))
    flag = policy.pop("continue_partial")
    initial = _values("turn", new) | _values("seen", History())
    relation = Relation(
        design,
        start=(new.state, new.incident),
        initial=initial | {ACCEPTED: ACCEPTED},
        limits=list(policy.values()),
        inputs=[NOW, EVENT, flag, *_variables("event", Event).values()],
    )
    places = [relation.start]
    solver = z3.Solver()
    solver.add(to_z3(relation.valid_policy))
    for place in places:
        s = State(
            _unknown("turn", design.turn_type, state=place[0], incident=place[1]),
            _unknown("seen", History),
            _unknown("policy", design.policy_type),
        )
        relation.breaks[place] = _breaks((r for r in rules if r.kind == "state"), s, {})
        for event in EVENTS:
            for path in _paths(design, s, event, [r for r in rules if r.kind == "step"], solver):
                relation.paths.append(path)
                if path.target not in places:
                    places.append(path.target)
    return relation


def _paths(
    design: Design, s: State, name: str, rules: Sequence[Rule], solver: z3.Solver
) -> Iterator[Path]:
    event, now_ms = _unknown("event", Event, name=name), _symbol(NOW)

    def fire() -> tuple[Turn, list[Effect]] | None:
        try:
            return step(s.turn, event, now_ms, s.policy, design)
        except Refused:
            return None

    for decisions, result in ways_through(fire):
        guard = conjoin([_valid_event(event), condition(decisions)])
        if result is None or solver.check(to_z3(guard)) == z3.unsat:
            continue
        after, effects = result
        fired = tuple(effect.transition for effect in effects if isinstance(effect, Fired))
        updates = _values("turn", after, fired) | _history(s.seen, event, effects, decisions)
        change = Change(s.turn, event, after, effects, s.seen, s.policy, now_ms)
        yield Path(
            source=(s.turn.state, s.turn.incident),
            event=name,
            condition=guard,
            target=(after.state, after.incident),
            fired=fired,
            updates={var: value for var, value in updates.items() if value != var},
            breaks=_breaks(rules, change, decisions),
        )


def _valid_event(event: Any) -> Term:
    """What `Event` itself insists on, and a clock that is not negative."""
    facts = [_symbol(EVENT) == event.name, _symbol(NOW) >= 0, event.delay_ms >= 0]
    facts += [event.text != ""] if event.name == "chunk" else []
    facts += [event.by != ""] if event.name == "supersede" else []
    return conjoin(fact.term for fact in facts)


def _breaks(rules: Iterable[Rule], subject: object, given: Decisions) -> dict[Rule, Term]:
    def when_broken(rule: Rule) -> Term:
        ways = ways_through(lambda: bool(rule.holds(subject)), given)
        return disjoin(condition(decisions) for decisions, holds in ways if not holds)

    return {rule: term for rule in rules if (term := when_broken(rule)) != FALSE}


def _history(
    seen: History, event: Event, effects: Sequence[Effect], given: Decisions
) -> dict[Term, Term]:
    """The history after a step, as one term for each variable whichever way it branches."""
    ways = ways_through(lambda: _values("seen", seen.after(event, effects)), given)
    (_, merged), *others = ways
    for decisions, values in others:
        for var, value in values.items():
            if value != merged[var]:
                merged[var] = ("if", negate(condition(decisions)), merged[var], value)
    return merged


@cache
def _variables(prefix: str, cls: Any) -> dict[str, Term]:
    sorts = {f.name: type(f.default) for f in fields(cls) if f.name not in FIXED}
    for name, sort in sorts.items():
        if sort not in (bool, int, str):
            raise DesignError(f"{cls.__name__}.{name} needs an int, bool or str as its default")
    return {name: variable(f"{prefix}.{name}", sort) for name, sort in sorts.items()}


def _values(prefix: str, record: object, fired: Sequence[str] = ()) -> dict[Term, Term]:
    values = {}
    for name, var in _variables(prefix, type(record)).items():
        value = getattr(record, name)
        sort = value.sort if isinstance(value, Symbol) else type(value).__name__
        if sort != var[2]:
            raise DesignError(f"{' or '.join(fired)} sets {name} to a {sort}; it must be {var[2]}")
        values[var] = lift(value).term
    return values


def _symbol(var: Term) -> Any:
    return Symbol(var, var[2])


def _unknown(prefix: str, cls: type[T], **known: str) -> T:
    """An instance whose fields are symbols. It skips validation, which wants real values."""
    instance = object.__new__(cls)
    symbols = {name: _symbol(var) for name, var in _variables(prefix, cls).items()}
    for name, value in (symbols | known).items():
        object.__setattr__(instance, name, value)
    return instance
