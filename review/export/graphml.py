"""The reachable graph of a two-message conversation, for Gephi, yEd or networkx."""

from collections.abc import Iterator
from typing import Any

import networkx as nx

from ...model import Design, Turn
from ...properties.checking import collector_paused, explore

# Ended turns that differ in nothing else share a node, so their other fields would mislead.
OF_EVERY_TURN = ("state", "duty")
OF_AN_UNENDED_TURN = ("incident", "kind", "has_text", "attempt", "recoveries")


@collector_paused()
def graphml(design: Design) -> str:
    explored = explore(design)
    graph = nx.MultiDiGraph(name=design.name)
    for node, data in explored.nodes(data=True):
        graph.add_node(
            node,
            label=", ".join(turn.state for turn in data["turns"]),
            continue_partial=data["continue_partial"],
            **dict(_columns(data["turns"])),
        )
    for number, (source, target, data) in enumerate(explored.edges(data=True)):
        action = data["action"]
        graph.add_edge(
            source,
            target,
            key=f"e{number}",  # this becomes the edge's id, which must be unique in the file
            label=action.name,
            fault=action.fault,
            turn=0 if action.turn is None else action.turn + 1,
            transitions=" ".join(data["transitions"]),
        )
    return "\n".join(nx.generate_graphml(graph))


def _columns(turns: tuple[Turn, ...]) -> Iterator[tuple[str, Any]]:
    for number, turn in enumerate(turns, 1):
        for field in OF_EVERY_TURN if turn.ended else (*OF_EVERY_TURN, *OF_AN_UNENDED_TURN):
            yield f"turn{number}_{field}", getattr(turn, field)
