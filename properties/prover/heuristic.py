"""The search heuristic: estimates how close a run is to a violation, and groups similar runs."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any, NamedTuple

import networkx as nx

from ...checker.smt.system import Place
from ...checker.smt.terms import Term, comparisons, conjuncts, evaluator, largest_number, variables
from .records import variables_of
from .relation import Relation
from .runs import SymbolicRun

FAR = 10_000
STEPS_PER_INCREMENT = 3  # what it usually takes to raise a counter by one
LEAST_CEILING = 3
PATIENCE = 20  # runs that come no closer, after which an aim seems further away
WEARY = 50  # by so many steps


class Estimate(NamedTuple):
    steps: int
    """Roughly."""
    gap: int
    """The part of them that it takes to get the counts and flags right."""
    aim: int
    has_arrived: bool = False


class SearchHeuristic:
    def __init__(self, relation: Relation, wanted: list[tuple[Place, Term]]) -> None:
        """A violation is `wanted` at any of these places, under the condition that goes with it."""
        places = nx.DiGraph((path.source, path.target) for path in relation.paths)
        self._steps = dict(nx.all_pairs_shortest_path_length(places))
        self._wanted = [
            (place, term, sorted(v[1] for v in variables(term))) for place, term in wanted
        ]
        self._gaps: dict[Hashable, int] = {}
        self._closest: dict[int, int] = {}
        self._visits = Counter[int]()  # since a run last came closer
        self._ceilings = _ceilings(relation, [term for _, term in wanted])

    def estimate(self, run: SymbolicRun, known: Mapping[str, Any]) -> Estimate:
        """Estimates the distance to the nearest aim, putting off any that runs reach in vain."""
        steps, best = self._steps.get(run.place, {run.place: 0}), Estimate(FAR, FAR, -1)
        for aim, (place, term, names) in enumerate(self._wanted):
            if (away := steps.get(place, FAR)) < FAR:
                if (key := (aim, *map(known.get, names))) not in self._gaps:
                    self._gaps[key] = sum(_gap(part, known) for part in conjuncts(term))
                gap, weariness = self._gaps[key], WEARY * (self._visits[aim] // PATIENCE)
                if gap + away + weariness < best.steps:
                    best = Estimate(gap + away + weariness, gap, aim, gap + away == 0)
        return best

    def note(self, estimate: Estimate) -> None:
        """Records that a run with this estimate has been followed."""
        self._visits[estimate.aim] += 1
        if estimate.gap < self._closest.get(estimate.aim, FAR):
            self._closest[estimate.aim], self._visits[estimate.aim] = estimate.gap, 0

    def features(self, known: Mapping[str, Any]) -> frozenset[tuple[str, Any]]:
        """Summarises a run's values, capping each count just past its largest comparison."""
        return frozenset(
            (name, min(value, self._ceiling(name)) if type(value) is int else value)
            for name, value in known.items()
        )

    def _ceiling(self, name: str) -> int:
        return max(LEAST_CEILING, self._ceilings.get(_field(name), 0))


def _ceilings(relation: Relation, wanted: list[Term]) -> dict[str, int]:
    """Maps each field to just past the largest number in its comparisons and their updates."""
    updates = {pair for path in relation.paths for pair in path.updates.items()}
    given: dict[Term, int] = {}
    for var, value in updates:
        given[var] = max(given.get(var, 0), 0 if var[1].endswith("_ms") else largest_number(value))
    terms = {*wanted, *(path.condition for path in relation.paths), *(new for _, new in updates)}
    ceilings: dict[str, int] = {}
    for comparison in {each for term in terms for each in comparisons(term)}:
        read = variables(comparison)
        top = max([largest_number(comparison), *(given.get(var, 0) for var in read)]) + 2
        for name in (_field(var[1]) for var in read):
            ceilings[name] = max(ceilings.get(name, 0), top)
    return ceilings


def known_values(run: SymbolicRun) -> dict[str, Any]:
    """Returns the run's values that do not depend on what z3 may choose."""
    records = {"turn": run.state.turn, "seen": run.state.seen}
    return {
        var[1]: value
        for prefix, record in records.items()
        for name, var in variables_of(prefix, type(record)).items()
        if type(value := getattr(record, name)) in (bool, int, str) and not name.endswith("_at_ms")
    }


@cache
def _field(name: str) -> str:
    return name.rpartition(".")[2]


def _gap(literal: Term, known: Mapping[str, Any]) -> int:
    """Estimates the steps until a literal is true. Whatever is not known may be anything."""
    if any(var[1] not in known for var in variables(literal)) or evaluator(literal)(known)[0]:
        return 0
    test = literal[1] if literal[0] == "not" else literal
    if test not in comparisons(test) or any(var[1].endswith("_ms") for var in variables(test)):
        return 1
    one, other = evaluator(*test[1:])(known)
    return STEPS_PER_INCREMENT * (abs(one - other) + 1)
