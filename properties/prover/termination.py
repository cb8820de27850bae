"""Proves that every fair run of one turn gets to a rule's goal, under any policy and clock.

The steps that can come before the goal make a graph of places. A run that never gets there ends up
circling in one component of it. Each component is taken apart by one of three arguments:

- fairness: some work is owed all through it, and none of its steps does that work;
- a ranking: a number that no step raises falls on some steps, and is not negative on others;
- time: some steps need the clock to be before a moment that no step puts off.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice, pairwise, product, zip_longest

import networkx as nx

from ...checker.rules import Rule
from ...checker.smt.lemmas import Lemmas
from ...checker.smt.merging import when_true
from ...checker.smt.system import Place
from ...checker.smt.terms import (
    FALSE,
    Term,
    choice,
    comparisons,
    conjoin,
    constant,
    disjoin,
    negate,
    substitution,
    variable,
    variables,
)
from ...model.events import FOR_ONE_CALL
from .enabled_events import due_work, offers
from .records import unknown_state
from .relation import NOW, Relation

# Deploys are assumed to be finitely many. That the other handovers are, and the other events here,
# follows from `liveness.PREMISES`.
FINITE = ("handover", "call_tools", *FOR_ONE_CALL)
ZERO, ONE = constant(0), constant(1)
RECOVERIES_LEFT = ("-", variable("policy.max_recoveries", int), variable("seen.recoveries", int))


@dataclass(frozen=True, eq=False)
class PendingEdge:
    """A step before the goal is reached.

    Without an event, it is a run that stops with nothing due.
    """

    source: Place
    target: Place
    condition: Term
    updates: dict[Term, Term]
    event: str = ""
    fired: tuple[str, ...] = ()
    discharges: str = ""

    def after(self, term: Term) -> Term:
        return (
            term if variables(term).isdisjoint(self.updates) else substitution(self.updates)(term)
        )


class Termination:
    def __init__(self, relation: Relation, lemmas: Lemmas, rule: Rule) -> None:
        self._relation, self._lemmas, self._rule = relation, lemmas, rule
        self._due_work = partial(due_work, relation.design.vocabulary)
        self._waiting = cache(self._when_waiting)

    def obstacles(self) -> list[PendingEdge]:
        """Returns the edges that a run might go on taking. With none, the rule is proved."""
        places = [
            place for place in self._lemmas if self._lemmas.allow(place, self._promised(place))
        ]
        edges: list[PendingEdge] = []
        for place in places:
            edges += (onward := list(self._edges_from(place)))
            places += [to for to in dict.fromkeys(e.target for e in onward) if to not in places]
        stops = [edge for edge in edges if not edge.event]
        return stops + self._endless([e for e in edges if e.event and e.event not in FINITE])

    def _when_waiting(self, place: Place) -> Term:
        s = unknown_state(self._relation.design, place)
        return when_true(lambda: not self._rule.is_true_of(s))

    def _promised(self, place: Place) -> Term:
        s = unknown_state(self._relation.design, place)
        return conjoin([self._waiting(place), when_true(lambda: self._rule.is_promised_in(s))])

    def _edges_from(self, place: Place) -> Iterator[PendingEdge]:
        waiting = self._waiting(place)
        if self._lemmas.allow(
            place, stuck := conjoin([waiting, *map(negate, self._due_work(place).values())])
        ):
            yield PendingEdge(place, place, stuck, {})
        for path in self._relation.paths_from(place):
            if (still := substitution(path.updates)(self._waiting(path.target))) == FALSE:
                continue
            offered: dict[str, list[Term]] = defaultdict(list)
            for offer in offers(self._relation.design.vocabulary, place, path.event):
                if offer.move.fault not in self._rule.excused_by:
                    offered[offer.move.discharges].append(conjoin([path.condition, offer.when]))
            for debt, whens in offered.items():
                if self._lemmas.allow(place, when := conjoin([waiting, still, disjoin(whens)])):
                    yield PendingEdge(
                        place, path.target, when, path.updates, path.event, path.fired, debt
                    )

    def _endless(self, edges: Sequence[PendingEdge]) -> list[PendingEdge]:
        left: dict[PendingEdge, None] = {}
        for component in _components(edges):
            if self._is_unfair(component):
                continue
            if (parts := next(self._splits(component), None)) is None:
                left |= dict.fromkeys(component)
            for part in parts or ():
                left |= dict.fromkeys(self._endless(part))
        return list(left)

    def _is_unfair(self, edges: Sequence[PendingEdge]) -> bool:
        """Returns whether work that none of these edges does is due before each, or after each."""
        for debt in sorted(
            self._due_work(edges[0].source).keys() - {edge.discharges for edge in edges}
        ):
            before = (self._due_work(edge.source).get(debt, FALSE) for edge in edges)
            after = (edge.after(self._due_work(edge.target).get(debt, FALSE)) for edge in edges)
            if any(all(map(self._implies, edges, owed)) for owed in (before, after)):
                return True
        return False

    def _splits(self, edges: Sequence[PendingEdge]) -> Iterator[list[list[PendingEdge]]]:
        """Yields smaller sets of edges, to one of which any endless run must keep in the end."""
        for measure in self._measures(edges):
            split = self._by_time if NOW in variables(measure) else self._by_ranking
            if (parts := split(edges, measure)) and all(len(part) < len(edges) for part in parts):
                yield parts

    def _by_time(self, edges: Sequence[PendingEdge], time_left: Term) -> list[list[PendingEdge]]:
        moment = substitution({NOW: ZERO})(time_left)
        if not self._never_rises(edges, moment):
            return []
        return [[edge for edge in edges if not self._implies(edge, ("<=", NOW, moment))]]

    def _by_ranking(self, edges: Sequence[PendingEdge], rank: Term) -> list[list[PendingEdge]]:
        if not self._never_rises(edges, rank):
            return []
        changing = (edge for edge in edges if edge.after(rank) != rank)
        if not (falls := {e for e in changing if self._implies(e, ("<", e.after(rank), rank))}):
            return []
        unbounded = [edge for edge in edges if not self._implies(edge, ("<=", ZERO, rank))]
        return [[edge for edge in edges if edge not in falls], unbounded]

    def _never_rises(self, edges: Sequence[PendingEdge], number: Term) -> bool:
        later = ((edge, edge.after(number)) for edge in edges)
        return all(new == number or self._implies(edge, ("<=", new, number)) for edge, new in later)

    def _measures(self, edges: Sequence[PendingEdge]) -> Iterator[Term]:
        """Yields candidate ranking functions: the gap in a guard's comparison, and each flag."""
        yield RECOVERIES_LEFT
        state = frozenset(self._relation.state)
        compared = dict.fromkeys(each for edge in edges for each in comparisons(edge.condition))
        for _, one, other in (each for each in compared if variables(each) <= state | {NOW}):
            yield from (("-", one, other), ("-", other, one))
        flags = [each for each in compared if variables(each) <= state]
        for var, value in dict.fromkeys(pair for edge in edges for pair in edge.updates.items()):
            flags += [var] if var[2] == "bool" else [("==", var, value)] * (value[0] == "str")
        for flag in dict.fromkeys(flags):
            yield from (choice(flag, ONE, ZERO), choice(flag, ZERO, ONE))

    def _implies(self, edge: PendingEdge, fact: Term) -> bool:
        return not self._lemmas.allow(edge.source, edge.condition, negate(fact))


def _components(edges: Sequence[PendingEdge]) -> Iterator[list[PendingEdge]]:
    graph = nx.DiGraph((edge.source, edge.target) for edge in edges)
    for places in nx.strongly_connected_components(graph):
        if inside := [e for e in edges if e.source in places and e.target in places]:
            yield inside


def loops(obstacles: Sequence[PendingEdge], most: int = 40) -> Iterator[tuple[PendingEdge, ...]]:
    """Yields some short loops through these edges, by turns from each cycle of places."""
    between: dict[tuple[Place, Place], list[PendingEdge]] = defaultdict(list)
    for edge in obstacles:
        between[edge.source, edge.target].append(edge)
    cycles = sorted(islice(nx.simple_cycles(nx.DiGraph(list(between))), 10 * most), key=len)
    ways = (product(*(between[pair] for pair in pairwise([*c, c[0]]))) for c in cycles)
    return islice(filter(None, chain.from_iterable(zip_longest(*ways))), most)
