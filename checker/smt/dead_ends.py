"""Shows that from every reachable state some run leads to an end, or finds one with no such run.

It takes a state that is not yet known to lead to one, and looks for a run from there. The same
loops, each repeated as often as it takes, then serve for every state from which they can be taken.
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, Literal

import z3

from . import horn
from .lemmas import Lemmas
from .loop_acceleration import LoopAccelerator
from .solving import OutOfTime, Solver, apply, to_z3
from .system import Place, System
from .terms import TRUE, Term, conjoin, constant, disjoin, variables

MOST_JUMPS = 8
MOST_RUNS = 50  # for each place
MOST_SAMPLES = 200

Numbers = tuple[int, ...]


class DeadEnds:
    def __init__(
        self, system: System, lemmas: Lemmas, ends: Mapping[Place, Term], deadline: float
    ) -> None:
        self._system, self._lemmas, self._deadline = system, lemmas, deadline
        self._accelerator, self._safe = LoopAccelerator(system), dict(ends)

    def find(
        self, samples: Mapping[Place, Iterable[Numbers]]
    ) -> tuple[Place, Numbers] | Literal[False] | None:
        """Finds a dead end: False if there is none, None if z3 cannot tell.

        Only a sample is surely real.
        """
        is_settled = True
        with suppress(OutOfTime):
            for place in reversed(self._lemmas):  # the later ones tend to be nearer an end
                if self._safe.get(place) == TRUE or not (
                    numbers := self._stuck_in(place, samples.get(place, ()))
                ):
                    self._safe[place] = TRUE
                    continue
                ahead = replace(self._system, start=place, initial=self._pins(numbers[0]))
                if horn.reaches(ahead, self._safe, self._lemmas, self._deadline) is False:
                    return place, numbers[0]
                is_settled = False
            return False if is_settled else None
        return None

    def _stuck_in(self, place: Place, samples: Iterable[Numbers]) -> list[Numbers]:
        """Returns a state of this place from which no run to an end was found, if there is one."""
        solver, state = Solver(self._deadline, self._lemmas[place]), self._system.state
        pinned = (self._pins(each).items() for each in islice(samples, MOST_SAMPLES))
        is_sample = disjoin(conjoin(("==", *pin) for pin in pins) for pins in pinned)
        numbers: Numbers = ()
        for _ in range(MOST_RUNS):
            if not (solver.allows(is_sample) or solver.allows()):
                return []
            numbers = tuple(solver.values(state).values())
            start = place, self._pins(numbers)
            if not (
                condition := self._accelerator.way(start, self._safe, MOST_JUMPS, self._deadline)
            ):
                break
            solver.add(apply("not", _for_some(variables(condition) - set(state), to_z3(condition))))
        return [numbers]

    def _pins(self, numbers: Numbers) -> dict[Any, Any]:
        return dict(zip(self._system.state, map(constant, numbers), strict=True))


def _for_some(unknowns: Collection[Any], formula: Any) -> Any:
    if not unknowns:
        return formula
    eliminate = z3.TryFor(z3.Tactic("qe"), 5_000)
    try:
        return eliminate(z3.Exists([*map(to_z3, unknowns)], formula)).as_expr()
    except z3.Z3Exception:
        raise OutOfTime from None
