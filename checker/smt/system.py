"""A transition system as terms: its control states, called places, and the paths between them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .terms import FALSE, TRUE, Term, conjoin, disjoin, primed, variables

Place = tuple[str, ...]
"""The part of a state that is known on every path."""
Claim = Any
"""Whatever stands for something that must hold."""


@dataclass(frozen=True, eq=False)
class Path:
    """A transition that merges similar executions of a step. Given inputs enable at most one."""

    source: Place
    event: str
    condition: Term
    target: Place
    fired: tuple[str, ...]
    updates: dict[Term, Term]  # only what changes
    breaks: dict[Claim, Term]  # only the claims that it can break


@dataclass
class System:
    start: Place
    initial: dict[Term, Term]  # a variable that maps to itself is free
    limits: list[Term]  # free, but fixed for a whole run
    inputs: list[Term]  # free at every step
    valid_limits: Term = TRUE
    paths: list[Path] = field(default_factory=list)
    breaks: dict[Place, dict[Claim, Term]] = field(default_factory=dict)

    @property
    def state(self) -> list[Term]:
        return [*self.initial, *self.limits]

    @property
    def valid_start(self) -> Term:
        return self.valid_limits

    def is_downstream(self, place: Place) -> bool:
        """Returns whether little leads on from a place. It is a hint, which only saves time."""
        return False

    def paths_from(self, place: Place) -> list[Path]:
        return [path for path in self.paths if path.source == place]

    def violations(self, rules: Collection[Claim]) -> dict[Place, Term]:
        """Maps each place to the condition that a state or a step there breaks one of `rules`."""
        ways: dict[Place, list[Term]] = defaultdict(list)
        for place, breaks in self.breaks.items():
            ways[place] += [breaks[rule] for rule in rules if rule in breaks]
        for path in self.paths:
            broken = disjoin(path.breaks[rule] for rule in rules if rule in path.breaks)
            ways[path.source].append(conjoin([path.condition, broken]))
        return {place: bad for place, terms in ways.items() if (bad := disjoin(terms)) != FALSE}

    def relevant(self, bad: Iterable[Term]) -> list[Term]:
        """Lists the state variables that can influence a guard or `bad`.

        The rest would only slow z3.
        """
        read = set().union(*map(variables, (*bad, *(path.condition for path in self.paths))))
        feeds = {update for path in self.paths for update in path.updates.items()}
        while more := {v for var, value in feeds if var in read for v in variables(value)} - read:
            read |= more
        return [var for var in self.state if var in read]

    def steps(self, state: Sequence[Term]) -> dict[tuple[Place, Place], dict[Term, Term]]:
        """Maps each pair of places to the next values of `state`, each with its condition."""
        ways: dict[tuple[Place, Place], dict[Term, list[Term]]] = defaultdict(dict)
        for path in self.paths:
            after = tuple(path.updates.get(var, var) for var in state)
            ways[path.source, path.target].setdefault(after, []).append(path.condition)
        return {
            edge: {after: disjoin(conditions) for after, conditions in steps.items()}
            for edge, steps in ways.items()
        }

    def formulas(self, state: Sequence[Term]) -> dict[tuple[Place, Place], Term]:
        """Returns `steps` as one formula for each pair of places, with the next values primed."""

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
