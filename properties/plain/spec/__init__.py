"""A machine with its data: the callbacks run, and properties of the user's own are checked."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .declaration import Spec

if TYPE_CHECKING:
    import networkx as nx

    from ...result import Result
    from ..story import Story

__all__ = ["Spec", "check_spec", "explore_spec"]

MAX_STATES = 500_000
TIMEOUT_MS = 600_000


def check_spec(
    spec: Spec,
    name: str = "spec",
    *,
    max_states: int = MAX_STATES,
    timeout_ms: int = TIMEOUT_MS,
    progress: Callable[[str], None] = lambda _: None,
    moves: list[tuple[Any, str, Any]] | None = None,
) -> "Result[Story]":
    """Give each of its properties a verdict.

    `moves` gets each change of the machine's state that a run made: from, on which trigger, to.
    """
    from .checking import check  # the engines load on first use

    return check(spec, name, max_states, timeout_ms, progress, [] if moves is None else moves)


def explore_spec(spec: Spec, *, max_states: int = MAX_STATES) -> "nx.MultiDiGraph[int]":
    """Every reachable state. Nodes are numbers, and 0 is the start.

    A node has the model's `state` and all its `values`; an edge has `trigger` and `arguments`.
    """
    from .checking import explore

    return explore(spec, max_states)
