"""Finds the shortest way to a goal for each minimal set of faults.

A plain shortest path would show one fault's way there and hide another's.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from .model import A, StepLabel

N = TypeVar("N", bound=Hashable)
G = TypeVar("G")
Faults = frozenset[str]


def faults_of(*actions: StepLabel | None) -> Faults:
    return frozenset(action.fault for action in actions if action and action.fault)


def shortest_by_faults(
    starts: Iterable[N],
    successors: Callable[[N], Iterable[tuple[A | None, N]]],
    goals: Callable[[N], Iterable[tuple[Faults, G]]],
) -> list[tuple[N, list[A], G]]:
    """Return (start, path, goal). `goals` gives those at a node, with the faults that they add."""
    found: dict[Faults, tuple[N, list[A], G]] = {}
    reached: dict[N, list[Faults]] = defaultdict(list)
    queue: deque[tuple[N, Faults, N, tuple]] = deque()
    queue.extend((start, Faults(), start, ()) for start in starts)
    while queue:
        node, faults, start, trail = queue.popleft()
        # Whatever was reached sooner with no more faults leads to everything this does.
        if any(fewer <= faults for fewer in (*reached[node], *found)):
            continue
        reached[node].append(faults)
        for more, goal in goals(node):
            found.setdefault(faults | more, (start, _unwind(trail), goal))
        for action, target in successors(node):
            if action is None:  # a change of phase takes no step
                queue.appendleft((target, faults, start, trail))
            else:
                queue.append((target, faults | faults_of(action), start, (action, trail)))
    return [way for faults, way in found.items() if not any(other < faults for other in found)]


def _unwind(trail: tuple) -> list[Any]:
    path = []
    while trail:
        action, trail = trail
        path.append(action)
    return path[::-1]
