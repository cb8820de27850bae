"""What is worth guessing about a turn, beyond what is about any system."""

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
        """Having had no lease."""
        return [("==", LEASE, constant(0))] if LEASE in self.state else []

    def _is_count(self, var: Term) -> bool:
        return not var[1].endswith("_ms") and var not in LEDGER

    def _are_akin(self, one: Term, other: Term) -> bool:
        return {one[1][:4], other[1][:4]} == {"seen", "turn"}

    def _orderings(self) -> Iterator[Term]:
        yield from self._mirrors()
        yield from super()._orderings()

    def _mirrors(self) -> Iterator[Term]:
        """The onlooker's values against the record's own."""
        names = {var: var[1].split(".")[-1].replace("waited", "idle") for var in self._numbers}
        for one, other in permutations(self._numbers, 2):
            if names[one] == names[other]:
                yield ("<=", one, other)
