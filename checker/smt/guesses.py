"""Candidate invariants of a few simple shapes, for each place of a system."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations, product

import networkx as nx

from .system import Place, System
from .terms import Term, comparisons, constant, disjoin, negate, parts_of, variables


class Guesses:
    """Generates candidate invariants.

    A subclass that knows the variables can add or drop shapes.
    """

    aside: frozenset[Term] = frozenset()
    """Not worth holding against a limit."""

    def __init__(self, system: System, state: Sequence[Term]) -> None:
        self.system, self.state = system, state
        self._numbers = [var for var in state if var[2] == "int"]
        self._flags = list(dict.fromkeys(self._find_flags()))
        self.single = [*self._flags, *map(negate, self._flags), *self._signs()]
        """Those about one variable."""

    @cached_property
    def relating(self) -> list[Term]:
        """Returns the candidates that compare a number with something other than zero."""
        return [*dict.fromkeys((*self._orderings(), *self._limits(), *self._strides()))]

    def at(self, place: Place) -> Iterable[Term]:
        """Returns the candidates that apply to this place alone."""
        return ()

    def tying(self, known: Iterable[Term], width: int) -> Iterator[Term]:
        """Yields implications between up to `width` flags that are not `known` either way."""
        known = set(known)
        flags = [flag for flag in self._flags if flag not in known and negate(flag) not in known]
        for size in range(2, width + 1):
            for tied in combinations(flags, size):
                if len(set(map(variables, tied))) == size:
                    yield from map(disjoin, product(*((flag, negate(flag)) for flag in tied)))

    def _find_flags(self) -> Iterator[Term]:
        """Yields each bool, and each text compared with a value that is set or looked for."""
        system = self.system
        given = [*system.initial.items(), *(u for p in system.paths for u in p.updates.items())]
        broken = {term: None for breaks in system.breaks.values() for term in breaks.values()}
        given += [part[1:] for term in broken for part in parts_of(term) if part[0] == "=="]
        yield from (var for var in self.state if var[2] == "bool")
        yield from self._own_flags()
        for var, value in dict.fromkeys(given):
            if var in self.state and var[2] == "str":
                yield from (("==", var, text) for text in _texts(value))

    def _own_flags(self) -> Iterable[Term]:
        return ()

    def _is_count(self, var: Term) -> bool:
        return True

    def _are_related(self, one: Term, other: Term) -> bool:
        """Returns whether two variables are worth comparing, though no term has both."""
        return False

    def _signs(self) -> Iterator[Term]:
        zero = constant(0)
        for var in (var for var in self._numbers if var not in self.system.limits):
            yield from (("<=", var, zero), ("<=", zero, var), ("<", zero, var))

    def _orderings(self) -> Iterator[Term]:
        """Yields orderings of counts that meet in a comparison or an update, or are related."""
        counts = [*filter(self._is_count, self._numbers)]
        related = nx.Graph(pair for c in self._compared() for pair in combinations(variables(c), 2))
        for path in self.system.paths:
            related.add_edges_from((v, w) for v, t in path.updates.items() for w in variables(t))
        related.add_nodes_from(counts)
        groups = enumerate(nx.connected_components(related.subgraph(counts)))
        group = {var: number for number, members in groups for var in members}
        for one, other in permutations(counts, 2):
            are_related = self._are_related(one, other)
            if one not in self.system.limits and (are_related or group[one] == group[other]):
                yield from (("<=", one, other), ("<", one, other))

    def _limits(self) -> Iterator[Term]:
        """Yields the comparisons of guards and rules, either way round and off by one."""
        state, fixed = set(self.state), set(self.system.limits)
        for comparison in self._compared():
            read = variables(comparison)
            if read <= state and not read <= fixed and not read & self.aside:
                for one, other in permutations(comparison[1:]):
                    yield from (("<", one, other), ("<=", one, other))
                    yield ("<=", one, ("+", other, constant(1)))

    def _strides(self) -> Iterator[Term]:
        """Yields remainders that are kept: a count that goes up in twos stays even."""
        for var, new in dict.fromkeys(
            u for path in self.system.paths for u in path.updates.items()
        ):
            if (
                new[0] == "+"
                and new[1] == var
                and new[2][0] == "int"
                and new[2][1] > 1
                and var in self.state
            ):
                yield ("==", ("%", var, new[2]), constant(0))

    def _compared(self) -> Iterable[Term]:
        system = self.system
        terms = [path.condition for path in system.paths]
        terms += [term for breaks in system.breaks.values() for term in breaks.values()]
        terms += [term for path in system.paths for term in path.breaks.values()]
        found = dict.fromkeys(each for term in dict.fromkeys(terms) for each in comparisons(term))
        return [each for each in found if "'if'" not in repr(each)]


def _texts(value: Term) -> Iterator[Term]:
    """Yields the constants that a term is, or chooses between."""
    if value[0] == "if":
        yield from (*_texts(value[2]), *_texts(value[3]))
    elif value[0] == "str":
        yield value
