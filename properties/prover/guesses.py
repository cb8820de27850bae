"""Candidate invariants for a turn, beyond those for any system."""

from collections.abc import Iterable, Iterator
from itertools import permutations

from ...checker.smt.guesses import Guesses
from ...checker.smt.terms import Term, constant, variable
from ..ledger import Ledger
from .records import variables_of

LEDGER = frozenset(variables_of("seen", Ledger).values())
LEASE = variable("turn.lease", int)


class TurnGuesses(Guesses):
    aside = LEDGER

    def _own_flags(self) -> Iterable[Term]:
        """Adds the flag that the turn has never had a lease."""
        return [("==", LEASE, constant(0))] if LEASE in self.state else []

    def _is_count(self, var: Term) -> bool:
        return not var[1].endswith("_ms") and var not in LEDGER

    def _are_related(self, one: Term, other: Term) -> bool:
        return {one[1][:4], other[1][:4]} == {"seen", "turn"}

    def _orderings(self) -> Iterator[Term]:
        yield from self._history_comparisons()
        yield from super()._orderings()

    def _history_comparisons(self) -> Iterator[Term]:
        """Yields comparisons of the history's values with the record's own."""
        names = {var: var[1].split(".")[-1].replace("waited", "idle") for var in self._numbers}
        for one, other in permutations(self._numbers, 2):
            if names[one] == names[other]:
                yield ("<=", one, other)
