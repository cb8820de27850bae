"""Finds a long run to something bad, by taking a loop any number of times in one leap.

Unrolling would take 5,000 steps to reach a count of 5,000. Where each lap of a loop adds the same
to every variable, the number of laps is just one more unknown. A run from here proves nothing until
it has been replayed, and finding none proves nothing at all.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import z3

from .solving import Solver, to_z3
from .system import Path, Place, System
from .terms import (
    Term,
    comparisons,
    conjoin,
    conjuncts,
    constant,
    disjoin,
    parts_of,
    substitution,
    variable,
)

LONGEST_LAP = 8  # steps
MOST_LAPS = 200
MOST_WALKS = 20_000

Run = list[tuple[tuple[Path, ...], int]]
"""Each lap, or single path, with how often it is taken in a row."""

Start = tuple[Place, Mapping[Term, Term]]

ZERO, ONE = constant(0), constant(1)
LAPS = variable("laps", int)


@dataclass(frozen=True)
class Leap:
    paths: tuple[Path, ...]
    condition: Term
    updates: dict[Term, Term]


class Leaps:
    """For a system of numbers whose paths each pin the inputs that they read."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._steps = {path: _step(path, system.inputs) for path in system.paths}
        self._places = {place: constant(number) for number, place in enumerate(system.breaks)}
        once = ("==", LAPS, ONE)
        self._leaps = [
            *(Leap(s.paths, conjoin([once, s.condition]), s.updates) for s in self._steps.values()),
            *islice(filter(None, map(self._repeated, self._laps())), MOST_LAPS),
        ]

    def to(self, bad: Mapping[Place, Term], most_leaps: int, deadline: float) -> Run | None:
        """The shortest of the runs with the fewest leaps. Raises `OutOfTime`."""
        found = self._unrolled(
            (self._system.start, self._system.initial), bad, most_leaps, deadline
        )
        return found and self._shortest(*found)

    def way(
        self, start: Start, goal: Mapping[Place, Term], most_leaps: int, deadline: float
    ) -> Term | None:
        """When the leaps that lead from here to a goal can be taken, for some numbers of laps."""
        if not (found := self._unrolled(start, goal, most_leaps, deadline)):
            return None
        conditions, values, place = [], {var: var for var in self._system.state}, start[0]
        for at in range(found[2]):
            leap = self._leaps[found[0].values([_named("leap", at)])[f"leap@{at}"]]
            here = substitution(values | {LAPS: _at(LAPS, at)})
            conditions.append(here(leap.condition))
            # A quotient is no straight line, so it says nothing of the laps in between.
            if any(part[0] == "//" for part in parts_of(leap.condition)):
                conditions.append(("==", _at(LAPS, at), ONE))
            values = values | {var: here(new) for var, new in leap.updates.items()}
            place = leap.paths[-1].target
        inputs = {var: _at(var, found[2]) for var in self._system.inputs}
        return conjoin([*conditions, substitution(values | inputs)(goal[place])])

    def _unrolled(
        self, start: Start, bad: Mapping[Place, Term], most_leaps: int, deadline: float
    ) -> tuple[Solver, Term, int] | None:
        system, pins = self._system, (("==", _at(var, 0), value) for var, value in start[1].items())
        solver = Solver(deadline, self._is_in(start[0], 0), *pins)
        for depth in range(most_leaps + 1):
            here = substitution({var: _at(var, depth) for var in (*system.state, *system.inputs)})
            goal = disjoin(conjoin([self._is_in(p, depth), here(bad[p])]) for p in bad)
            if solver.allows(goal):
                return solver, goal, depth
            solver.add(disjoin(self._taken(n, depth) for n in range(len(self._leaps))))
        return None

    def _shortest(self, solver: Solver, goal: Term, depth: int) -> Run:
        length = ("+", ZERO, ZERO, *(_named("length", at) for at in range(depth)))
        best, too_few = self._run(solver, depth), -1
        while (steps := length_of(best)) > too_few + 1:
            if solver.allows(goal, ("<=", length, constant(half := (too_few + steps) // 2))):
                best = self._run(solver, depth)
            else:
                too_few = half
        return best

    def _run(self, solver: Solver, depth: int) -> Run:
        each = (solver.values([_named("leap", at), _at(LAPS, at)]).values() for at in range(depth))
        return [(self._leaps[number].paths, laps) for number, laps in each]

    def _taken(self, number: int, depth: int) -> Term:
        leap, state = self._leaps[number], self._system.state
        here = substitution({var: _at(var, depth) for var in (*state, LAPS)})
        return conjoin(
            [
                ("==", _named("leap", depth), constant(number)),
                ("==", _named("length", depth), ("*", here(LAPS), constant(len(leap.paths)))),
                self._is_in(leap.paths[0].source, depth),
                self._is_in(leap.paths[-1].target, depth + 1),
                here(leap.condition),
                *(("==", _at(var, depth + 1), here(leap.updates.get(var, var))) for var in state),
            ]
        )

    def _is_in(self, place: Place, depth: int) -> Term:
        return ("==", _named("place", depth), self._places[place])

    def _laps(self) -> Iterator[Leap]:
        """The shortest first. Each starts at the first of its paths, which spares its rotations."""
        order = {path: number for number, path in enumerate(self._steps)}
        exits: dict[Place, list[Path]] = defaultdict(list)
        for path in self._steps:
            if path.updates or path.source != path.target:
                exits[path.source].append(path)
        walks: list[tuple[Path, ...]] = [(path,) for paths in exits.values() for path in paths]
        for walk in islice(walks, MOST_WALKS):
            first, last = walk[0], walk[-1]
            if first.source == last.target:
                yield self._joined(walk)
            if len(walk) < (LONGEST_LAP if first.source != last.target else 2):
                onward = (path for path in exits[last.target] if order[path] > order[first])
                walks += ((*walk, path) for path in onward if path not in walk)

    def _joined(self, paths: tuple[Path, ...]) -> Leap:
        conditions, updates = [], dict[Term, Term]()
        for step in map(self._steps.__getitem__, paths):
            so_far = substitution(updates)
            conditions.append(so_far(step.condition))
            updates = updates | {var: so_far(new) for var, new in step.updates.items()}
        return Leap(paths, conjoin(conditions), updates)

    def _repeated(self, lap: Leap) -> Leap | None:
        again, strides = substitution(lap.updates), dict[Term, Term]()
        for var, new in lap.updates.items():
            stride = z3.simplify(to_z3(("-", again(new), new)))
            if not isinstance(stride, z3.IntNumRef):
                return None
            strides[var] = constant(stride.as_long())
        if set(strides.values()) <= {ZERO}:
            return None

        def after(laps: Term) -> dict[Term, Term]:
            return {var: ("+", var, ("*", laps, stride)) for var, stride in strides.items()}

        in_the_last = substitution(after(("-", LAPS, ONE)))
        # A comparison of straight lines that is alike in the first lap and the last is so in all.
        sides = [
            ("<", *pair) for _, a, b in comparisons(lap.condition) for pair in ((a, b), (b, a))
        ]
        remainders = (part for part in parts_of(lap.condition) if part[0] == "%")
        conditions = [
            ("<", ONE, LAPS),
            lap.condition,
            *(("==", side, in_the_last(side)) for side in sides),
            *(("==", remainder, again(remainder)) for remainder in remainders),
            *(("==", lap.updates[var], new) for var, new in after(ONE).items()),
        ]
        return Leap(lap.paths, conjoin(conditions), after(LAPS))


def length_of(run: Run) -> int:
    return sum(len(paths) * laps for paths, laps in run)


def _step(path: Path, inputs: list[Term]) -> Leap:
    pins = (part for part in conjuncts(path.condition) if part[0] == "==" and part[1] in inputs)
    pinned = substitution({var: value for _, var, value in pins})
    updates = {var: pinned(new) for var, new in path.updates.items()}
    return Leap((path,), pinned(path.condition), updates)


def _at(var: Term, depth: int) -> Term:
    return ("var", f"{var[1]}@{depth}", var[2])


def _named(name: str, depth: int) -> Term:
    return variable(f"{name}@{depth}", int)
