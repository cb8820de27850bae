"""Remembers what some code did, by the fields that it touched.

The code is deterministic, so it does the same in every state that agrees on those fields.
"""

from typing import Generic, TypeVar

from .heap import Layout, State

T = TypeVar("T")
MOST_KEPT = 200_000  # by one memo; where there are more, few would be used again


class Memo(Generic[T]):
    def __init__(self, layout: Layout) -> None:
        self._layout, self._version, self._count = layout, layout.version, 0
        self._by_mask: dict[int, dict[State, T]] = {}

    def get(self, state: State) -> T | None:
        if self._version == self._layout.version:
            for mask, known in self._by_mask.items():
                if (found := known.get(state & mask)) is not None:
                    return found
        return None

    def put(self, state: State, mask: int, value: T) -> T:
        if self._version != self._layout.version or self._count > MOST_KEPT:
            self._version, self._count, self._by_mask = self._layout.version, 0, {}
        self._by_mask.setdefault(mask, {})[state & mask] = value
        self._count += 1
        return value
