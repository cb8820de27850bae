"""Joins the ways through some code into one term, without the decisions that change nothing."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from .symbolic import Decisions, ways_through
from .terms import FALSE, TRUE, Term, choice

H = TypeVar("H", bound=Hashable)

# The number of a way, None where none of these ways leads, or a test and its two sides.
Tree = int | None | tuple[Term, "Tree", "Tree"]


class Merger:
    """Merges some of the execution paths that one call of `ways_through` yields."""

    def __init__(self, ways: Iterable[Decisions]) -> None:
        self._ways = list(ways)
        self._tree = _tree([(n, [*way.items()]) for n, way in enumerate(self._ways)], 0)

    @property
    def shared(self) -> Decisions:
        """Returns the decisions that all the merged paths make."""
        first, *others = self._ways
        return {t: holds for t, holds in first.items() if all(o.get(t) == holds for o in others)}

    @property
    def condition(self) -> Term:
        """Returns the condition under which one of the merged paths is taken."""
        return _condition(self._tree)

    def value(self, values: Sequence[Term]) -> Term:
        """Merges one value for each path into a single term."""
        if values.count(values[0]) == len(values):
            return values[0]
        return _value(self._tree, values) or FALSE

    def record(self, records: Sequence[Mapping[Term, Term]]) -> dict[Term, Term]:
        return {var: self.value([record[var] for record in records]) for var in records[0]}


def when_true(test: Callable[[], bool], given: Decisions | None = None) -> Term:
    ways = [decisions for decisions, holds in ways_through(test, given) if holds]
    return (Merger(ways).condition if ways[0] else TRUE) if ways else FALSE


def when_listed(items: Callable[[], Iterable[H]]) -> dict[H, Term]:
    """Maps everything that `items` can yield to the condition under which it does."""
    ways: dict[H, list[Decisions]] = {}
    for decisions, listed in ways_through(lambda: dict.fromkeys(items())):
        for item in listed:
            ways.setdefault(item, []).append(decisions)
    return {item: Merger(each).condition for item, each in ways.items()}


def _tree(ways: list[tuple[int, list[tuple[Term, bool]]]], depth: int) -> Tree:
    if not ways:
        return None
    number, decisions = ways[0]
    if depth == len(decisions):
        return number
    yes = [way for way in ways if way[1][depth][1]]
    no = [way for way in ways if not way[1][depth][1]]
    return decisions[depth][0], _tree(yes, depth + 1), _tree(no, depth + 1)


def _condition(tree: Tree) -> Term:
    if not isinstance(tree, tuple):
        return FALSE if tree is None else TRUE
    return choice(tree[0], _condition(tree[1]), _condition(tree[2]))


def _value(tree: Tree, values: Sequence[Term]) -> Term | None:
    if not isinstance(tree, tuple):
        return None if tree is None else values[tree]
    yes, no = _value(tree[1], values), _value(tree[2], values)
    return choice(tree[0], yes, no) if yes and no else yes or no
