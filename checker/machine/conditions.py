"""Lets each condition go either way, but not both ways at once.

It decides whole transitions, so ten of them in a row have eleven outcomes, however many conditions
each has.
"""

from collections.abc import Hashable, Sequence
from types import MethodType

from .outline import Callback, TransitionRow

Fact = tuple[Hashable, bool]  # a condition and its answer
Clause = frozenset[Fact]  # at least one of them is so


class ConditionValues:
    """Chooses what conditions return in one firing: first as in `script`, then true if possible."""

    def __init__(self, script: Sequence[bool] = ()) -> None:
        self._given = list(script)
        self.choices = 0
        self._known: list[Clause] = []
        self.untried: list[list[bool]] = []
        """The scripts of the other ways that it could have gone."""

    def passes(self, conditions: Sequence[Callback]) -> bool:
        if not conditions:
            return True
        needs = [(identity(each), each.slot == "conditions") for each in conditions]
        passing = [Clause([fact]) for fact in needs]
        failing = [Clause((condition, not answer) for condition, answer in needs)]
        can_pass, can_fail = (_is_possible(self._known + each) for each in (passing, failing))
        answer = self.either() if can_pass and can_fail else can_pass
        self._known += passing if answer else failing
        return answer

    def either(self) -> bool:
        """Makes a choice that no condition constrains."""
        if self.choices == len(self._given):
            self.untried.append([*self._given, False])
            self._given.append(True)
        self.choices += 1
        return self._given[self.choices - 1]

    def forget(self) -> None:
        """Drops the known values, after something that may change what a condition returns."""
        self._known = []


def contradicts_itself(row: TransitionRow) -> bool:
    return not ConditionValues().passes(row.conditions)


def identity(callback: Callback) -> Hashable:
    """Returns a key that is equal for the same function, without calling the user's `__eq__`."""
    target = callback.target
    if type(target) is MethodType:
        return id(target.__self__), id(target.__func__)
    return target if callback.is_named else id(target)


def _is_possible(clauses: list[Clause]) -> bool:
    """Decides satisfiability by Davis-Putnam, usually before z3 would have started."""
    while clauses:
        if not all(clauses):
            return False
        facts = set().union(*clauses)
        unopposed = {fact for fact in facts if (fact[0], not fact[1]) not in facts}
        if not unopposed:
            return any(_is_possible(_given(fact, clauses)) for fact in min(clauses, key=len))
        clauses = [clause for clause in clauses if clause.isdisjoint(unopposed)]
    return True


def _given(fact: Fact, clauses: list[Clause]) -> list[Clause]:
    opposite = {(fact[0], not fact[1])}
    return [clause - opposite for clause in clauses if fact not in clause]
