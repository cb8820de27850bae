"""The edges of a graph, kept in a few long lists. A tuple for each would take thrice the memory."""

from array import array
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, islice, repeat
from operator import sub
from typing import Any, Generic, TypeVar

from .model import Part

E = TypeVar("E")
Edge = tuple[E, int, tuple[Part, ...]]  # with its target, and the transitions that fire


class Edges(Generic[E]):
    """A graph's edges, grouped by source node."""

    def __init__(self) -> None:
        self.actions: list[E] = []
        self.targets: list[int] = []
        self.fired: list[tuple[Part, ...]] = []
        self.ends = array("q", [0])
        """Where each node's begin, and then where the last one's end."""

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __getitem__(self, node: int) -> list[Edge[E]]:
        part = slice(self.ends[node], self.ends[node + 1])
        return [*zip(self.actions[part], self.targets[part], self.fired[part], strict=True)]

    def __iter__(self) -> Iterator[list[Edge[E]]]:
        return map(self.__getitem__, range(len(self)))

    def for_each(self, of_nodes: Sequence[Any]) -> Iterator[Any]:
        """Yields, for each edge, the entry of `of_nodes` for its source."""
        counts = map(sub, islice(self.ends, 1, None), self.ends)
        return chain.from_iterable(map(repeat, of_nodes, counts))

    def first_of_each(self, kinds: Sequence[Hashable]) -> list[tuple[int, E]]:
        """Returns each action with its first source of each kind, compared by identity."""
        first: dict[tuple[int, int], int] = {}
        keys = zip(self.for_each([*map(id, kinds)]), map(id, self.actions), strict=True)
        for _ in map(first.setdefault, keys, range(len(self.actions))):
            pass
        return [(bisect_right(self.ends, at) - 1, self.actions[at]) for at in first.values()]
