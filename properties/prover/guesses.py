"""Facts of a few simple shapes, any of which might hold wherever a turn is in one place."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations, product

import networkx as nx

from ..ledger import Ledger
from .records import variables_of
from .relation import Relation
from .terms import Term, comparisons, constant, disjoin, negate, variable, variables

LEDGER = frozenset(variables_of("seen", Ledger).values())
LEASE = variable("turn.lease", int)


class Guesses:
    def __init__(self, relation: Relation, state: Sequence[Term]) -> None:
        self._relation, self._state = relation, state
        self._numbers = [var for var in state if var[2] == "int"]
        self._flags = list(self._find_flags())
        self.single = [*self._flags, *map(negate, self._flags), *self._signs()]
        """Those about one variable."""

    @cached_property
    def relating(self) -> list[Term]:
        """Those that compare a number with more than zero."""
        return [
            *dict.fromkeys(
                (*self._mirrors(), *self._orderings(), *self._limits(), *self._strides())
            )
        ]

    def tying(self, known: Iterable[Term], width: int) -> Iterator[Term]:
        """Implications between up to `width` of the flags that are not `known` either way."""
        known = set(known)
        flags = [flag for flag in self._flags if flag not in known and negate(flag) not in known]
        for size in range(2, width + 1):
            for tied in combinations(flags, size):
                if len(set(map(variables, tied))) == size:
                    yield from map(disjoin, product(*((flag, negate(flag)) for flag in tied)))

    def _find_flags(self) -> Iterator[Term]:
        """Each bool, each text compared with a value that it is given, and having had no lease."""
        relation = self._relation
        given = [*relation.initial.items(), *(u for p in relation.paths for u in p.updates.items())]
        yield from (var for var in self._state if var[2] == "bool")
        if LEASE in self._state:
            yield ("==", LEASE, constant(0))
        for var, value in dict.fromkeys(given):
            if value[0] == "str" and var in self._state:
                yield ("==", var, value)

    def _signs(self) -> Iterator[Term]:
        zero = constant(0)
        for var in (var for var in self._numbers if var not in self._relation.limits):
            yield from (("<=", var, zero), ("<=", zero, var), ("<", zero, var))

    def _mirrors(self) -> Iterator[Term]:
        """The onlooker's values against the record's own."""
        names = {var: var[1].split(".")[-1].replace("waited", "idle") for var in self._numbers}
        for one, other in permutations(self._numbers, 2):
            if names[one] == names[other]:
                yield ("<=", one, other)

    def _orderings(self) -> Iterator[Term]:
        """Between counts that meet in a comparison or an update, and between history and record."""
        counts = [v for v in self._numbers if not v[1].endswith("_ms") and v not in LEDGER]
        related = nx.Graph(pair for c in self._compared() for pair in combinations(variables(c), 2))
        for path in self._relation.paths:
            related.add_edges_from((v, w) for v, t in path.updates.items() for w in variables(t))
        related.add_nodes_from(counts)
        groups = enumerate(nx.connected_components(related.subgraph(counts)))
        group = {var: number for number, members in groups for var in members}
        for one, other in permutations(counts, 2):
            across = {one[1][:4], other[1][:4]} == {"seen", "turn"}
            if one not in self._relation.limits and (across or group[one] == group[other]):
                yield from (("<=", one, other), ("<", one, other))

    def _limits(self) -> Iterator[Term]:
        """What a guard or a rule compares, either way round and with one step of slack."""
        state, fixed = set(self._state), set(self._relation.limits)
        for comparison in self._compared():
            if (read := variables(comparison)) <= state and not read <= fixed and not read & LEDGER:
                for one, other in permutations(comparison[1:]):
                    yield from (("<", one, other), ("<=", one, other))
                    yield ("<=", one, ("+", other, constant(1)))

    def _strides(self) -> Iterator[Term]:
        """A count that goes up in twos stays even."""
        for var, new in dict.fromkeys(
            u for path in self._relation.paths for u in path.updates.items()
        ):
            if (
                new[0] == "+"
                and new[1] == var
                and new[2][0] == "int"
                and new[2][1] > 1
                and var in self._state
            ):
                yield ("==", ("%", var, new[2]), constant(0))

    def _compared(self) -> Iterable[Term]:
        relation = self._relation
        terms = [path.condition for path in relation.paths]
        terms += [term for breaks in relation.breaks.values() for term in breaks.values()]
        terms += [term for path in relation.paths for term in path.breaks.values()]
        found = dict.fromkeys(each for term in dict.fromkeys(terms) for each in comparisons(term))
        return [each for each in found if "'if'" not in repr(each)]
