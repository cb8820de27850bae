"""The steps of a search of one message, each with the state that it really leads to."""

from collections.abc import Iterator
from typing import NamedTuple

from ..properties.explorer.graph import Exploration
from ..properties.explorer.world import SUPERSEDE, Action
from ..properties.language import State


class Edge(NamedTuple):
    action: Action
    fired: tuple[str, ...]
    target: int
    after: State
    folded: bool
    """The target is a stand-in for many ended turns, and only `after` has this one's reason."""


def edges_from(run: Exploration, number: int) -> Iterator[Edge]:
    node, [before] = run.nodes[number], run.states(number)
    for _, target, data in run.graph.out_edges(number, data=True):
        action, [after] = data["action"], run.states(target)
        folded = bool(run.bounds.batches) and after.turn.ended
        if folded and not before.turn.ended:
            move = action.move or SUPERSEDE
            how = (True, move, "2") if move.event == "supersede" else (node.followed, move, "0")
            outcome = run.turns.outcome(node.turns[0], node.continue_partial, False, *how)
            after = run.turns.state(outcome.target, node.continue_partial)
        yield Edge(action, data["transitions"], target, after, folded)
