"""Loop acceleration: finds a long run by taking a loop any number of times in one jump.

Unrolling would take 5,000 steps to reach a count of 5,000. Where each pass of a loop adds the same
to every variable, the number of repeats is just one more unknown. A run from here proves nothing
until it has been replayed, and finding none proves nothing at all.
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

LONGEST_LOOP = 8  # steps
MOST_LOOPS = 200
MOST_WALKS = 20_000

Run = list[tuple[tuple[Path, ...], int]]
"""Each loop, or single path, with how often it is taken in a row."""

Start = tuple[Place, Mapping[Term, Term]]

ZERO, ONE = constant(0), constant(1)
REPEATS = variable("repeats", int)


@dataclass(frozen=True)
class AcceleratedLoop:
    paths: tuple[Path, ...]
    condition: Term
    updates: dict[Term, Term]


class LoopAccelerator:
    """Searches with accelerated loops, in a system of numbers whose paths fix their inputs."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._steps = {path: _step(path, system.inputs) for path in system.paths}
        self._places = {place: constant(number) for number, place in enumerate(system.breaks)}
        once = ("==", REPEATS, ONE)
        self._jumps = [
            *(
                AcceleratedLoop(s.paths, conjoin([once, s.condition]), s.updates)
                for s in self._steps.values()
            ),
            *islice(filter(None, map(self._repeated, self._loops())), MOST_LOOPS),
        ]

    def to(self, bad: Mapping[Place, Term], most_jumps: int, deadline: float) -> Run | None:
        """Returns the shortest of the runs to `bad` with the fewest jumps. Raises `OutOfTime`."""
        found = self._unrolled(
            (self._system.start, self._system.initial), bad, most_jumps, deadline
        )
        return found and self._shortest(*found)

    def way(
        self, start: Start, goal: Mapping[Place, Term], most_jumps: int, deadline: float
    ) -> Term | None:
        """Returns the condition under which the jumps from here to a goal can be taken."""
        if not (found := self._unrolled(start, goal, most_jumps, deadline)):
            return None
        conditions, values, place = [], {var: var for var in self._system.state}, start[0]
        for at in range(found[2]):
            jump = self._jumps[found[0].values([_named("jump", at)])[f"jump@{at}"]]
            here = substitution(values | {REPEATS: _at(REPEATS, at)})
            conditions.append(here(jump.condition))
            # A quotient is no straight line, so it says nothing of the passes in between.
            if any(part[0] == "//" for part in parts_of(jump.condition)):
                conditions.append(("==", _at(REPEATS, at), ONE))
            values = values | {var: here(new) for var, new in jump.updates.items()}
            place = jump.paths[-1].target
        inputs = {var: _at(var, found[2]) for var in self._system.inputs}
        return conjoin([*conditions, substitution(values | inputs)(goal[place])])

    def _unrolled(
        self, start: Start, bad: Mapping[Place, Term], most_jumps: int, deadline: float
    ) -> tuple[Solver, Term, int] | None:
        system, pins = self._system, (("==", _at(var, 0), value) for var, value in start[1].items())
        solver = Solver(deadline, self._is_in(start[0], 0), *pins)
        for depth in range(most_jumps + 1):
            here = substitution({var: _at(var, depth) for var in (*system.state, *system.inputs)})
            goal = disjoin(conjoin([self._is_in(p, depth), here(bad[p])]) for p in bad)
            if solver.allows(goal):
                return solver, goal, depth
            solver.add(disjoin(self._taken(n, depth) for n in range(len(self._jumps))))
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
        each = (
            solver.values([_named("jump", at), _at(REPEATS, at)]).values() for at in range(depth)
        )
        return [(self._jumps[number].paths, repeats) for number, repeats in each]

    def _taken(self, number: int, depth: int) -> Term:
        jump, state = self._jumps[number], self._system.state
        here = substitution({var: _at(var, depth) for var in (*state, REPEATS)})
        return conjoin(
            [
                ("==", _named("jump", depth), constant(number)),
                ("==", _named("length", depth), ("*", here(REPEATS), constant(len(jump.paths)))),
                self._is_in(jump.paths[0].source, depth),
                self._is_in(jump.paths[-1].target, depth + 1),
                here(jump.condition),
                *(("==", _at(var, depth + 1), here(jump.updates.get(var, var))) for var in state),
            ]
        )

    def _is_in(self, place: Place, depth: int) -> Term:
        return ("==", _named("place", depth), self._places[place])

    def _loops(self) -> Iterator[AcceleratedLoop]:
        """Yields the loops, shortest first.

        Each starts at its lowest path, so no rotation repeats it.
        """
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
            if len(walk) < (LONGEST_LOOP if first.source != last.target else 2):
                onward = (path for path in exits[last.target] if order[path] > order[first])
                walks += ((*walk, path) for path in onward if path not in walk)

    def _joined(self, paths: tuple[Path, ...]) -> AcceleratedLoop:
        conditions, updates = [], dict[Term, Term]()
        for step in map(self._steps.__getitem__, paths):
            so_far = substitution(updates)
            conditions.append(so_far(step.condition))
            updates = updates | {var: so_far(new) for var, new in step.updates.items()}
        return AcceleratedLoop(paths, conjoin(conditions), updates)

    def _repeated(self, loop: AcceleratedLoop) -> AcceleratedLoop | None:
        again, strides = substitution(loop.updates), dict[Term, Term]()
        for var, new in loop.updates.items():
            stride = z3.simplify(to_z3(("-", again(new), new)))
            if not isinstance(stride, z3.IntNumRef):
                return None
            strides[var] = constant(stride.as_long())
        if set(strides.values()) <= {ZERO}:
            return None

        def after(repeats: Term) -> dict[Term, Term]:
            return {var: ("+", var, ("*", repeats, stride)) for var, stride in strides.items()}

        in_the_last = substitution(after(("-", REPEATS, ONE)))
        # A comparison of straight lines that is alike in the first pass and the last is so in all.
        sides = [
            ("<", *pair) for _, a, b in comparisons(loop.condition) for pair in ((a, b), (b, a))
        ]
        remainders = (part for part in parts_of(loop.condition) if part[0] == "%")
        conditions = [
            ("<", ONE, REPEATS),
            loop.condition,
            *(("==", side, in_the_last(side)) for side in sides),
            *(("==", remainder, again(remainder)) for remainder in remainders),
            *(("==", loop.updates[var], new) for var, new in after(ONE).items()),
        ]
        return AcceleratedLoop(loop.paths, conjoin(conditions), after(REPEATS))


def length_of(run: Run) -> int:
    return sum(len(paths) * repeats for paths, repeats in run)


def _step(path: Path, inputs: list[Term]) -> AcceleratedLoop:
    pins = (part for part in conjuncts(path.condition) if part[0] == "==" and part[1] in inputs)
    pinned = substitution({var: value for _, var, value in pins})
    updates = {var: pinned(new) for var, new in path.updates.items()}
    return AcceleratedLoop((path,), pinned(path.condition), updates)


def _at(var: Term, depth: int) -> Term:
    return ("var", f"{var[1]}@{depth}", var[2])


def _named(name: str, depth: int) -> Term:
    return variable(f"{name}@{depth}", int)
