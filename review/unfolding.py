"""The steps of a search of one message, each with the state that it really leads to."""

from collections.abc import Iterator
from typing import NamedTuple

from ..checker.search import Graph
from ..properties.explorer.conversation import Conversation, Node
from ..properties.explorer.world import SUPERSEDE, WorldAction
from ..properties.language import State


class UnfoldedEdge(NamedTuple):
    action: WorldAction
    fired: tuple[str, ...]
    target: int
    after: State
    folded: bool
    """The target is a stand-in for many ended turns, and only `after` has this one's reason."""


def model_of(graph: Graph[Node, WorldAction]) -> Conversation:
    assert isinstance(graph.model, Conversation)
    return graph.model


def states_in(graph: Graph[Node, WorldAction], node: int) -> list[State]:
    return model_of(graph).states(graph.states[node])


def edges_from(graph: Graph[Node, WorldAction], node: int) -> Iterator[UnfoldedEdge]:
    model, [before], (flag, (turn,), followed) = (
        model_of(graph),
        states_in(graph, node),
        graph.states[node],
    )
    for action, target, fired in graph.edges[node]:
        [after] = states_in(graph, target)
        folded = bool(model.bounds.batches) and after.turn.ended
        if folded and not before.turn.ended:
            move = action.move or SUPERSEDE
            how = (True, move, "2") if move.event == "supersede" else (followed, move, "0")
            after = model.turns.state(model.turns.outcome(turn, flag, False, *how).target, flag)
        yield UnfoldedEdge(action, tuple(map(str, fired)), target, after, folded)
