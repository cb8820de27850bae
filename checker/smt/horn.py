"""A system as Horn clauses, for which z3 finds its own inductive invariant.

There is one predicate for each place. With a single predicate for the whole state, z3 gives no
answer in a minute.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import z3

from .solving import check_by, to_z3
from .system import Place, System
from .terms import TRUE, Term


def clauses(
    system: System, bad: Mapping[Place, Term], lemmas: Mapping[Place, Term] | None = None
) -> list[Any]:
    """Returns clauses that are satisfiable exactly if no run, under any limits, reaches `bad`.

    `lemmas` must hold in every reachable state. They spare z3 from finding them again.
    """
    lemmas = lemmas or dict.fromkeys(system.breaks, TRUE)
    state = system.relevant(bad.values())
    sorts = [to_z3(var).sort() for var in state]
    reached = {place: z3.Function(name(place), *sorts, z3.BoolSort()) for place in lemmas}
    here = {p: z3.And(reached[p](*map(to_z3, state)), to_z3(lemmas[p])) for p in lemmas}
    everything = [to_z3(var) for var in (*system.state, *system.inputs)]

    def clause(head: Any, *body: Any) -> Any:
        return z3.ForAll(everything, z3.Implies(z3.And(*body), head))

    def at(place: Place, values: Iterable[Term]) -> Any:
        return reached[place](*map(to_z3, values))

    first = [system.initial.get(var, var) for var in state]
    return [
        clause(at(system.start, first), to_z3(system.valid_start)),
        *(
            clause(at(target, after), here[source], to_z3(condition))
            for (source, target), steps in system.steps(state).items()
            if source in lemmas and target in lemmas
            for after, condition in steps.items()
        ),
        *(clause(z3.BoolVal(False), here[p], to_z3(bad[p])) for p in bad if p in lemmas),
    ]


def name(place: Place) -> str:
    return "_".join(place)


def reaches(
    system: System, bad: Mapping[Place, Term], lemmas: Mapping[Place, Term], deadline: float
) -> bool | None:
    """Returns whether some run gets to anything `bad`, or None if z3 cannot tell in time."""
    if not bad:
        return False
    solver = z3.SolverFor("HORN")
    solver.add(clauses(system, bad, lemmas))
    answer = check_by(solver, deadline)
    return None if answer == z3.unknown else answer == z3.unsat
