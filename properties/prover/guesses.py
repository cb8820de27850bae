"""Candidate invariants for a turn, beyond those for any system."""

from collections.abc import Iterable, Iterator
from itertools import permutations

from ...checker.smt.guesses import Guesses
from ...checker.smt.terms import Term, conjoin, constant, variable
from ..ledger import Ledger
from .records import variables_of

LEDGER = frozenset(variables_of("seen", Ledger).values())
LEASE = variable("turn.lease", int)
TOKENS, MAX_TOKENS = variable("seen.tokens", int), variable("policy.max_tokens", int)
SPENT = conjoin([("<", constant(0), MAX_TOKENS), ("<=", MAX_TOKENS, TOKENS)])


class TurnGuesses(Guesses):
    aside = LEDGER

    def _own_flags(self) -> Iterable[Term]:
        """Adds the flags that the turn has never had a lease, and that its tokens are spent."""
        flags = {LEASE: ("==", LEASE, constant(0)), TOKENS: SPENT}
        return [flag for var, flag in flags.items() if var in self.state]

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
