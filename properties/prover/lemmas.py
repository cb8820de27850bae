"""Simple facts that hold in every reachable state, found by guessing and pruning (Houdini).

Every fact of a few shapes is assumed for every place, and whichever a step can break is dropped,
until those left are inductive. They prove most rules outright, in a fraction of the time that the
Horn solver needs, and nobody has to write them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations, permutations, product

import networkx as nx
import z3

from ...model.record import ENDINGS
from .relation import Place, Relation
from .terms import (
    Term,
    check_by,
    conjoin,
    constant,
    disjoin,
    evaluator,
    negate,
    primed,
    to_z3,
    value_in,
    variables,
)

Facts = dict[Place, list[Term]]


class OutOfTime(Exception):
    pass


def find_lemmas(
    relation: Relation, state: Sequence[Term], deadline: float, width: int = 2
) -> dict[Place, Term]:
    """One invariant for each place. A place that is left out cannot be reached.

    `width` is how many flags one fact may tie together. More than two suits only a small relation.
    """
    houdini = _Houdini(relation, state, deadline)
    flags = list(_flags(relation, state))
    orderings = list(_orderings(relation, state))
    single = [*flags, *map(negate, flags), *_signs(state)]
    settled = houdini.prune(lambda _: single)

    def paired(place: Place) -> list[Term]:
        known = dict.fromkeys(settled.get(place, ()))
        open_flags = [flag for flag in flags if flag not in known and negate(flag) not in known]
        return [*known, *_implications(open_flags, width), *orderings]

    return {place: conjoin(facts) for place, facts in houdini.prune(paired).items()}


def _flags(relation: Relation, state: Sequence[Term]) -> Iterator[Term]:
    """Each bool, and each text compared with a value that it is given."""
    given = [*relation.initial.items(), *(u for p in relation.paths for u in p.updates.items())]
    yield from (var for var in state if var[2] == "bool")
    for var, value in dict.fromkeys(given):
        if var in state and value[0] == "str":
            yield ("==", var, value)


def _signs(state: Sequence[Term]) -> Iterator[Term]:
    for var in (var for var in state if var[2] == "int"):
        yield from (("<=", var, constant(0)), ("<=", constant(0), var), ("<", constant(0), var))


def _implications(flags: Sequence[Term], width: int) -> Iterator[Term]:
    for size in range(2, width + 1):
        for tied in combinations(flags, size):
            if len({frozenset(variables(flag)) for flag in tied}) == size:
                yield from map(disjoin, product(*((flag, negate(flag)) for flag in tied)))


def _orderings(relation: Relation, state: Sequence[Term]) -> Iterator[Term]:
    """Between counts that meet in a comparison or an update, and between history and record."""
    related = nx.Graph()
    for path in relation.paths:
        for term in (path.condition, *path.breaks.values()):
            related.add_edges_from(_compared(term))
        related.add_edges_from((v, read) for v, t in path.updates.items() for read in variables(t))
    for breaks in relation.breaks.values():
        related.add_edges_from(pair for term in breaks.values() for pair in _compared(term))
    counts = [v for v in state if v[2] == "int" and not v[1].endswith("_ms")]
    related = nx.Graph(related.subgraph(counts))
    related.add_nodes_from(counts)
    for one, other in permutations(counts, 2):
        across = {one[1][:4], other[1][:4]} == {"seen", "turn"}
        if not one[1].startswith("policy.") and (across or nx.has_path(related, one, other)):
            yield from (("<=", one, other), ("<", one, other))


@cache
def _compared(term: Term) -> frozenset[tuple[Term, Term]]:
    if term[0] in ("and", "or", "not"):
        return frozenset().union(*map(_compared, term[1:]))
    return frozenset(combinations(variables(term), 2))


class _Houdini:
    def __init__(self, relation: Relation, state: Sequence[Term], deadline: float) -> None:
        self._state, self._deadline = state, deadline
        first = (("==", primed(var), relation.initial.get(var, var)) for var in state)
        self._entry = {relation.start: conjoin([relation.valid_start, *first])}
        self._rank = [None, *sorted(relation.breaks, key=lambda place: place[0] in ENDINGS)]
        self._exits: dict[Place, dict[Place, Term]] = defaultdict(dict)
        for (source, target), formula in relation.formulas(state).items():
            self._exits[source][target] = formula

    def prune(self, guesses: Callable[[Place], list[Term]]) -> Facts:
        facts: Facts = {}
        stale: set[Place | None] = {None}  # None is the way in
        while stale:
            source = min(stale, key=self._rank.index)  # upstream first saves many rounds
            stale.remove(source)
            exits = self._exits[source] if source else self._entry
            before = conjoin(facts[source] if source else ())
            for target, formula in exits.items():
                if self._weaken(facts, target, guesses, before, formula):
                    stale.add(target)
        return facts

    def _weaken(
        self, facts: Facts, target: Place, guesses: Callable[[Place], list[Term]], *step: Term
    ) -> bool:
        solver = z3.SimpleSolver()
        solver.add(*map(to_z3, step))
        weakened = False
        while True:
            if target in facts:
                solver.add(to_z3(negate(conjoin(map(primed, facts[target])))))
            answer = check_by(solver, self._deadline)
            if answer == z3.unsat:
                return weakened
            if answer == z3.unknown:
                raise OutOfTime
            model = solver.model()
            values = {var[1]: value_in(model, primed(var)) for var in self._state}
            candidates = facts[target] if target in facts else guesses(target)
            facts[target] = [fact for fact in candidates if evaluator(fact)(values)[0]]
            weakened = True
