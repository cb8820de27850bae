"""The shortest run to a violation, by unrolling the relation one step at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import networkx as nx
import z3

from ..language import FAULTS
from .relation import EVENT, NOW, Place, Relation
from .terms import Term, check_by, constant, primed, to_z3, value_in


def shortest_run(
    relation: Relation,
    bad: Mapping[Place, Term],
    most_steps: int,
    deadline: float,
    *,
    plain: bool = False,
) -> list[dict[str, Any]] | None:
    """The values of all variables at each step, up to the one at which `bad` holds.

    A `plain` run has no more oddities than it needs.
    """
    state = relation.relevant(bad.values())
    everything = [*relation.state, *relation.inputs]
    formulas = relation.formulas(state)
    places = nx.DiGraph(list(formulas))
    places.add_nodes_from(bad)
    useful = set(bad).union(*(nx.ancestors(places, place) for place in bad))

    def var_at(var: Term, depth: int) -> Term:
        return primed(var, f"@{depth}")

    def at(term: Term, depth: int) -> Any:
        now = [(to_z3(var), to_z3(var_at(var, depth))) for var in everything]
        then = [(to_z3(primed(var)), to_z3(var_at(var, depth + 1))) for var in state]
        return z3.substitute(to_z3(term), *now, *then)

    solver = z3.SimpleSolver()
    solver.add([at(("==", var, value), 0) for var, value in relation.initial.items()])
    solver.add(at(relation.valid_start, 0))
    here: dict[Place, Any] = {relation.start: z3.BoolVal(True)}
    for depth in range(most_steps + 1):
        solver.push()
        solver.add(z3.Or([z3.And(here[p], at(bad[p], depth)) for p in bad if p in here]))
        answer = check_by(solver, deadline)
        if answer == z3.sat:
            model = solver.model()
            for wish in _wishes(depth, at) if plain else ():
                solver.push()
                solver.add(wish)
                if check_by(solver, deadline) == z3.sat:
                    model = solver.model()
                else:
                    solver.pop()
            return [
                {var[1]: value_in(model, var_at(var, moment)) for var in everything}
                for moment in range(depth + 1)
            ]
        if answer == z3.unknown:
            break
        solver.pop()
        arrivals: dict[Place, list[Any]] = {}
        for (source, target), formula in formulas.items():
            if source in here and target in useful:
                arrivals.setdefault(target, []).append(z3.And(here[source], at(formula, depth)))
        here = {place: z3.Or(ways) for place, ways in arrivals.items()}
    return None


def _wishes(depth: int, at: Callable[[Term, int], Any]) -> Iterator[Any]:
    """A clock that runs forward, then doing without each fault, the rarest first."""
    yield z3.And([at(NOW, moment) <= at(NOW, moment + 1) for moment in range(depth)])
    for event in ("finish", "reply_too_long", *reversed(FAULTS)):
        yield z3.Not(z3.Or([at(("==", EVENT, constant(event)), m) for m in range(depth + 1)]))
