"""The transition relation, taken from the real machines by firing them on unknown values.

It is wider than the explorer's world: any event may come at any time, with any lease and any
clock, and the rest of the conversation, the batch's outlook and `continue_partial` may differ at
every step.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import z3

from ...model import Design, Effect, Event, Fired, Refused, Step
from ...model.events import EVENTS, TOOL_EVENTS
from ...model.machines import fire_turn
from ...model.policy import AT_LEAST_ONE, LARGEST_VALUE
from ..history import History
from ..language import Change, Rule, State
from .records import merged_values, symbol, unknown, values_of, variables_of
from .symbolic import Decisions, condition, ways_through
from .terms import (
    FALSE,
    Term,
    conjoin,
    constant,
    disjoin,
    primed,
    to_z3,
    variable,
    variables,
)

Place = tuple[str, str]  # the turn's state and the incident's

NOW = variable("now_ms", int)
ACCEPTED = variable("turn.accepted_at_ms", int)
EVENT = variable("event.name", str)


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
    policy = dict(variables_of("policy", design.policy_type))
    flag = policy.pop("continue_partial")
    initial = values_of("turn", new) | values_of("seen", History())
    relation = Relation(
        design,
        start=(new.state, new.incident),
        initial=initial | {ACCEPTED: ACCEPTED},
        limits=list(policy.values()),
        inputs=[NOW, EVENT, flag, *variables_of("event", Event).values()],
    )
    places = [relation.start]
    solver = z3.Solver()
    solver.add(to_z3(relation.valid_policy))
    for place in places:
        s = State(
            unknown("turn", design.turn_type, state=place[0], incident=place[1]),
            unknown("seen", History),
            unknown("policy", design.policy_type),
        )
        relation.breaks[place] = broken_by((r for r in rules if r.kind == "state"), s, {})
        for event in EVENTS:
            for path in _paths(design, s, event, [r for r in rules if r.kind == "step"], solver):
                relation.paths.append(path)
                if path.target not in places:
                    places.append(path.target)
    return relation


def _paths(
    design: Design, s: State, name: str, rules: Sequence[Rule], solver: z3.Solver
) -> Iterator[Path]:
    event, now_ms = unknown("event", Event, name=name), symbol(NOW)

    if not design.turn.listens(s.turn, name):
        return

    def fire() -> Step | None:
        try:
            return fire_turn(Step(s.turn, s.turn.copy(), event, s.policy, now_ms), design)
        except Refused:
            return None

    for decisions, result in ways_through(fire):
        guard = conjoin([_valid_event(event, s.seen), condition(decisions)])
        if result is None or solver.check(to_z3(guard)) == z3.unsat:
            continue
        after, fired, change = result.turn, fired_by(result.effects), Change.of(result, s.seen)
        history = merged_values("seen", lambda c=change: c.seen_after, decisions)
        updates = values_of("turn", after, fired) | history
        yield Path(
            source=(s.turn.state, s.turn.incident),
            event=name,
            condition=guard,
            target=(after.state, after.incident),
            fired=fired,
            updates={var: value for var, value in updates.items() if value != var},
            breaks=broken_by(rules, change, decisions),
        )


def _valid_event(event: Any, seen: Any) -> Term:
    """What `Event` and `step` insist on, and a clock that is not negative."""
    facts = [symbol(EVENT) == event.name, symbol(NOW) >= 0, event.delay_ms >= 0]
    facts += [event.text != ""] if event.name == "chunk" else []
    facts += [event.by != ""] if event.name == "supersede" else []
    if event.name in ("wake", *TOOL_EVENTS):
        unsettled = (event.outlook == "busy") | (event.outlook == "undecided")
        if event.name == "call_tools":
            facts.append(unsettled)
        else:
            facts.append((event.outlook == "settled") | (seen.batch_open & unsettled))
    return conjoin(fact.term for fact in facts)


def broken_by(rules: Iterable[Rule], subject: object, given: Decisions) -> dict[Rule, Term]:
    def when_broken(rule: Rule) -> Term:
        ways = ways_through(lambda: rule.is_true_of(subject), given)
        return disjoin(condition(decisions) for decisions, holds in ways if not holds)

    return {rule: term for rule in rules if (term := when_broken(rule)) != FALSE}


def fired_by(effects: Iterable[Effect]) -> tuple[str, ...]:
    return tuple(effect.transition for effect in effects if isinstance(effect, Fired))
